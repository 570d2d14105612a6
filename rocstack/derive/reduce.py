"""The search for a minimal set. It knows nothing of builds: a judge says what suffices."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

W = TypeVar("W")

# None if the set gives the reference's output, and otherwise the witness that it does not.
Judge = Callable[[frozenset[str]], W | None]
Mapper = Callable[[Judge[W], list[frozenset[str]]], Iterable[W | None]]


def reduce(
    candidates: Iterable[str],
    judge: Judge[W],
    *,
    likely_unused: Sequence[str] = (),
    shortcut: Callable[[frozenset[str]], frozenset[str]] = lambda kept: kept,
    drop_first: Callable[[frozenset[str], str], int] = lambda kept, entry: 0,
    try_last: Callable[[frozenset[str], frozenset[str]], Collection[str]] = lambda kept, among: (),
    on_round: Callable[[frozenset[str]], None] = lambda kept: None,
    map_judge: Mapper[W] = map,
) -> dict[str, W]:
    """A sufficient subset of the sufficient `candidates`, each entry with its witness.

    Every witness is for taking that entry from the *final* set, so the result is minimal even
    where a package makes a build fail. Where either of two entries may go, the one that scores
    higher by `drop_first` does. Each drop outdates the witnesses so far, so the entries that
    `try_last` picks are tried when no other can go, and those that have had a witness after them.
    The judge is asked the same question more than once, and should remember; `map_judge` may ask
    several at a time. `on_round` learns the set from which entries are about to be taken.
    Once the `likely_unused` are gone, `shortcut` may give a smaller set that suffices.
    """
    on_round(kept := frozenset(candidates))
    kept = shortcut(_drop(kept, likely_unused, judge))
    needed_before: set[str] = set()
    while True:
        on_round(kept)
        witnesses: dict[str, W] = {}
        untried = kept - needed_before
        late = untried.intersection(try_last(kept, untried))
        for entries in map(sorted, (untried - late, late, kept - untried)):
            verdicts = zip(entries, map_judge(judge, [kept - {e} for e in entries]), strict=True)
            witnesses |= {entry: witness for entry, witness in verdicts if witness is not None}
            needed_before.update(witnesses)
            if scores := {e: drop_first(kept, e) for e in entries if e not in witnesses}:
                kept = _drop(kept, sorted(scores, key=scores.__getitem__, reverse=True), judge)
                break
        else:
            return witnesses


def _drop(kept: frozenset[str], group: Sequence[str], judge: Judge[W]) -> frozenset[str]:
    """Take away all of `group` if that works, and else as much as halving it finds."""
    if not group or judge(kept.difference(group)) is None:
        return kept.difference(group)
    if len(group) == 1:
        return kept
    middle = len(group) // 2
    return _drop(_drop(kept, group[:middle], judge), group[middle:], judge)
