"""Addresses in an ELF file that follow from a string of another length."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

from rocstack.binaries.region import Region
from rocstack.compare.alignment import Edit, Excuse, align, is_resized
from rocstack.compare.parts import Blob, Group, Part, Section

_WORD = 4
# An x86 instruction counts from its own end, and an operand may follow the address.
_OPERAND_SIZES = (4, 5, 6, 8, 0)


@dataclass(frozen=True)
class _Pair:
    """One section as two builds have it, `distance` apart."""

    old: Region
    new: Region
    section: Section
    distance: int


class Moves:
    """How far each address of the reference has moved in another build of the file."""

    def __init__(self, old: Group, new: Group) -> None:
        self._pairs = _pairs(old.parts, new.parts)
        self.resized: dict[str, list[Edit]] = {}
        self._edits: dict[str, list[Edit]] = {}
        self._distances = {0}
        steps: list[tuple[int, int]] = []
        for name, pair in self._pairs.items():
            edits = align(pair.old, pair.new) if pair.section.may_hold_strings else []
            self._edits[name] = edits
            if strings := list(filter(is_resized, edits)):
                self.resized[name] = strings
            inner = [(0, 0), *((edit.end, edit.shift) for edit in edits if strings)]
            self._distances.update(pair.distance + shift for _, shift in inner)
            self._distances.add(pair.new.size - pair.old.size)
            self._distances.update(len(edit.new) - len(edit.old) for edit in strings)
            if address := pair.section.address:
                steps += [(address + at, pair.distance + shift) for at, shift in inner]
        self._steps = sorted(dict(steps).items())
        self._differences = {a - b for a in self._distances for b in self._distances} - {0}

    def values(self, name: str, start: int) -> list[bytes]:
        """What stands for the string that starts there in that section, if it differs."""
        edits = self._edits.get(name, ())
        return [edit.new for edit in edits if (edit.kind, edit.start) == ("string", start)]

    def excuse(self, name: str) -> Excuse | None:
        pair = self._pairs.get(name)
        if not pair or not self.resized:
            return None

        def moved_address(old_at: int, new_at: int) -> int:
            for back in range(min(_WORD, old_at + 1)):
                words = pair.old.peek(old_at - back, _WORD), pair.new.peek(new_at - back, _WORD)
                old, new = (int.from_bytes(word, "little", signed=True) for word in words)
                whole = len(words[0]) == len(words[1]) == _WORD
                if whole and self._follows(pair.section, old_at - back, old, new - old):
                    return _WORD - back
            return 0

        return moved_address

    def _follows(self, section: Section, offset: int, value: int, change: int) -> bool:
        if change not in self._differences:
            return False
        if section.is_table:
            return True
        here = section.address + offset
        if not section.address:
            return False
        absolute = not offset % _WORD or section.fixed
        return (absolute and change == self._distance(value)) or any(
            change == self._distance(here + size + value) - self._distance(here)
            for size in _OPERAND_SIZES
        )

    def _distance(self, address: int) -> int:
        at = bisect_right(self._steps, address, key=lambda step: step[0])
        return self._steps[at - 1][1] if at else 0


def _pairs(old: Mapping[str, Part], new: Mapping[str, Part]) -> dict[str, _Pair]:
    pairs = {}
    for name, left in old.items():
        right = new.get(name)
        if isinstance(left, Blob) and isinstance(right, Blob) and left.section and right.section:
            distance = right.section.address - left.section.address
            assert isinstance(left.source, Region) and isinstance(right.source, Region)
            pairs[name] = _Pair(left.source, right.source, left.section, distance)
    return pairs
