"""Whether a clue or a line names something that was taken out of a root."""

import re
from collections.abc import Collection, Mapping, Sequence

from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.guesses import COMMON_WORDS, family, usual_packages, wanted_paths, words_of

_WORD = re.compile(r"[\w+/.-]*[\w+]")
_PACKAGING = re.compile(r"^(?:rocstack|python3)-|-(?:dev|perl|bin)$")
_ROLE = re.compile(r"(?:-?config)?\.cmake$|\.(?:h|hpp|pc|a|so)$")


class Removed:
    """Packages that were taken away, each with those of its files that the reference used.

    `unmade` has the names of the files that they made there, and that nothing makes without them.
    """

    def __init__(self, packages: Mapping[str, Sequence[str]], unmade: Collection[str] = ()) -> None:
        self._unmade = unmade
        self._files = {path for paths in packages.values() for path in paths}
        self._base_names = {path.rpartition("/")[2].lower() for path in self._files}
        self._packages = {each for name in packages for each in (name, family(name))}
        self._stems = {_stem(_PACKAGING.sub("", name)) for name in self._packages} | {
            _stem(_ROLE.sub("", name))
            for path in self._files
            if _ROLE.search(name := path.rpartition("/")[2].lower()) or "/bin/" in path
            # A header deep in a package may be called anything.
            if not name.endswith((".h", ".hpp")) or path.lower() == f"/usr/include/{name}"
        }

    def answers(self, clue: Clue) -> bool:
        """Whether the missing thing is one of the files, or goes by a package's name."""
        if not self._packages.isdisjoint(usual_packages(clue)):
            return True
        if clue.kind == "bitcode":
            return any(name.endswith(".bc") for name in self._base_names) or any(
                "device-libs" in name for name in self._packages
            )
        if clue.kind not in ("name", "words"):
            # Links and prefixes give one file several paths, so only the end counts.
            endings = tuple(f"/{each}" for each in _endings(clue))
            if any(path.lower().endswith(endings) for path in self._files):
                return True
        if clue.kind == "file" and "/bin/" not in clue.name:
            return False
        names = words_of(clue)
        if clue.kind == "header":  # Any project may have a config.h or a version.h.
            return any(
                _stem(_PACKAGING.sub("", name)) in map(_stem, names) for name in self._packages
            )
        return any(_stem(name) in self._stems for name in names)

    def named_in(self, line: str) -> str | None:
        """The first word of the line that is one of the files or packages."""
        for word in map(str, _WORD.findall(line)):
            name = word.rpartition("/")[2].lower()
            known = name in self._base_names or name in self._packages or _stem(name) in self._stems
            if word in self._files or (known and not COMMON_WORDS.fullmatch(name)):
                return word
        return None

    def has_file_in(self, line: str) -> bool:
        return not self._files.isdisjoint(_WORD.findall(line))

    def has_library(self) -> bool:
        """Whether one of the files is what a linker is given."""
        return any(re.fullmatch(r"lib.+\.(?:so|a)", name) for name in self._base_names)

    def has_work_in(self, line: str) -> bool:
        """Whether a path in the line is one that they made. A plain word may be anything."""
        paths = (word for word in _WORD.findall(line) if "/" in word or "." in word)
        return any(path.rpartition("/")[2] in self._unmade for path in paths)

    def is_fetched_in(self, line: str) -> bool:
        """Whether a URL, or a project that CMake populates, has the name of a package."""
        places = re.findall(r"\w+://[^/\s]+/([^\s'\"]+)|([\w+-]+)-populate\b", line)
        steps = (step for place in places for step in "".join(place).lower().split("/"))
        names = (family(re.sub(r"\.(?:git|zip|tgz|tar\.\w+)$", "", step)) for step in steps)
        return any(_stem(name) in self._stems for name in names if name)


def _stem(name: str) -> str:
    return name.replace("_", "-").removeprefix("lib")


def _endings(clue: Clue) -> list[str]:
    name = clue.name.lower()
    if clue.kind in ("header", "perl"):
        return [name]
    if clue.kind == "python":
        module = name.replace(".", "/")
        return [f"{module}.py", f"{module}/__init__.py"]
    paths = [name] if clue.kind in ("file", "program") else wanted_paths(clue, None)
    return [path.rpartition("/")[2].lower() for path in paths]
