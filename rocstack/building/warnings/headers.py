"""The headers that a component installs, and what they include."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from rocstack.graph import ordering

_HEADER = re.compile(r".*\.(h|hh|hpp|hxx|inl|inc|ipp|tcc|def)|(.*/)?\w+")
_INCLUDE = re.compile(rb'(?m)^[ \t]*#[ \t]*include[ \t]*[<"]([\w./+-]+)[>"]')
# A library for both platforms has headers that only users of the other one include.
_OF_CUDA = re.compile(r"(cu|nv)[a-zA-Z_0-9]*(\.h|\.hpp|/.*)|(driver|library|vector)_types\.h")
# A header named by its place in the source tree is still the component's own.
_SOURCE_FOLDER = re.compile(r"^((inc|include|src)/)+")
_PRIVATE = re.compile(r"(^|/|_)(details?|impl|internal|private|backend)/|\.(inl|inc|ipp|tcc|def)$")


def endings(paths: Iterable[str]) -> set[str]:
    """Each way to name these files, given the right search path."""
    splits = (path.split("/") for path in paths)
    return {"/".join(parts[start:]) for parts in splits for start in range(len(parts))}


class Headers:
    """The headers among a tree's `files` that lie in the folder `top`, by their paths in it."""

    def __init__(self, tree: Path, files: Iterable[str], top: str) -> None:
        files = list(files)
        paths = [path.removeprefix(f"{top}/") for path in files if path.startswith(f"{top}/")]
        self._includes = {
            path: [name.decode() for name in _INCLUDE.findall((tree / top / path).read_bytes())]
            for path in paths
            if _HEADER.fullmatch(path)
        }
        own = endings(files)
        names = {name for names in self._includes.values() for name in names}
        # What they take from others, under some condition or none.
        self.foreign = {
            name
            for name in names - own
            if not name.startswith((".", "/"))
            and not _OF_CUDA.fullmatch(name)
            and _SOURCE_FOLDER.sub("", name) not in own
        }

    def leading_to(self, names: set[str]) -> list[str]:
        """The headers meant for users through which any of `names` may be included."""
        by_ending: dict[str, list[str]] = {}
        for path in self._includes:
            for ending in endings([path]):
                by_ending.setdefault(ending, []).append(path)
        users: dict[str, list[str]] = {path: [] for path in self._includes}
        for path, included in self._includes.items():
            for name in included:
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
                for used in [beside] if beside in users else by_ending.get(name, ()):
                    users[used] += [path] if used != path else []
        direct = [path for path, included in self._includes.items() if names.intersection(included)]
        # One that another includes may be meant for only some settings, which that other tests.
        return sorted(
            path
            for path in ordering.closure(users, direct)
            if not users[path] and path.count("/") < 3 and not _PRIVATE.search(path)
        )
