"""A distribution's source packages, and the kinds of build that there are of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rocstack.distro.archive.stanzas import version_of
from rocstack.model.relations import Alternative, architecture_matcher
from rocstack.util.errors import Location

if TYPE_CHECKING:
    from debian.debian_support import Version

INDEP_FIELD = "Build-Depends-Indep"


class SourceStanza(NamedTuple):
    """One stanza of a Sources index. Its long fields stay text until somebody asks."""

    name: str
    version: str
    architectures: str
    binaries: list[str]
    package_list: str
    # Build-Depends, Build-Depends-Arch and Build-Depends-Indep, where present.
    relations: dict[str, str]
    file: str
    line: int
    # Maintainer and Uploaders, with each byte as one character.
    people: str = ""

    def parsed(self, version: str) -> "Version":
        return version_of(self.name, version, Location(self.file, self.line))

    def restrictions(self, binary: str) -> Alternative:
        """The architectures and profiles for which Package-List says that `binary` is built."""
        row = self.package_list.partition(f"\n {binary} ")[2].partition("\n")[0]
        keys = dict(word.split("=", 1) for word in row.split() if "=" in word)
        formula = keys.get("profile", "")
        return Alternative(
            binary,
            architectures=tuple(keys.get("arch", self.architectures).replace(",", " ").split()),
            profiles=tuple(tuple(terms.split(",")) for terms in formula.split("+") if terms),
        )


@dataclass(frozen=True)
class BuildMode:
    """A native build: with `arch_only`, of no Architecture: all package."""

    architecture: str = "amd64"
    profiles: frozenset[str] = frozenset()
    arch_only: bool = False
    # Whether any alternative of a build dependency will do, and not only the first.
    alternatives: bool = False

    @cached_property
    def is_architecture(self) -> Callable[[str], bool]:
        return architecture_matcher(self.architecture)

    def builds(self, pattern: str) -> bool:
        return not self.arch_only if pattern == "all" else self.is_architecture(pattern)
