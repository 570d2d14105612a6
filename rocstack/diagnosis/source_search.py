"""Looking up files and lines in the source of a failed build."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_BUILD_FILE = re.compile(
    r"(?:^|/)(?:CMakeLists\.txt|[Mm]akefile[^/]*|meson\.build|configure\.ac|debian/rules)$"
    r"|^debian/(?:[^/]+\.)?(?:install|docs|manpages|links)$"
    r"|\.(?:cmake|cmake\.in|mk|ninja|sh|py|pl)$|(?:^|/)(?:bin|scripts?)/[^./]+$"
)
_CODE_FILE = re.compile(r"\.(?:c|cc|cpp|cxx|cu|hip|cl|h|hh|hpp|hxx|cuh|inc)(?:\.in)?$")
_CMAKE_BRANCH = re.compile(r"\s*(if|elseif|else|endif)\s*\((.*)", re.IGNORECASE)
_OTHER_BRANCH = re.compile(r"\s*#?\s*(if|elif|else|endif)(?:n?def|n?eq)?\b(.*)")
# A search in the largest sources, such as LLVM's, gives up rather than keep the user waiting.
_MOST_FILES = 200_000
_LARGEST_FILE = 1 << 20
_MOST_BYTES_A_SEARCH = 200 << 20


@dataclass(frozen=True)
class SourceLine:
    """A line of the source. `guards` are the conditions around it, the innermost first."""

    file: str
    number: int
    text: str
    guards: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


class SourceSearch:
    """The files of a source tree, before any patch. With no tree there are none.

    `check` is called now and then, and may end a search by raising.
    """

    def __init__(self, tree: Path | None = None, check: Callable[[], None] = lambda: None) -> None:
        self._tree = tree
        self._check = check
        self._kinds: dict[re.Pattern[str], list[str]] = {}

    @cached_property
    def files(self) -> list[str]:
        """Relative paths, the shallowest first. Links are left out: they may lead anywhere."""
        found: list[str] = []
        folders = [""] if self._tree else []
        for folder in folders:
            if len(found) > _MOST_FILES:
                break
            with os.scandir(f"{self._tree}/{folder}") as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                    elif entry.is_file(follow_symlinks=False):
                        found.append(folder + entry.name)
        return found

    def ending_in(self, path: str) -> list[str]:
        return [file for file in self.files if f"/{file}".endswith(f"/{path}")]

    def named_by(self, path: str) -> str | None:
        """The file that a log means by `path`, which is relative to some folder of the source."""
        relative = re.sub(r"^/build/src/|^(?:\.\.?/)+", "", os.path.normpath(path))
        return next(iter(self.ending_in(relative)), None)

    def text(self, file: str) -> str:
        """Of one of `files`."""
        assert self._tree
        with (self._tree / file).open("rb") as stream:
            return stream.read(_LARGEST_FILE).decode(errors="replace")

    def line(self, file: str, number: int) -> SourceLine | None:
        return next((line for line in _lines(file, self.text(file)) if line.number == number), None)

    def in_build_files(self, pattern: str) -> Iterator[SourceLine]:
        """The lines of CMake files, makefiles and scripts that match, other than comments."""
        found = self._search(_BUILD_FILE, pattern)
        return (line for line in found if not line.text.startswith("#"))

    def in_code(self, pattern: str) -> Iterator[SourceLine]:
        return self._search(_CODE_FILE, pattern)

    def _search(self, files: re.Pattern[str], pattern: str) -> Iterator[SourceLine]:
        wanted, left = re.compile(pattern, re.MULTILINE), _MOST_BYTES_A_SEARCH
        if files not in self._kinds:
            self._kinds[files] = list(filter(files.search, self.files))
        for file in self._kinds[files]:
            self._check()
            text = self.text(file)
            if (left := left - len(text)) < 0:
                return
            if numbers := {text.count("\n", 0, m.start()) + 1 for m in wanted.finditer(text)}:
                yield from (line for line in _lines(file, text) if line.number in numbers)


def _lines(file: str, text: str) -> Iterator[SourceLine]:
    """An `else` branch has its own word, and not the condition that it denies."""
    branch = _CMAKE_BRANCH if re.search(r"CMakeLists|\.cmake", file) else _OTHER_BRANCH
    guards: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not file.endswith((".py", ".sh", ".pl")) and (found := branch.match(line)):
            word = found[1].lower()
            guards = guards if word == "if" else guards[1:]
            guards = guards if word == "endif" else [found[2].strip(" \r)") or word, *guards]
        yield SourceLine(file, number, line.strip(), tuple(guards))
