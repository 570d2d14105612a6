"""The stanzas of a Sources or Packages index, read fast enough for a whole suite."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from rocstack.util.compression import read_pieces
from rocstack.util.errors import InputError, Location

if TYPE_CHECKING:
    from debian.debian_support import Version

_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_COMMENT = re.compile(r"\n#.*")
_BYTE_ORDER_MARK = "\ufeff".encode().decode("latin-1")
_LONGEST_STANZA = 16 << 20


class StanzaReader:
    """A reader of some fields alone. python-debian reads all, which is too slow for a suite.

    `fields` is a pattern of their names, and `hint` goes with each error.
    """

    def __init__(self, fields: str, hint: str) -> None:
        self._field = re.compile(
            rf"\n(?=[^ ])({fields})[ \t]*+:(.*+(?:\n[ \t].*+)*+)", re.IGNORECASE | re.ASCII
        )
        self._hint = hint

    def read(self, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
        """The number of each stanza's first line, and its fields by their names in lower case."""
        for line, stanza in self._paragraphs(path):
            if "#" in stanza and not (stanza := _COMMENT.sub("", "\n" + stanza)).strip():
                continue
            found = self._field.findall("\n" + stanza)
            fields = {name.lower(): value for name, value in found}
            if len(fields) < len(found):
                names = [name.lower() for name, _ in found]
                twice = next(name for name, _ in found if names.count(name.lower()) > 1)
                raise InputError(
                    f"this stanza has the field {twice} twice",
                    hint="put an empty line between stanzas",
                    location=Location(str(path), line),
                )
            yield line, fields

    def error(self, message: str, path: Path, line: int = 1, kind: str | None = None) -> InputError:
        return InputError(message, kind=kind, hint=self._hint, location=Location(str(path), line))

    def _paragraphs(self, path: Path) -> Iterator[tuple[int, str]]:
        line = 1
        rest = ""
        for piece in chain(read_pieces(path), [b"\n\n"]):
            # In Latin-1 a piece can end anywhere. Files that were joined have a mark each.
            text = rest + piece.decode("latin-1")
            for junk in ("\r", _BYTE_ORDER_MARK):
                # The search for one character is much the faster.
                text = text.replace(junk, "") if junk[0] in text else text
            *paragraphs, rest = _BLANK_LINE.split(text)
            for paragraph in paragraphs:
                if stanza := paragraph.lstrip():
                    yield line + paragraph.count("\n", 0, len(paragraph) - len(stanza)), stanza
                line += paragraph.count("\n") + 2
            if len(rest) > _LONGEST_STANZA:
                message = f"this stanza is longer than {_LONGEST_STANZA >> 20} MiB"
                raise self.error(message, path, line, "limit")


def version_of(package: str, version: str, location: Location) -> "Version":
    try:
        return _parsed_version(version)
    except ValueError:
        message = f"{package}: {version[:80]!r} is not a Debian version"
        raise InputError(message, location=location) from None


@cache
def _parsed_version(text: str) -> "Version":
    from debian.debian_support import Version

    return Version(text)
