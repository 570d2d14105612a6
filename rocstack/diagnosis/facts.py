"""What is known of a failed build besides its log: its recipe, its root, its graph and its trace.

The defaults know nothing, so that a rule which finds no facts simply does not apply.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.source_search import SourceSearch


@dataclass(frozen=True)
class Setting:
    """A CMake option, a variable or a shell step of the recipe."""

    kind: Literal["option", "variable", "step"]
    name: str
    value: str

    def __str__(self) -> str:
        called = {"option": "the CMake option ", "variable": "the variable "}
        return called.get(self.kind, "") + self.name


@dataclass(frozen=True)
class Supplier:
    """A package, component or folder that has some file, and how it stands to the failed build."""

    name: str
    is_component: bool = False
    # Empty unless it is installed.
    version: str = ""
    in_base: bool = False
    # It needs the failed component, so the reverse would be a cycle.
    is_dependent: bool = False
    # The manifest has it under build-conflicts.
    is_ruled_out: bool = False
    # An installed folder, of which `name` is the path.
    is_folder: bool = False

    def __str__(self) -> str:
        kind = "component" if self.is_component else "folder" if self.is_folder else "package"
        return f"the {kind} {self.name}"

    @property
    def with_version(self) -> str:
        return f"{self} {self.version}".rstrip()


class Installed:
    """The files in the build's root."""

    @property
    def paths(self) -> Collection[str]:
        return ()

    def real(self, path: str) -> str:
        """Where the links in the root lead."""
        return path

    def owner(self, path: str) -> Supplier | None:
        return None

    def holding(self, pattern: str, paths: Iterable[str]) -> list[str]:
        """Those of `paths` with a line that matches, in the syntax of `grep -E`."""
        return []

    def defining(self, symbol: str) -> list[str]:
        """The libraries that define a symbol, named as the linker prints it."""
        return []

    def has(self, path: str) -> bool:
        return self.real(path) in self.paths

    def added(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that a package beyond the base has, the shortest first."""
        kept = (path for path in paths if (owner := self.owner(path)) and not owner.in_base)
        return sorted(kept, key=lambda path: (len(path), path))


class Available:
    """The components of the graph and the packages of the distribution."""

    def supplier(self, clue: Clue, missed: Sequence[str] | None = None) -> Supplier | None:
        """The likeliest one, installed or not. `missed` is where the build looked, if known."""
        return None

    def described(self, name: str, is_component: bool) -> Supplier:
        return Supplier(name, is_component)


@dataclass(frozen=True)
class Facts:
    """All that a rule can look up."""

    component: str = "this component"
    prefix: str = "/usr"
    uses_cmake: bool = False
    settings: Sequence[Setting] = ()
    # Those that lie apart from the source, with no `into`.
    extra_sources: Sequence[str] = ()
    # A git source that is fetched without its submodules.
    can_fetch_submodules: bool = False
    # The paths outside /build that the build asked for, found or not. Empty without a trace.
    asked: Sequence[str] = ()
    source: SourceSearch = field(default_factory=SourceSearch)
    installed: Installed = field(default_factory=Installed)
    available: Available = field(default_factory=Available)

    def value_of(self, name: str) -> str | None:
        return next((setting.value for setting in self.settings if setting.name == name), None)

    def read_files(self) -> list[str]:
        """The installed files that the build used; without a trace, all that it could have."""
        asked = dict.fromkeys(map(self.installed.real, self.asked)) or self.installed.paths
        return self.installed.added(asked)
