"""How two installed trees differ, from their listings."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

Summary = Mapping[str, list[str]]
_SHOWN = 4


@dataclass(frozen=True)
class Difference:
    missing: tuple[str, ...]
    extra: tuple[str, ...]
    changed: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.missing or self.extra or self.changed)

    def unstable(self) -> set[str]:
        """Taken between two builds in one root: files, and folders (with `/`) whose names vary."""
        return {*self.changed, *map(_folder, self.missing + self.extra)}

    def without(self, unstable: Collection[str]) -> "Difference":
        return Difference(
            tuple(path for path in self.missing if _folder(path) not in unstable),
            tuple(path for path in self.extra if _folder(path) not in unstable),
            tuple(path for path in self.changed if path not in unstable),
        )

    def describe(self) -> list[str]:
        kinds = {"not installed": self.missing, "new": self.extra, "differs": self.changed}
        return [
            f"{kind}: {_some([f'/{path}' for path in paths])}"
            for kind, paths in kinds.items()
            if paths
        ]


def difference(reference: Mapping[str, str], other: Mapping[str, str]) -> Difference:
    return Difference(
        tuple(sorted(reference.keys() - other.keys())),
        tuple(sorted(other.keys() - reference.keys())),
        tuple(sorted(path for path in reference.keys() & other if reference[path] != other[path])),
    )


def interface_changes(
    paths: Collection[str],
    reference: Callable[[str], Summary | None],
    other: Callable[[str], Summary | None],
) -> list[str]:
    """Changes in sonames, needed libraries, symbols and GPU targets, which chance does not make."""
    lines = []
    for path in paths:
        old, new = reference(path) or {}, other(path) or {}
        for aspect in dict.fromkeys([*old, *new]):
            before, after = set(old.get(aspect, ())), set(new.get(aspect, ()))
            changes = {"loses": before - after, "gains": after - before}
            lines += [
                f"/{path} {verb} {aspect}: {_some(sorted(names))}"
                for verb, names in changes.items()
                if names
            ]
    return lines


def _folder(path: str) -> str:
    return posixpath.dirname(path) + "/"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
