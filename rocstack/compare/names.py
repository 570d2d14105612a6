"""Pairing the parts of two builds whose names vary."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from rocstack.compare.parts import Blob, Group, Part
from rocstack.compare.tokens import pattern, tokens, without_numbers

# Above this many pairs of one pattern, names stay unpaired.
_MOST_PAIRS = 40_000
_HEAD = 4096


def name_pattern(name: str) -> bytes:
    return pattern(os.fsencode(name))


def pair_names(
    old: Mapping[str, Part],
    new: Mapping[str, Part],
    allowed: Callable[[str, str], bool] = lambda old, new: True,
) -> dict[str, str]:
    """For each name that only `old` has, the likeliest of those that only `new` has."""
    pairs: dict[str, str] = {}
    theirs = _by_pattern(new.keys() - old.keys())
    for key, names in _by_pattern(old.keys() - new.keys()).items():
        others = theirs.get(key, [])
        if len(names) * len(others) > _MOST_PAIRS:
            continue
        used = set()
        for name, other in _ranked({n: old[n] for n in names}, {n: new[n] for n in others}):
            if name not in pairs and other not in used and allowed(name, other):
                pairs[name] = other
                used.add(other)
    return pairs


def _by_pattern(names: Iterable[str]) -> dict[bytes, list[str]]:
    groups = defaultdict(list)
    for name in sorted(names):
        groups[name_pattern(name)].append(name)
    return groups


def _ranked(old: Mapping[str, Part], new: Mapping[str, Part]) -> list[tuple[str, str]]:
    if len(old) * len(new) <= 1:
        return [(name, other) for name in old for other in new]
    left, right = ({n: _traits(n, part) for n, part in side.items()} for side in (old, new))

    def distance(pair: tuple[str, str]) -> tuple[int, ...]:
        (words, *rest), (other_words, *other_rest) = left[pair[0]], right[pair[1]]
        unlike = sum(a != b for a, b in zip(words, other_words, strict=True))
        return unlike, *(a != b for a, b in zip(rest, other_rest, strict=True))

    return sorted(((name, other) for name in old for other in new), key=distance)


def _traits(name: str, part: Part) -> tuple[list[bytes], bytes, str, bytes]:
    """What tells a part from its like, with the surest first."""
    encoded = os.fsencode(name)
    return tokens(encoded), _outline(part), part.digest, without_numbers(encoded)


def _outline(part: Part) -> bytes:
    """The start of its content, without what is likely to vary."""
    if isinstance(part, Blob):
        with part.open() as region:
            return without_numbers(region.peek(0, _HEAD))
    if isinstance(part, Group):
        if "" in part.parts:
            return _outline(part.parts[""])
        return without_numbers(os.fsencode("/".join(sorted(part.parts))))
    return without_numbers(os.fsencode(part.value))
