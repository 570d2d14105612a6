"""Whether a change can be hiding in the part of a text that varies.

A value of the right shape is not yet the same value: a package may multiply a measured number, go
into a digest beside the time, or sort lines that are otherwise left to chance.
"""

import re
import time
from collections import defaultdict
from collections.abc import Sequence

from rocstack.compare.findings import Objection, doubt, quote
from rocstack.compare.tokens import is_date, pattern, tokens, without_numbers

_NUMBER = re.compile(rb"\d+(?:\.\d+)?")
# A random or time-based UUID, a name from Python's tempfile, and padding.
_MEANINGLESS = re.compile(
    rb"[0-9a-f]{8}-[0-9a-f]{4}-[147][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}|tmp\w{6,10}|\s+"
)
# As mktemp makes them.
_MIXED_CASE = re.compile(rb"(?=.*[a-z])\w+[A-Z]\w*")
_LONGEST_TEMPORARY_NAME = 16
# A longer number that is no time may be a checksum.
_LONGEST_NUMBER = 9
_MOST_ALIKE = 200


def hidden_change(samples: Sequence[bytes], trial: bytes) -> Objection | None:
    """`samples` are the reference's text and the controls'. More controls may end a doubt."""
    rows, own = [each.splitlines() for each in samples], trial.splitlines()
    known = {line for row in rows for line in row}
    steady = set(rows[0]).intersection(*rows[1:])
    by_words = defaultdict(list)
    for line in sorted(known - steady):
        by_words[without_numbers(line)].append(line)
    for at, line in enumerate(own):
        here = {row[at] for row in rows if len(row) == len(own)}
        if line in steady and len(here) == 1 and line not in here:
            return doubt(f"the order of its lines varies, but never so that {quote(line)} moves")
        if line in known:
            continue
        words = without_numbers(line)
        alike = [each for each in here if without_numbers(each) == words]
        alike = alike if len(alike) == len(here) > 1 else by_words.get(words) or [*here]
        if objection := _in_line(alike[:_MOST_ALIKE], line):
            return objection
    return None


def _in_line(alike: Sequence[bytes], line: bytes) -> Objection | None:
    own, shape = tokens(line), pattern(line)
    rows = [tokens(each) for each in alike if pattern(each) == shape]
    for at, token in enumerate(own):
        column = {row[at] for row in rows}
        has_moved = len(column) > 1 and token in rows[0]
        # A wheel has a digest of each member, and the member itself is compared.
        is_of_member = own[max(at - 2, 0) : at] == [b"sha256", b"="] and own[at + 1 :][:1] == [b","]
        if token in column or has_moved or is_of_member or _is_meaningless(token, column):
            continue
        if {_NUMBER.sub(b"0", each) for each in column} != {_NUMBER.sub(b"0", token)}:
            return doubt(f"{quote(token)} varies from build to build, and may depend on the entry")
        for value, *seen in zip(*map(_NUMBER.findall, (token, *column)), strict=True):
            if not _is_usual(value, seen):
                return doubt(f"{quote(token)} varies, but is unlike {quote(min(column))}")
    return None


def _is_meaningless(token: bytes, column: set[bytes]) -> bool:
    is_short = len(token) <= _LONGEST_TEMPORARY_NAME
    is_temporary = is_short and any(map(_MIXED_CASE.fullmatch, (token, *column)))
    return is_temporary or is_date(token) or bool(_MEANINGLESS.fullmatch(token))


def _is_usual(number: bytes, seen: Sequence[bytes]) -> bool:
    """The time of day, or a number not far outside the range of those that were seen."""
    value, values = float(number), [float(each) for each in seen]
    if number in seen or any(abs(value / 1000**n - time.time()) < 86400 for n in range(4)):
        return True
    margin = (max(values) - min(values)) / 2
    is_short = len(number.partition(b".")[0]) <= _LONGEST_NUMBER
    return is_short and min(values) - margin <= value <= max(values) + margin
