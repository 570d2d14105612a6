"""A text against its controls, line by line."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rocstack.compare.findings import Objection, doubt, fits, quote, strongest, suspicion
from rocstack.compare.tokens import has_clock, judge_line, pattern, without_numbers

Lines = Sequence[bytes]
_MOST_CANDIDATES = 200


@dataclass
class _Variation:
    """What the controls do to the reference's lines, which go by their numbers."""

    values: dict[int, list[bytes]] = field(default_factory=lambda: defaultdict(list))
    reordered: bool = False
    # The places at which some control has another line.
    touched: set[int] = field(default_factory=set)
    dropped: set[int] = field(default_factory=set)
    irregular: bool = False


def judge_text(reference: bytes, trial: bytes, controls: Sequence[bytes]) -> Objection | None:
    old, new = reference.splitlines(keepends=True), trial.splitlines(keepends=True)
    variation = _Variation()
    for control in controls:
        _learn(variation, old, control.splitlines(keepends=True))
    if len(old) == len(new) and not variation.reordered and not variation.irregular:
        return strongest(
            judge_line([line, *variation.values.get(at, ())], new[at])
            for at, line in enumerate(old)
            if line != new[at]
        )
    return _judge_unordered(variation, old, new)


def _learn(variation: _Variation, old: Lines, new: Lines) -> None:
    if len(old) == len(new):
        moved = [at for at in range(len(old)) if old[at] != new[at]]
        variation.touched.update(moved)
        before, after = Counter(old[at] for at in moved), Counter(new[at] for at in moved)
        if before == after:
            variation.reordered |= bool(moved)
            return
        # One step's time in this build may be the next step's time in that one.
        if all(map(has_clock, before & after)) and not _stamps_change_places(old, new, moved):
            for at in moved:
                variation.values[at].append(new[at])
            return
        variation.reordered = True
    lost, gained = _unmatched(old, new, lambda at: has_clock(old[at]))
    for key in (without_numbers, pattern):
        waiting: dict[bytes, deque[int]] = defaultdict(deque)
        for at in lost:
            waiting[key(old[at])].append(at)
        left = []
        for line in gained:
            if alike := waiting[key(line)]:
                variation.values[alike.popleft()].append(line)
            else:
                left.append(line)
        lost, gained = sorted(at for alike in waiting.values() for at in alike), left
    variation.dropped.update(lost)
    variation.irregular |= bool(lost or gained)


def _stamps_change_places(old: Lines, new: Lines, moved: list[int]) -> bool:
    before, after = ([without_numbers(lines[at]) for at in moved] for lines in (old, new))
    return before != after and sorted(before) == sorted(after)


def _unmatched(
    old: Lines, new: Lines, varies: Callable[[int], bool]
) -> tuple[list[int], list[bytes]]:
    """The numbers of the lines that `new` lacks, and its own. Steady lines are served first."""
    spare = Counter(new)
    lost = []
    for at in sorted(range(len(old)), key=varies):
        if spare[old[at]]:
            spare[old[at]] -= 1
        else:
            lost.append(at)
    return sorted(lost), list(spare.elements())


def _judge_unordered(variation: _Variation, old: Lines, new: Lines) -> Objection | None:
    unsteady = variation.dropped | variation.values.keys()
    lost, gained = _unmatched(old, new, unsteady.__contains__)
    if steady := [at for at in lost if at not in unsteady]:
        return Objection(f"loses the line {quote(old[steady[0]])}")
    if variation.irregular:
        return doubt("its lines vary from build to build in no regular way")
    found: list[Objection | None] = []
    for at in lost:
        samples = [old[at], *variation.values[at]]
        key = without_numbers(old[at])
        near = sorted(gained[:_MOST_CANDIDATES], key=lambda line: without_numbers(line) != key)
        match = next((line for line in near if fits(judge_line(samples, line))), None)
        if match is not None:
            gained.remove(match)
            found.append(judge_line(samples, match))
        elif len(old) == len(new) and (
            len(gained) > _MOST_CANDIDATES
            or any((other := judge_line(samples, line)) and not other.certain for line in near)
        ):
            return doubt("its lines vary from build to build, and so does their order")
        else:
            return Objection(f"loses the line {quote(old[at])}")
    if gained:
        return Objection(f"gains the line {quote(gained[0])}")
    if any(line != new[at] and at not in variation.touched for at, line in enumerate(old)):
        found.append(suspicion("the order of its lines varies, but never in this way"))
    return strongest(found)
