"""The edits that turn one run of bytes into another, found in one pass over both."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from rocstack.binaries.region import Region

MOST_EDITS = 5000
_LONGEST_FIELD = 20  # A SHA-1 digest. What is longer may well encode something.
_LONGEST_STRING = 4096
_SHORTEST_STRING = 6
_WIDEST_ALIGNMENT = 64
_LARGEST_READ = 1 << 20
_PRINTABLE = re.compile(rb"[\t -~]*")
_YEAR = 365 * 86400

# Given the offsets of a differing byte: how many bytes from there are a moved address, or 0.
Excuse = Callable[[int, int], int]


@dataclass(frozen=True)
class Edit:
    """The reference's bytes from `start` to `end`, and what stands for them.

    `shift` is how far the bytes after it have moved. An opaque edit or a tail keeps no bytes.
    """

    kind: Literal["string", "clock", "field", "padding", "opaque", "tail"]
    start: int
    end: int
    shift: int
    old: bytes = b""
    new: bytes = b""

    def offsets(self) -> list[int]:
        pairs = enumerate(zip(self.old, self.new, strict=False), self.start)
        return [at for at, (old, new) in pairs if old != new]


def align(old: Region, new: Region, excuse: Excuse | None = None) -> list[Edit]:
    edits: list[Edit] = []
    done = shift = 0
    while True:
        at = done + _equal_run(old, done, new, done + shift)
        if at >= old.size and at + shift >= new.size:
            return edits
        if len(edits) >= MOST_EDITS:
            kind: Literal["opaque", "tail"] = "opaque" if old.size + shift == new.size else "tail"
            return [*edits, Edit(kind, at, old.size, shift)]
        if excuse and (count := excuse(at, at + shift)):
            done = at + count
            continue
        edit = _padding(old, new, at, shift) or _string(old, new, at, shift, done)
        if not edit and (at >= old.size or at + shift >= new.size):
            return [*edits, Edit("tail", at, old.size, shift)]
        edit = edit or _clock(old, new, at, shift, done) or _field(old, new, at, shift)
        edits.append(edit)
        done, shift = edit.end, edit.shift


def _exclusive_or(old: bytes, new: bytes) -> bytes:
    size = min(len(old), len(new))
    return (int.from_bytes(old[:size]) ^ int.from_bytes(new[:size])).to_bytes(size)


def _equal_run(old: Region, old_at: int, new: Region, new_at: int) -> int:
    count, step = 0, 256
    while True:
        left, right = old.peek(old_at + count, step), new.peek(new_at + count, step)
        if left != right or not left:
            mask = _exclusive_or(left, right)
            return count + len(mask) - len(mask.lstrip(b"\0"))
        count, step = count + len(left), min(step * 4, _LARGEST_READ)


def _printable(data: bytes) -> bytes:
    match = _PRINTABLE.match(data)
    return match[0] if match else b""


def _padding(old: Region, new: Region, at: int, shift: int) -> Edit | None:
    """Zeros that bring the data after a longer or shorter string back to its alignment."""
    if not shift % _WIDEST_ALIGNMENT or old.peek(at - 1, 1) != b"\0":
        return None
    ahead = old.peek(at, _WIDEST_ALIGNMENT), new.peek(at + shift, _WIDEST_ALIGNMENT)
    fewer, more = (len(each) - len(each.lstrip(b"\0")) for each in ahead)
    after = shift + more - fewer
    if after == shift or after % 4 or ahead[0][fewer : fewer + 1] != ahead[1][more : more + 1]:
        return None
    return Edit("padding", at, at + fewer, after)


def _string(old: Region, new: Region, at: int, shift: int, done: int) -> Edit | None:
    reach = min(at - done, _LONGEST_STRING)
    head = _printable(old.peek(at - reach, reach)[::-1])[::-1]
    ahead = old.peek(at, _LONGEST_STRING), new.peek(at + shift, _LONGEST_STRING)
    left, right = map(_printable, ahead)
    ends = {ahead[0][len(left) : len(left) + 1], ahead[1][len(right) : len(right) + 1]}
    before, after = head + left, head + right
    if len(ends) > 1 or before == after:
        return None
    terminated = ends <= {b"\0", b"\n", b""}
    if min(len(before), len(after)) < _SHORTEST_STRING:
        if not terminated or not all(
            re.fullmatch(rb"\D{0,4}[0-9a-f]+", s) for s in (before, after)
        ):
            return None
    elif not terminated and len(left) != len(right):
        return None
    return Edit(
        "string", at - len(head), at + len(left), shift + len(right) - len(left), before, after
    )


def _clock(old: Region, new: Region, at: int, shift: int, done: int) -> Edit | None:
    """A recent time as an integer: seconds, or thousandths, millionths or billionths of them."""
    now = time.time()
    orders: tuple[Literal["little", "big"], ...] = ("little", "big")
    for width, units in ((8, (10**9, 10**6, 10**3)), (4, (1,))):
        for start in range(at, max(at - width, done - 1), -1):
            left, right = old.peek(start, width), new.peek(start + shift, width)
            for order in orders if len(left) == len(right) == width else ():
                times = int.from_bytes(left, order), int.from_bytes(right, order)
                for unit in units:
                    if all(now - _YEAR < each / unit < now + 86400 for each in times):
                        return Edit("clock", start, start + width, shift, left, right)
    return None


def _field(old: Region, new: Region, at: int, shift: int) -> Edit:
    """Differing bytes, among which single ones may agree by chance."""
    left, right = old.peek(at, _LONGEST_FIELD + 2), new.peek(at + shift, _LONGEST_FIELD + 2)
    size = len(_exclusive_or(left, right).partition(b"\0\0")[0].rstrip(b"\0"))
    if size <= _LONGEST_FIELD:
        return Edit("field", at, at + size, shift, left[:size], right[:size])
    end, step = at, 256
    while mask := _exclusive_or(old.peek(end, step), new.peek(end + shift, step)):
        if (found := mask.find(bytes(8))) >= 0:
            return Edit("opaque", at, end + found, shift)
        end, step = end + len(mask), min(step * 4, _LARGEST_READ)
    return Edit("opaque", at, end, shift)


def is_resized(edit: Edit) -> bool:
    return edit.kind == "string" and len(edit.old) != len(edit.new)
