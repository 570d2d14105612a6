"""Bytes of no known format against their controls, place by place."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import islice

from rocstack.binaries.region import Region
from rocstack.compare.findings import Objection, doubt, fits, strongest
from rocstack.compare.parts import PIECE
from rocstack.compare.tokens import judge_line

# More differences than this are no stamps: something is laid out anew in each build.
_MOST_RUNS = 1000
_LONGEST_STRING = 4096
_SHORTEST_STRING = 4
_WORD = 4
_PRINTABLE = re.compile(rb"[\t -~]*")
_YEAR = 365 * 86400
_OPAQUE = doubt("it varies from build to build in a way that could hide a change")


def judge_bytes(old: Region, new: Region, controls: Sequence[Region]) -> Objection | None:
    """Only strings and times may vary. What other bytes mean, nobody can tell."""
    alike = [each for each in controls if each.size == old.size]
    is_steady = len(alike) == len(controls)
    if new.size != old.size:
        return Objection("has another size") if is_steady else _OPAQUE
    own, *others = ([*islice(_runs(old, each), _MOST_RUNS)] for each in (new, *alike))
    if any(len(runs) == _MOST_RUNS for runs in others):
        return _OPAQUE
    samples = [old, *alike]
    unclear = [
        run
        for control, runs in zip(alike, others, strict=True)
        for run in runs
        if not _string_around(run, [old, control]) and not _time_around(run, [old, control])
    ]
    found: list[Objection | None] = []
    for run in own:
        if any(run.start < each.stop + _WORD and each.start < run.stop + _WORD for each in unclear):
            found.append(_OPAQUE)
        elif (span := _time_around(run, [*samples, new])) and len({*_values(span, samples)}) > 1:
            continue
        elif span := _string_around(run, [*samples, new]):
            found.append(judge_line(_values(span, samples), *_values(span, [new])))
        else:
            found.append(Objection(f"differs at byte {run.start}"))
    # A stamp of another length moves all that comes after it.
    return strongest(found) if is_steady or all(map(fits, found)) else _OPAQUE


def _runs(old: Region, new: Region) -> Iterator[range]:
    """Where two regions of one size differ."""
    for at in range(0, old.size, PIECE):
        left, right = old.peek(at, PIECE), new.peek(at, PIECE)
        if left != right:
            mask = (int.from_bytes(left) ^ int.from_bytes(right)).to_bytes(len(left))
            yield from (range(at + m.start(), at + m.end()) for m in re.finditer(rb"[^\0]+", mask))


def _values(span: range, regions: Sequence[Region]) -> list[bytes]:
    return [each.peek(span.start, len(span)) for each in regions]


def _string_around(run: range, regions: Sequence[Region]) -> range | None:
    """The text that all regions have at this place."""

    def length(pieces: Sequence[bytes]) -> int:
        return min(match.end() for piece in pieces if (match := _PRINTABLE.match(piece)))

    before = range(max(run.start - _LONGEST_STRING, 0), run.start)
    head = length([piece[::-1] for piece in _values(before, regions)])
    tail = length(_values(range(run.start, run.start + _LONGEST_STRING), regions))
    is_text = tail >= len(run) and head + tail >= _SHORTEST_STRING
    return range(run.start - head, run.start + tail) if is_text else None


def _time_around(run: range, regions: Sequence[Region]) -> range | None:
    """The integer at this place that is a recent time in all regions."""
    now = time.time()
    for width, units in ((8, (10**9, 10**6, 10**3)), (4, (1,))):
        for start in range(max(run.stop - width, 0), run.start + 1):
            values = _values(span := range(start, start + width), regions)
            for ordered in (values, [value[::-1] for value in values]):
                for unit in units:
                    if all(-86400 < now - int.from_bytes(v) / unit < _YEAR for v in ordered):
                        return span
    return None
