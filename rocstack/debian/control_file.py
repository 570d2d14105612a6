"""The source stanza of debian/control, read and edited in place.

python-debian's editor formats a whole field anew. A maintainer wants a diff of the entries alone.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from rocstack.distro.archive.dsc import DEPENDS_FIELDS
from rocstack.model.relations import Relation, parse_relations
from rocstack.util.errors import InputError, Location

_COMMENT = re.compile(r"^#.*\n?", re.MULTILINE)
# In the masked text a comment line, with its line break, is a run of this character.
_HIDDEN = "\0"
_STANZA = re.compile(r"[^\s\0\ufeff].*?(?=\n\0*[ \t\r]*(?:\n|\Z)|\Z)", re.DOTALL)
_FIELD = re.compile(
    r"(?<![^\n\0\ufeff])([^\s\0\ufeff:]+)[ \t]*:([^\r\n]*(?:\r?\n\0*[ \t][^\r\n]*)*)"
)
_ENTRY = re.compile(r"[^\s\0,](?:[^,]*[^\s\0,])?")
_ALTERNATIVE = re.compile(r"[^\s\0|](?:[^|]*[^\s\0|])?")
_PROFILES = re.compile(r"(?:\s*<[^<>()]*>)*\Z")


@dataclass(frozen=True)
class _Field:
    """Where a field lies in the text: its name, its value, and its end before the line break."""

    start: int
    value: int
    end: int


@dataclass(frozen=True)
class ControlFile:
    """The text of debian/control or of its template. `shown` is its name in errors."""

    text: str
    shown: str = "debian/control"

    def value(self, name: str) -> str:
        field = self._fields.get(name.lower())
        return self._plain(field.value, field.end) if field else ""

    def location(self, name: str) -> Location:
        field = self._fields.get(name.lower())
        return self._location(field.start if field else 0)

    def relations(self, name: str) -> tuple[Relation, ...]:
        found: list[Relation] = []
        for start, end in self._entries(name):
            try:
                found += parse_relations(self._plain(start, end))
            except InputError as error:
                message, place = f"{name}: {error.message}", self._location(start)
                raise InputError(message, hint=error.hint, location=place) from None
        return tuple(found)

    def architectures(self) -> tuple[str, ...]:
        """Those of all binary packages."""
        fields = _FIELD.findall(self._masked.replace(_HIDDEN, ""))
        words = (value.split() for name, value in fields if name.lower() == "architecture")
        return tuple(dict.fromkeys(word for each in words for word in each))

    def has(self, name: str, entry: Relation) -> bool:
        return any(self._places_of(name, entry))

    def without(self, name: str, entry: Relation) -> "ControlFile":
        """Comments stay. A field that has no entry left goes."""
        place = next(self._places_of(name, entry), None)
        if place is None:
            return self
        field = self._fields[name.lower()]
        if len(self._entries(name)) == 1:
            return self._deleting([(field.start, field.end)])
        comma = self._comma_of(field, *place)
        edited = self._deleting([place, comma] if comma[0] >= place[1] else [comma, place])
        if "\n" not in self.text[field.value : place[0]]:
            edited = edited._with_first_line_filled(name)
        return edited.without(name, entry)

    def with_profiles(self, name: str, entry: Relation, marked: Relation) -> "ControlFile":
        """`marked` is `entry` with other build profiles. The rest stays as it was written."""
        text = self.text
        for start, end in reversed([*self._places_of(name, entry)]):
            choices = zip(
                _ALTERNATIVE.finditer(self._masked, start, end), marked.alternatives, strict=True
            )
            for written, choice in reversed([*choices]):
                old = _PROFILES.search(written[0])
                assert old
                new = "".join(f" <{' '.join(terms)}>" for terms in choice.profiles)
                text = text[: written.start() + old.start()] + new + text[written.end() :]
        return ControlFile(text, self.shown)

    def with_entry(self, name: str, entry: Relation) -> "ControlFile":
        """The entry is laid out like its neighbours, and keeps a sorted list sorted."""
        field, entries = self._fields.get(name.lower()), self._entries(name)
        if self.has(name, entry):
            return self
        if not field:
            return self._with_field(name, entry)
        if not entries:
            return self._inserting(field.value, f" {entry}")
        _, end = self._place_after(entries, entry)
        indent = self._indent(field, entries)
        if indent is None:
            return self._inserting(end, f", {entry}")
        if "," in indent:
            return self._inserting(end, f"{self._newline}{indent}{entry}")
        return self._inserting(end, f",{self._newline}{indent}{entry}")

    @cached_property
    def _masked(self) -> str:
        return _COMMENT.sub(lambda comment: _HIDDEN * len(comment[0]), self.text)

    @cached_property
    def _fields(self) -> dict[str, _Field]:
        stanza = _STANZA.search(self._masked)
        found = _FIELD.finditer(self._masked, *stanza.span()) if stanza else ()
        return {each[1].lower(): _Field(each.start(), *each.span(2)) for each in found}

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def _plain(self, start: int, end: int) -> str:
        return " ".join(self._masked[start:end].replace(_HIDDEN, "").split())

    def _location(self, offset: int) -> Location:
        return Location(self.shown, self.text.count("\n", 0, offset) + 1)

    def _entries(self, name: str) -> list[tuple[int, int]]:
        field = self._fields.get(name.lower())
        found = _ENTRY.finditer(self._masked, field.value, field.end) if field else ()
        return [entry.span() for entry in found]

    def _places_of(self, name: str, entry: Relation) -> Iterator[tuple[int, int]]:
        for place in self._entries(name):
            # A template has placeholders, such as @cdbs@.
            with suppress(InputError):
                if parse_relations(self._plain(*place)) == (entry,):
                    yield place

    def _comma_of(self, field: _Field, start: int, end: int) -> tuple[int, int]:
        """The comma that goes with an entry, and the spaces after it: one on its line, if any."""
        before, after = self._masked[field.value : start], self._masked[end : field.end]
        following = re.match(r"([\s\0]*),[ \t]*", after)
        leading = re.search(r",[ \t]*(?=[\s\0]*\Z)", before)
        is_nearer = leading and "\n" not in before[leading.start() :]
        if following and not (is_nearer and "\n" in following[1]):
            return end + (following.end(1) if "\n" in following[1] else 0), end + following.end()
        assert leading
        return field.value + leading.start(), field.value + leading.end()

    def _deleting(self, places: list[tuple[int, int]]) -> "ControlFile":
        """A line that this empties goes, since it would end the stanza."""
        gone = {offset for start, end in places for offset in range(start, end)}
        for indent in re.finditer(r"^[ \t]+", self.text, re.MULTILINE):
            gone.difference_update(range(*indent.span()))
        lines = []
        for line in re.finditer(r"([^\r\n]*)(\r?\n|\r|\Z)", self.text):
            offsets = range(*line.span(1))
            if line[1].startswith("#") or gone.isdisjoint(offsets):
                lines.append(line[0])
            elif left := "".join(self.text[n] for n in offsets if n not in gone).rstrip():
                lines.append(left + line[2])
        return ControlFile("".join(lines), self.shown)

    def _with_first_line_filled(self, name: str) -> "ControlFile":
        field = self._fields[name.lower()]
        gap = re.match(r"\r?\n[ \t]+", self.text[field.value : field.end])
        if not gap:
            return self
        text = f"{self.text[: field.value]} {self.text[field.value + gap.end() :]}"
        return ControlFile(text, self.shown)

    def _inserting(self, offset: int, text: str) -> "ControlFile":
        return ControlFile(self.text[:offset] + text + self.text[offset:], self.shown)

    def _place_after(self, entries: list[tuple[int, int]], entry: Relation) -> tuple[int, int]:
        """The entry after which a new one goes. Any first one may be out of order."""
        rest = [(self._plain(*place), place) for place in entries[1:]]
        if len(rest) < 2 or any(one > other for (one, _), (other, _) in pairwise(rest)):
            return entries[-1]
        return [entries[0], *(place for text, place in rest if text < str(entry))][-1]

    def _indent(self, field: _Field, entries: list[tuple[int, int]]) -> str | None:
        """What stands before an entry in a list with one on each line; None in other lists."""
        starts = [self.text[self.text.rfind("\n", 0, start) + 1 : start] for start, _ in entries]
        if not all(re.fullmatch(r"[ \t]+(,[ \t]*)?", start) for start in starts[1:]):
            return None
        is_below = "\n" in self.text[field.value : entries[0][0]]
        return starts[-1] if len(entries) > 1 or is_below else None

    def _with_field(self, name: str, entry: Relation) -> "ControlFile":
        """A new field stands beside the others of its kind, and looks like the first of them."""
        kin = [other for other in DEPENDS_FIELDS if other.lower() in self._fields]
        line = f"{name}: {entry}"
        if kin:
            field, entries = self._fields[kin[0].lower()], self._entries(kin[0])
            if entries and "\n" in self.text[field.value : entries[0][0]]:
                indent = (self._indent(field, entries) or " ").partition(",")[0]
                line = f"{name}:{self._newline}{indent}{entry}"
            line += "," * self._plain(field.value, field.end).endswith(",")
        earlier = [self._fields[other.lower()] for other in kin if other < name]
        if kin and not earlier:
            return self._inserting(self._fields[kin[0].lower()].start, line + self._newline)
        end = max(field.end for field in earlier or self._fields.values())
        return self._inserting(end, self._newline + line)
