"""Text from outside: decoded, and made safe to show."""

import json
import re
from collections.abc import Iterable

from rocstack.util.errors import InputError, Location

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str) -> str:
    """Text from a log or a manifest, unable to drive the terminal."""
    return _CONTROL.sub("", text)


def some(names: Iterable[str], most: int = 4) -> str:
    """The first few, and a count of the others."""
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - most} more" if len(unique) > most else ""
    return ", ".join(unique[:most]) + more


def decode(raw: bytes, file: str) -> str:
    """A user's file as text, without a byte-order mark and with `\\n` line ends."""
    try:
        # YAML allows the same encodings as JSON.
        return raw.decode(json.detect_encoding(raw)).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        here = Location(file, error.object.count(b"\n", 0, error.start) + 1)
        problem = f"the file is not valid {error.encoding.upper()}"
        raise InputError(problem, hint="save it as UTF-8", location=here) from None
