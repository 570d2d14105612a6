"""One line or name against the values that it took in builds of the reference's root."""

import re
import time
from collections.abc import Sequence
from os.path import commonprefix

from rocstack.compare.findings import Objection, doubt, quote, strongest, suspicion

_MONTH = rb"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_DAY = rb"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}"
_TIME = rb"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: [AP]M)?"
_YEAR = rb"(?:19|20)\d\d"
_DATES = (
    rb"(?:%b,? +)?%b +\d\d?,? +%b(?: [A-Z]{3,4})?(?: %b)?" % (_DAY, _MONTH, _TIME, _YEAR),
    rb"(?:%b,? +)?(?:%b +\d\d?,?|\d\d?[ -]%b)[ -]%b(?:,? %b)?"
    % (_DAY, _MONTH, _MONTH, _YEAR, _TIME),
    rb"%b[-/_.]?[01]\d[-/_.]?[0-3]\d(?:[T _.-]?[0-2]\d(?:[-:_.]?[0-5]\d){1,2}(?:[.,]\d{1,9})?Z?)?"
    % _YEAR,
    rb"\d\d/\d\d/\d\d(?:\d\d)?(?: %b)?" % _TIME,
    _TIME,
)
_DATE = rb"(?:%b)(?![0-9A-Za-z])" % b"|".join(_DATES)
_UUID = rb"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# A wheel has a digest of each of its members, and the member itself is compared.
_WHEEL_DIGEST = rb"sha256=[\w-]{43}(?=,)"
_PYTHON_TEMPORARY = rb"tmp[a-z0-9_]{8}(?![A-Za-z0-9])"
_FRACTION = rb"(?<!\d\.)\d+\.\d{1,9}(?!\d|\.\d)"
# Each of these is one token, since two builds may agree on a piece of it by chance.
_UNITS = (_UUID, _WHEEL_DIGEST, _PYTHON_TEMPORARY, _DATE, _FRACTION)
_TOKEN = re.compile(b"|".join((*_UNITS, rb"[A-Za-z0-9]+", rb" +", rb"(?s:.)")))
_CLOCK = re.compile(rb"%b|\d{9}" % _TIME)
_NUMBER = re.compile(rb"\d+(?:\.\d+)?")
# A UUID of version 3 or 5 is a digest, and the others are random or tell the time.
_MEANINGLESS = re.compile(rb"(?!.{14}[35])%b|sha256=.*|%b" % (_UUID, _PYTHON_TEMPORARY))
_FROM_MKTEMP = re.compile(rb"(?=.{,16}\Z)(?=.*[a-z]).+[A-Z].*")
# What is longer is no stamp and no digest, and may well encode something.
_OPAQUE = re.compile(rb"[0-9a-fA-F]{129,}|(?!.*[0-9a-fA-F]{32})[A-Za-z0-9]{33,}")
# A longer number that is no time may be a checksum.
_LONGEST_NUMBER = 9
# A random number may be this much shorter or longer than those seen; "0" for a time is not.
_SPARE_DIGITS = 4


def tokens(line: bytes) -> list[bytes]:
    return _TOKEN.findall(line)


def pattern(line: bytes) -> bytes:
    """What is left of a line without its words, numbers and dates."""
    return b"".join(b"*" if _is_value(each) else each[:1] for each in tokens(line))


def without_numbers(line: bytes) -> bytes:
    return re.sub(rb"\w*\d\w*", b"*", re.sub(_DATE, b"*", line))


def has_clock(line: bytes) -> bool:
    return bool(_CLOCK.search(line))


def judge_line(samples: Sequence[bytes], trial: bytes) -> Objection | None:
    """None if the trial differs from the first sample only as the other samples do."""
    if trial in samples:
        return None
    changed = Objection(f"{quote(samples[0])} becomes {quote(trial)}")
    if len(set(samples)) == 1:
        return changed
    rows, own = [tokens(each) for each in samples], tokens(trial)
    columns = list(zip(*rows, strict=False))
    if all(sorted(row) == sorted(rows[0]) for row in rows):
        if sorted(own) != sorted(rows[0]):
            return changed
        steady = ((each[0], own[at]) for at, each in enumerate(columns) if len(set(each)) == 1)
        return suspicion(changed.text) if any(old != new for old, new in steady) else None
    if len({pattern(each) for each in (*samples, trial)}) > 1:
        is_irregular = len({*map(pattern, samples)}) > 1 or any(map(_OPAQUE.fullmatch, rows[0]))
        untold = doubt(f"{quote(samples[0])} varies from build to build in no regular way")
        return untold if is_irregular and _keeps_ends(rows, own) else changed
    varies = [len(set(column)) > 1 for column in columns]
    found = strongest(
        _judge_token(column, token)
        for at, (column, token) in enumerate(zip(columns, own, strict=True))
        if not (token.isspace() and any(varies[max(at - 1, 0) : at + 2]))
    )
    return changed if found and found.certain else found


def _judge_token(column: Sequence[bytes], token: bytes) -> Objection | None:
    """A value of the right shape is not yet the same value: a digest may cover a feature too."""
    changed, values = Objection("differs"), (*column, token)
    if token in column or len(set(column)) == 1:
        return None if token in column else changed
    if all(re.fullmatch(_DATE, each) for each in column):
        return None if _skeleton(token) in map(_skeleton, column) else changed
    if all(map(_MEANINGLESS.fullmatch, values)):
        return None
    if len({_NUMBER.sub(b"0", each) for each in values}) == 1:
        numbers = zip(*map(_NUMBER.findall, values), strict=True)
        return strongest(_judge_number(seen, own) for *seen, own in numbers)
    if all(each.isdigit() and len(each) > 12 for each in column):  # So it is no hexadecimal.
        return changed
    stem = (commonprefix(column) or b"")[:-1]  # noqa: RUF071
    if any(map(_FROM_MKTEMP.fullmatch, column)) and token.startswith(stem):
        return None
    text = f"{quote(token)} varies from build to build, and may depend on the entry"
    return doubt(text) if _OPAQUE.fullmatch(token) else suspicion(text)


def _judge_number(seen: Sequence[bytes], number: bytes) -> Objection | None:
    """It may be the time of day, or lie not far outside the range of those that were seen."""
    if number in seen:
        return None
    if len(set(seen)) == 1 or min(abs(len(number) - len(each)) for each in seen) > _SPARE_DIGITS:
        return Objection("differs")
    value, values = float(number), [float(each) for each in seen]
    is_now = any(abs(value / 1000**power - time.time()) < 86400 for power in range(4))
    margin = (max(values) - min(values)) / 2
    is_near = min(values) - margin <= value <= max(values) + margin
    if is_now or (is_near and value < 10**_LONGEST_NUMBER):
        return None
    return suspicion(f"{quote(number)} varies from build to build, but is unlike {quote(seen[0])}")


def _is_value(token: bytes) -> bool:
    return token[:1].isalnum() or (len(token) > 1 and not token.isspace())


def _keeps_ends(rows: list[list[bytes]], own: list[bytes]) -> bool:
    """Whether the trial starts and ends with the tokens that all samples start and end with."""
    for step in (1, -1):
        for at, column in enumerate(zip(*(row[::step] for row in rows), strict=False)):
            if len(set(column)) > 1:
                break
            if _is_value(column[0]) and own[::step][at : at + 1] != [column[0]]:
                return False
    return True


def _skeleton(token: bytes) -> bytes:
    token = re.sub(rb"%b|%b|[AP]M" % (_MONTH, _DAY), b"@", token) if b" " in token else token
    return re.sub(rb" *\d+", b"0", token)
