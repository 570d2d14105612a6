"""The few lines that a failure shows, shortened without losing what they are about."""

import re
from collections.abc import Iterable

MOST_LINES = 8
LONGEST_LINE = 400
_GAP = " ... "
_COMPLAINT = re.compile(r"\berror\b:|undefined |cannot |not found|No such ", re.IGNORECASE)


def shortened(line: str, most: int = LONGEST_LINE, names: Iterable[str] = ()) -> str:
    """At most `most` characters: the start, the end, the complaint, and the first of `names`."""
    if len(line) <= most:
        return line
    marks = [at for name in names if name and (at := line.find(name)) >= 0][:1]
    marks += [found.start() for found in [_COMPLAINT.search(line)] if found]
    width = most // (len(marks) + 2) - len(_GAP)
    # A little of what comes before a complaint holds its file and line.
    starts = sorted([0, *(max(at - width // 4, 0) for at in marks), len(line) - width])
    text, end = "", 0
    for start in starts:
        text += _GAP if start > end else ""
        start = max(start, end)
        text, end = text + line[start : start + width], start + width
    return text


def evidence_of(lines: Iterable[str], names: Iterable[str] = ()) -> list[str]:
    names = list(names)
    kept = [line for line in dict.fromkeys(lines) if line.strip()][:MOST_LINES]
    return [shortened(line, names=names) for line in kept]
