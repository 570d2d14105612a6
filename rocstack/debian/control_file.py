"""The source stanza of debian/control, read and edited by python-debian's round-trip parser."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from debian._deb822_repro import (
    LIST_COMMA_SEPARATED_INTERPRETATION,
    Deb822ParagraphElement,
    parse_deb822_file,
)
from debian.deb822 import Deb822

from rocstack.model.relations import Relation, parse_relations
from rocstack.util.errors import InputError, Location

DEPENDS_FIELDS = ("Build-Depends", "Build-Depends-Arch", "Build-Depends-Indep")
CONFLICTS_FIELDS = ("Build-Conflicts", "Build-Conflicts-Arch", "Build-Conflicts-Indep")
_LINE = re.compile(r".*\n")
_FIRST_STANZA = re.compile(r"\ufeff?(?:#.*\n|[ \t\r]*\n)*(?:.*\S.*\n)*")
# dpkg accepts a byte order mark, CRLF and a space before the colon. The parser does not.
_UNTIDY = re.compile(r"^\ufeff?(?:([^\s#:]+)[ \t]+(?=:))?|\r$")
_PROFILES = re.compile(r"(?:\s*<[^<>()]*>)*(?=\s*(?:\||\Z))")


@dataclass(frozen=True)
class ControlFile:
    """The text of debian/control, of its template or of a .dsc. `shown` is its name in errors."""

    text: str
    shown: str = "debian/control"

    def value(self, name: str) -> str:
        return " ".join(_stanza(self._parsed(), name).get(name, "").split())

    def location(self, name: str) -> Location:
        parsed = self._parsed()
        field = _field(parsed, name)
        return self._location(field.field_token) if field else Location(self.shown, 1)

    def relations(self, name: str) -> tuple[Relation, ...]:
        found: list[Relation] = []
        parsed = self._parsed()
        for entry in _entries(parsed, name).iter_value_references():
            try:
                found += parse_relations(entry.value)
            except InputError as error:
                message, place = f"{name}: {error.message}", self._location(entry.locatable)
                raise InputError(message, hint=error.hint, location=place) from None
        return tuple(found)

    def binaries(self) -> list[dict[str, str]]:
        """The stanzas of the binary packages, with their fields' names in lower case."""
        lines = self.text.lstrip("\ufeff").encode(errors="replace").decode().splitlines()
        stanzas = Deb822.iter_paragraphs(lines, use_apt_pkg=False)
        return [{k.lower(): v for k, v in each.items()} for each in stanzas if "Package" in each]

    def has(self, name: str, entry: Relation) -> bool:
        return any(_places(_entries(self._parsed(), name), entry))

    def without(self, name: str, entry: Relation) -> "ControlFile":
        """A field that has no entry left goes."""
        if not self.has(name, entry):
            return self
        with _entries(parsed := self._parsed(), name) as entries:
            for place in list(_places(entries, entry)):
                place.remove()
        if not entries:
            del _stanza(parsed, name)[name]
        return self._edited(parsed.dump())

    def with_profiles(self, name: str, entry: Relation, marked: Relation) -> "ControlFile":
        """`marked` is `entry` with other build profiles. The rest stays as it was written."""
        with _entries(parsed := self._parsed(), name) as entries:
            for place in _places(entries, entry):
                choices = zip(place.value.split("|"), marked.alternatives, strict=True)
                place.value = "|".join(
                    _PROFILES.sub("".join(f" <{' '.join(t)}>" for t in choice.profiles), text, 1)
                    for text, choice in choices
                )
        return self._edited(parsed.dump())

    def with_entry(self, name: str, entry: Relation) -> "ControlFile":
        """The entry is laid out like its neighbours, and keeps a sorted list sorted."""
        if self.has(name, entry):
            return self
        parsed, lines = self._parsed(), list(self._tidy)
        entries = _entries(parsed, name)
        if not (places := list(entries.iter_value_references())):
            return self._with_field(name, entry)
        # Any first entry, such as debhelper-compat, may be out of order.
        rest = list(entries)[1:]
        is_sorted = len(rest) > 1 and rest == sorted(rest)
        after = places[sum(text < str(entry) for text in rest) if is_sorted else -1].locatable
        end = after.size().relative_to(after.position_in_file()).end_pos
        line, column = lines[end.line_position], end.cursor_position
        lines[end.line_position] = f"{line[:column]}{self._gap(places)}{entry}{line[column:]}"
        return self._edited("".join(lines))

    def _gap(self, places: list[Any]) -> str:
        """What goes before a further entry. The parser's `append` knows one layout only."""
        for place in places[1:] or places:
            position = place.locatable.position_in_file()
            indent = self._tidy[position.line_position][: position.cursor_position]
            if not re.fullmatch(r"[ \t]+(,[ \t]*)?", indent):
                return ", "
        return f"\n{indent}" if "," in indent else f",\n{indent}"

    def _with_field(self, name: str, entry: Relation) -> "ControlFile":
        """A new field stands beside the others of its kind, and looks like the first of them."""
        stanza = _stanza(parsed := self._parsed(), DEPENDS_FIELDS[0])
        kin = [other for other in DEPENDS_FIELDS if other != name and other in stanza]
        model = _field(parsed, kin[0]).value_element.convert_to_text() if kin else ""
        gap = below[0] if (below := re.match(r"\n[ \t]+", model)) else " "
        comma = "," * model.rstrip().endswith(",")
        stanza.set_field_from_raw_string(name, f"{gap}{entry}{comma}\n")
        if earlier := [other for other in kin if other < name]:
            stanza.order_after(name, earlier[-1])
        elif kin:
            stanza.order_before(name, kin[0])
        return self._edited(parsed.dump())

    @cached_property
    def _lines(self) -> list[str]:
        """Those of the first stanza, and the comments above it."""
        stanza = _FIRST_STANZA.match(self.text.removesuffix("\n") + "\n")
        return _LINE.findall(stanza[0] if stanza else "")

    @cached_property
    def _tidy(self) -> list[str]:
        return [_UNTIDY.sub(r"\1", line) for line in self._lines]

    def _parsed(self) -> Any:
        """A template may have lines that are no fields."""
        return parse_deb822_file(
            self._tidy,
            accept_files_with_error_tokens=True,
            accept_files_with_duplicated_fields=True,
        )

    def _edited(self, stanza: str) -> "ControlFile":
        """Other lines stay as they were. So do comments, which the parser drops with an entry."""
        old, new, lines = self._lines, _LINE.findall(stanza), list[str]()
        ending = "\r\n" if "\r\n" in self.text else "\n"
        for tag, start, end, first, last in SequenceMatcher(None, self._tidy, new).get_opcodes():
            kept = [line for line in old[start:end] if tag == "equal" or line[0] == "#"]
            written = [] if tag == "equal" else new[first:last]
            written = [line[:-1] + ending for line in written if line[0] != "#"]
            is_above = kept and written and written[-1].endswith(old[end - 1].lstrip())
            lines += kept + written if is_above else written + kept
        text = "".join(lines) + self.text[len("".join(old)) :]
        return ControlFile(text if self.text.endswith("\n") else text.rstrip("\r\n"), self.shown)

    def _location(self, element: Any) -> Location:
        return Location(self.shown, element.position_in_file().line_position + 1)


def _stanza(parsed: Any, name: str) -> Any:
    """The part that has this field, where a template's other lines split the stanza."""
    parts = list(parsed) or [Deb822ParagraphElement.new_empty_paragraph()]
    return next((part for part in parts if name in part), parts[0])


def _field(parsed: Any, name: str) -> Any:
    return _stanza(parsed, name).get_kvpair_element(name, use_get=True)


def _entries(parsed: Any, name: str) -> Any:
    field = _field(parsed, name) or _field(parse_deb822_file([f"{name}:\n"]), name)
    return field.interpret_as(LIST_COMMA_SEPARATED_INTERPRETATION)


def _places(entries: Any, entry: Relation) -> Iterator[Any]:
    for place in entries.iter_value_references():
        # A template has placeholders, such as @cdbs@.
        with suppress(InputError):
            if parse_relations(place.value) == (entry,):
                yield place
