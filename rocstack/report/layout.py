"""A graph laid out in rows, top to bottom, narrow enough to stand beside a column of text.

Graphviz draws a large ROCm graph several screens wide, and a report must not depend on it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean

from rocstack.graph.ordering import Edges, order, reverse

# A name in a row: its box in its own row, and below that the lane that all its long edges share.
_Slot = tuple[str, int]
_GAP = 12.0
_LANE_GAP = 6.0
_SWEEPS = 6


@dataclass(frozen=True)
class Layout:
    """The places of a graph's nodes in a picture.

    `x` holds the centre of each name in its own row, and of its lane in the rows below.
    """

    rows: list[list[str]]
    row_of: Mapping[str, int]
    x: Mapping[_Slot, float]
    width: float

    def route(self, need: str, user: str) -> list[float]:
        """Where an edge runs in each row from that of `need` down to that of `user`."""
        passed = range(self.row_of[need], self.row_of[user])
        return [*(self.x[need, row] for row in passed), self.x[user, self.row_of[user]]]


def lay_out(edges: Edges, widths: Mapping[str, float], room: float) -> Layout:
    """Each name lies below all that it needs. The boxes of a row take up at most `room`."""
    users = reverse(edges)
    rows = _rows(edges, users, widths, room)
    row_of = {name: number for number, row in enumerate(rows) for name in row}
    slots: list[list[_Slot]] = [[(name, n) for name in row] for n, row in enumerate(rows)]
    links: list[tuple[_Slot, _Slot]] = []
    for name, first in row_of.items():
        lane = [
            (name, n) for n in range(first, max(map(row_of.__getitem__, users[name] or [name])))
        ]
        for slot in lane[1:]:
            slots[slot[1]].append(slot)
        links += pairwise(lane)
        links += [((name, row_of[user] - 1), (user, row_of[user])) for user in users[name]]
    size = {
        (name, n): widths[name] + _GAP if row_of[name] == n else _LANE_GAP
        for row in slots
        for name, n in row
    }
    width = max((sum(size[slot] for slot in row) for row in slots), default=0.0)
    x = _positions(slots, links, size, width)
    in_order = [sorted(row, key=lambda name: x[name, row_of[name]]) for row in rows]
    return Layout(in_order, row_of, x, width)


def _rows(edges: Edges, users: Edges, widths: Mapping[str, float], room: float) -> list[list[str]]:
    """What has the longest chain waiting for it goes first, and the rest fills the gaps."""
    depth: dict[str, int] = {}
    for name in reversed(order(edges).order):
        depth[name] = 1 + max((depth[user] for user in users[name]), default=0)
    waiting = sorted(edges, key=lambda name: (-depth[name], name))
    rows: list[list[str]] = []
    while waiting:
        unplaced, row, taken = set(waiting), list[str](), 0.0
        for name in waiting:
            if unplaced.isdisjoint(edges[name]) and (not row or taken + widths[name] <= room):
                row.append(name)
                taken += widths[name] + _GAP
        rows.append(row)
        waiting = [name for name in waiting if name not in row]
    return rows


def _positions(
    slots: list[list[_Slot]],
    links: Sequence[tuple[_Slot, _Slot]],
    size: Mapping[_Slot, float],
    width: float,
) -> dict[_Slot, float]:
    """Sweep down and up, pulling each slot towards the middle of its neighbours."""
    above: dict[_Slot, list[_Slot]] = {slot: [] for slot in size}
    below: dict[_Slot, list[_Slot]] = {slot: [] for slot in size}
    for upper, lower in links:
        above[lower].append(upper)
        below[upper].append(lower)
    x = dict.fromkeys(size, width / 2)
    for rows, neighbours in [(slots, above), (slots[::-1], below)] * _SWEEPS + [(slots, above)]:
        for row in rows:
            wish = {slot: fmean(x[other] for other in neighbours[slot] or [slot]) for slot in row}
            row.sort(key=wish.__getitem__)
            centres = _spread([wish[slot] for slot in row], [size[slot] for slot in row], width)
            x.update(zip(row, centres, strict=True))
    return x


def _spread(wishes: Sequence[float], sizes: Sequence[float], width: float) -> list[float]:
    """The centres nearest to `wishes` that keep their order, do not overlap, and fit `width`."""
    packed = [end - size / 2 for end, size in zip(accumulate(sizes), sizes, strict=True)]
    # Neighbours that would collide form a block, which shifts as one.
    blocks: list[list[float]] = []
    for wish, centre in zip(wishes, packed, strict=True):
        blocks.append([wish - centre])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    slack = width - sum(sizes)
    shifts = [min(max(fmean(block), 0.0), slack) for block in blocks for _ in block]
    return [centre + shift for centre, shift in zip(packed, shifts, strict=True)]
