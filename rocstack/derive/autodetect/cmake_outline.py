"""The commands that a CMake project may run with given options, read from its files."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.derive.autodetect.cmake_syntax import (
    Call,
    Truth,
    calls_in,
    conjunction,
    expanded,
    negation,
    references,
    truth_of,
)
from rocstack.model.recipe import SOURCE_DIR

_MOST_BYTES = 1 << 20
_MOST_FILES = 2000
_DEEPEST = 40
_PLATFORM = {"UNIX": "1", "CMAKE_SYSTEM_NAME": "Linux", "WIN32": "", "MSVC": "", "APPLE": ""}
_BODIES = ("foreach", "while", "function", "macro")


@dataclass(frozen=True)
class Command:
    """A call that the options do not rule out. `file` is its path in the build's root.

    `guards` are the words of the conditions that lead to it, the innermost first.
    """

    call: Call
    file: str
    is_certain: bool
    guards: tuple[str, ...]


@dataclass(frozen=True)
class Outline:
    """`switches` are the project's on/off options, with their values."""

    commands: Sequence[Command]
    switches: Mapping[str, str]

    def named(self, *names: str) -> list[Command]:
        return [command for command in self.commands if command.call.name in names]


class CMakeProject:
    """The project in the folder `source_dir` of `tree`. Nothing outside `tree` is read."""

    def __init__(self, tree: Path, source_dir: str) -> None:
        self.top = posixpath.normpath(f"{SOURCE_DIR}/{source_dir}")
        self._tree = tree.resolve()
        self._files: dict[str, list[Call] | None] = {}

    def outline(self, options: Mapping[str, str]) -> Outline:
        walk = _Walk(self, options)
        walk.folder(self.top)
        return Outline(walk.commands, walk.switches)

    def calls(self, file: str) -> list[Call] | None:
        """None where the source has no such file."""
        if file not in self._files:
            self._files[file] = None
            relative = posixpath.relpath(file, SOURCE_DIR).replace("\0", "")
            path = Path(os.path.realpath(self._tree / relative))
            if path.is_relative_to(self._tree) and os.path.isfile(path):
                with path.open(errors="replace") as stream:
                    self._files[file] = list(calls_in(stream.read(_MOST_BYTES)))
        return self._files[file]


@dataclass
class _Block:
    """An open `if`, loop or function: whether its present branch runs, and no earlier one has."""

    runs: Truth
    is_open: Truth = None
    words: tuple[str, ...] = ()


class _Walk:
    """One pass through a project, which follows every branch that may be taken."""

    def __init__(self, project: CMakeProject, options: Mapping[str, str]) -> None:
        self.commands: list[Command] = []
        self.switches: dict[str, str] = {}
        self._project = project
        self._values: dict[str, str | None] = {**_PLATFORM, "CMAKE_SOURCE_DIR": project.top}
        self._values |= {name.partition(":")[0]: value for name, value in options.items()}
        self._blocks: list[_Block] = []
        self._module_path: list[str] = []
        self._reading: list[str] = []
        self._files_left = _MOST_FILES

    def folder(self, path: str) -> None:
        outer = {n: self._values.get(n) for n in ("CMAKE_CURRENT_SOURCE_DIR", "PROJECT_SOURCE_DIR")}
        self._values["CMAKE_CURRENT_SOURCE_DIR"] = path
        self._file(f"{path}/CMakeLists.txt")
        self._values |= outer

    def _file(self, file: str) -> None:
        if file in self._reading or len(self._reading) > _DEEPEST or not self._files_left:
            return
        self._files_left -= 1
        self._reading.append(file)
        outer = len(self._blocks)
        for call in self._project.calls(file) or ():
            self._values["CMAKE_CURRENT_LIST_DIR"] = posixpath.dirname(file)
            self._branch(call, may_close=len(self._blocks) > outer)
            runs = conjunction([block.runs for block in self._blocks])
            if runs is not False:
                guards = tuple(word for block in reversed(self._blocks) for word in block.words)
                self.commands.append(Command(call, file, bool(runs), guards))
                if call.arguments:
                    self._run(call, is_certain=bool(runs))
        del self._blocks[outer:]
        self._reading.pop()

    def _branch(self, call: Call, *, may_close: bool) -> None:
        if call.name in _BODIES:
            self._blocks.append(_Block(None))
        elif call.name == "if":
            self._blocks.append(_Block(True, True))
        elif may_close and call.name in ("endif", *(f"end{body}" for body in _BODIES)):
            self._blocks.pop()
        if call.name == "if" or (may_close and call.name in ("elseif", "else")):
            block = self._blocks[-1]
            holds = call.name == "else" or truth_of(call.arguments, self._values)
            block.runs = conjunction([block.is_open, holds])
            block.is_open = conjunction([block.is_open, negation(holds)])
            block.words = (*call.arguments, *references(call.text), *block.words)

    def _run(self, call: Call, *, is_certain: bool) -> None:
        name, *rest = call.arguments
        if call.name == "add_subdirectory" and (path := self._path(name)):
            self.folder(path)
        elif call.name == "include":
            places = [self._path(name), *(f"{dir}/{name}.cmake" for dir in self._module_path)]
            if file := next((p for p in places if p and self._project.calls(p) is not None), None):
                self._file(file)
        elif call.name == "project":
            here = self._values["CMAKE_CURRENT_SOURCE_DIR"]
            self._values |= {"PROJECT_SOURCE_DIR": here, f"{name}_SOURCE_DIR": here}
        elif call.name in ("set", "list") and "CMAKE_MODULE_PATH" in call.arguments[:2]:
            self._module_path += filter(None, map(self._path, ";".join(rest).split(";")))
        elif call.name in ("option", "cmake_dependent_option"):
            self._declare(name, rest[1] if len(rest) > 1 else "OFF", is_switch=True)
        elif call.name == "set" and "CACHE" in rest and "FORCE" not in rest:
            self._declare(name, ";".join(rest[: rest.index("CACHE")]), is_switch="BOOL" in rest)
        elif call.name == "set":
            value = expanded(rest[0], self._values) if len(rest) == 1 else None
            self._values[name] = value if is_certain or value == self._values.get(name) else None
        elif call.name in ("string", "list", "unset"):
            self._values |= dict.fromkeys(self._values.keys() & {*call.arguments})

    def _declare(self, name: str, default: str, *, is_switch: bool) -> None:
        value = self._values.setdefault(name, expanded(default, self._values))
        if is_switch:
            self.switches.setdefault(name, "ON" if value is None else value)

    def _path(self, text: str) -> str | None:
        here, path = self._values["CMAKE_CURRENT_SOURCE_DIR"], expanded(text, self._values)
        return posixpath.normpath(posixpath.join(here, path)) if here and path else None
