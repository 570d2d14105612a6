"""How two builds of one component differ, path by path."""

from collections.abc import Mapping


def differing_paths(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Each path at which two listings differ, with how."""

    def how(path: str) -> str:
        if path in first and path in second:
            return "differs"
        return f"only in the {'first' if path in first else 'second'} build"

    paths = sorted(path for path in {*first, *second} if first.get(path) != second.get(path))
    return {f"/{path}": how(path) for path in paths}
