"""The lines of a build log that are worth reading."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rocstack.diagnosis.evidence import shortened

Kind = Literal["command", "error", "warning", "absent", "context"]

_KINDS: dict[Kind, re.Pattern[str]] = {
    "command": re.compile(r"^\$ "),
    "error": re.compile(r"(?:^|\s)(?:[Ee]rror|FAILED):|CMake Error|undefined reference|\*\*\* "),
    "warning": re.compile(r"(?:^|\s)(?:[Ww]arning|WARNING):|CMake (?:Deprecation )?Warning"),
    "absent": re.compile(r"Could NOT find|not found|No such file"),
}
_MOST_OF_A_KIND = {"command": 40, "error": 20, "warning": 15, "absent": 20}
_CONTEXT = 4
_TAIL = 20


@dataclass
class Line:
    """A line of a log that is worth showing. `times` counts this line and its later repeats."""

    number: int
    kind: Kind
    text: str
    times: int = 1


@dataclass(frozen=True)
class LogDigest:
    """The lines that are shown of `total`. `left_out` counts those beyond the limits."""

    lines: list[Line]
    total: int
    left_out: int


def digest_log(log: Iterable[str], *, failed: bool) -> LogDigest:
    """Commands, errors, warnings and failed searches, once each; of a failed build the end too."""
    kept: dict[int, Line] = {}
    first_seen: dict[str, Line] = {}
    room = dict(_MOST_OF_A_KIND)
    tail: deque[Line] = deque(maxlen=_TAIL if failed else 0)
    number = context = left_out = 0
    for number, whole in enumerate(log, 1):
        if not (text := whole.rstrip()):
            continue
        kind = next((kind for kind, pattern in _KINDS.items() if pattern.search(text)), None)
        text = shortened(text)
        line = Line(number, kind or "context", text)
        tail.append(line)
        if kind is None:
            # Compilers and CMake indent what belongs to a message.
            context = context if text[0].isspace() else 0
            if context:
                kept[number], context = line, context - 1
        elif text in first_seen:
            first_seen[text].times += 1
            context = 0
        elif room[kind]:
            room[kind] -= 1
            kept[number] = first_seen[text] = line
            context = _CONTEXT if kind == "error" or text.endswith(":") else 0
        else:
            left_out, context = left_out + 1, 0
    kept |= {line.number: line for line in tail}
    return LogDigest([kept[number] for number in sorted(kept)], number, left_out)
