"""One line or name against the values that it took in builds of the reference's root."""

import re
from collections.abc import Sequence
from itertools import takewhile

from rocstack.compare.findings import Objection, doubt, quote, strongest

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
_WHEEL_DIGEST_LENGTH = 43
_WHEEL_DIGEST = rb"(?<=sha256=)[\w-]{%d}(?=,)" % _WHEEL_DIGEST_LENGTH
_FRACTION = rb"(?<!\d\.)\d+\.\d{1,9}(?!\d|\.\d)"
# Each of these is one token, since two builds may agree on a piece of it by chance.
_TOKEN = re.compile(
    b"|".join(
        (_UUID, _WHEEL_DIGEST, _DATE, _FRACTION, rb"(?:(?!_%b)\w)+" % _DATE, rb" +", rb"(?s:.)")
    )
)
_CLOCK = re.compile(rb"%b|\d{9}" % _TIME)
_HEX = re.compile(rb"(?:0x)?[0-9a-f]+|(?:0x)?[0-9A-F]+")
_LONGEST_HEX, _LONGEST_WORD = 128, 32
# A random number may be this much shorter or longer than those seen; "0" for a time is not.
_SPARE_DIGITS = 4
# Random words do not start or end with this many equal characters by chance.
_AFFIX = 3


def tokens(line: bytes) -> list[bytes]:
    return _TOKEN.findall(line)


def pattern(line: bytes) -> bytes:
    """What is left of a line without its words, numbers and dates."""
    return b"".join(b"*" if _is_value(each) else each[:1] for each in tokens(line))


def without_numbers(line: bytes) -> bytes:
    return re.sub(rb"\w*\d\w*", b"*", re.sub(_DATE, b"*", line))


def is_date(token: bytes) -> bool:
    return bool(re.fullmatch(_DATE, token))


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
    if all(sorted(row) == sorted(rows[0]) for row in rows):
        return None if sorted(own) == sorted(rows[0]) else changed
    untold = doubt(f"{quote(samples[0])} varies from build to build in no regular way")
    if len({pattern(each) for each in samples}) > 1:
        return untold if _keeps_ends(rows, own) else changed
    columns = list(zip(*rows, strict=True))
    if pattern(trial) != pattern(samples[0]):
        opaque = any(map(_is_opaque, columns)) and _keeps_ends(rows, own)
        return untold if opaque or _within_random_words(columns, trial) else changed
    varies = [len(set(column)) > 1 for column in columns]
    found: list[Objection | None] = []
    for at, (column, token) in enumerate(zip(columns, own, strict=True)):
        if token in column or (token.isspace() and any(varies[max(at - 1, 0) : at + 2])):
            continue
        if _is_opaque(column):
            found.append(untold)
        elif not _same_shape(column, token):
            return changed
    return strongest(found)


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


def _within_random_words(columns: list[tuple[bytes, ...]], trial: bytes) -> bool:
    """Base64 looks like a word until it happens to hold a sign."""
    pieces = [
        re.escape(column[0])
        if len(set(column)) == 1 or len({_skeleton(each) for each in column}) == 1
        else rb"[\w+/-]{%d}" % len(column[0])
        for column in columns
    ]
    return bool(re.fullmatch(b"".join(pieces), trial))


def _skeleton(token: bytes) -> bytes:
    token = re.sub(rb"%b|%b|[AP]M" % (_MONTH, _DAY), b"@", token) if b" " in token else token
    return re.sub(rb" *\d+", b"0", token)


def _is_opaque(column: Sequence[bytes]) -> bool:
    """Too long for a stamp or a digest: it may well encode something."""
    ends = len(_shared_end(column, 1)) + len(_shared_end(column, -1))
    if all(len(each) == _WHEEL_DIGEST_LENGTH for each in column):
        return False
    hexadecimal = all(re.search(rb"[0-9a-fA-F]{%d}" % _LONGEST_WORD, each) for each in column)
    uuid = all(re.fullmatch(_UUID, each) for each in column)
    return len(column[0]) - ends > (_LONGEST_HEX if hexadecimal or uuid else _LONGEST_WORD)


def _same_shape(column: Sequence[bytes], token: bytes) -> bool:
    if token in column:
        return True
    if len(set(column)) == 1:
        return False
    lengths = [len(each) for each in column]
    near = min(lengths) - _SPARE_DIGITS <= len(token) <= max(lengths) + _SPARE_DIGITS
    if all(re.fullmatch(_UUID, each) for each in column):
        return bool(re.fullmatch(_UUID, token))
    if all(_HEX.fullmatch(each) for each in column):
        decimal = all(each.isdigit() for each in column)
        if decimal and not token.isdigit():  # A short hex token may lack letters by chance.
            near = set(lengths) == {len(token)} and len(token) <= 12
        return near and bool(_HEX.fullmatch(token))
    if all(is_date(each) or re.fullmatch(rb"[\d.]+", each) for each in column):
        return _skeleton(token) in map(_skeleton, column)
    pieces = [each.split(b"_") for each in (*column, token)]
    steady = any(each[0] and len(set(each)) == 1 for each in zip(*pieces[:-1], strict=False))
    if steady and len({len(each) for each in pieces}) == 1:
        return all(_same_shape(each[:-1], each[-1]) for each in zip(*pieces, strict=True))
    if len({_skeleton(each) for each in column}) == 1:
        return near and _numbers_fit(column, token)
    return (len(token) in lengths or (near and _has_hex_end(column))) and _keeps_affixes(
        column, token
    )


def _has_hex_end(column: Sequence[bytes]) -> bool:
    """A hash that is printed as a number loses its leading zeros."""
    return all(re.search(rb"[0-9a-f]{8}\Z", each) for each in column)


def _numbers_fit(column: Sequence[bytes], token: bytes) -> bool:
    """For words such as gfx90a1234, in which only some of the numbers vary."""
    if _skeleton(token) != _skeleton(column[0]):
        return False
    numbers = zip(*(re.findall(rb"\d+", each) for each in (*column, token)), strict=True)
    return all(_same_shape(each[:-1], each[-1]) for each in numbers)


def _shared_end(column: Sequence[bytes], step: int) -> bytes:
    """What all start with; or, with a step of -1, what they end with, backwards."""
    letters = zip(*(each[::step] for each in column), strict=False)
    return bytes(each[0] for each in takewhile(lambda each: len(set(each)) == 1, letters))


def _keeps_affixes(column: Sequence[bytes], token: bytes) -> bool:
    for step in (1, -1):
        # Its last characters may belong to the random part, and agree by chance.
        shared = _shared_end(column, step).rstrip(b"0123456789abcdef")
        sure = shared[:-1]
        if len(sure) >= _AFFIX and not token[::step].startswith(sure):
            return False
    return True
