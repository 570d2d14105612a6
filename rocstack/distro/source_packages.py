"""A distribution's source packages, and which of them each one needs for its build."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from rocstack.model.relations import (
    PACKAGE_NAME,
    Alternative,
    Relation,
    architecture_matcher,
    parse_relations,
)
from rocstack.util.errors import InputError, Location, did_you_mean

INDEP_FIELD = "Build-Depends-Indep"
# Most entries are one name, at most with a version and one profile, and need no full parse.
_SIMPLE_ENTRY = re.compile(
    rf"\s*({PACKAGE_NAME})(?::[a-z0-9-]+)?\s*(?:\([^()]*\)\s*)?(?:<!([a-z0-9.+-]+)>\s*)?"
)


class SourcePackage(NamedTuple):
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

    @cached_property
    def is_architecture(self) -> Callable[[str], bool]:
        return architecture_matcher(self.architecture)

    def builds(self, pattern: str) -> bool:
        return not self.arch_only if pattern == "all" else self.is_architecture(pattern)


@dataclass(frozen=True)
class BuildDependency:
    """One entry of a source's build dependencies. A build takes its first alternative."""

    field: str
    relation: Relation
    binary: str


class SourceGraph:
    """Source packages, and which of them each needs.

    `producers` names the source that builds each binary package.
    """

    def __init__(
        self, sources: Mapping[str, SourcePackage], producers: Mapping[str, str], mode: BuildMode
    ) -> None:
        self.sources = sources
        self.producers = producers
        self.mode = mode
        # Half a million entries are spelled in few enough ways to read each way once.
        self._source_of: dict[str, str | None] = {}

    def canonical(self, name: str) -> str:
        """A source's name, also when given as one of its binary packages."""
        found = name.lower() if name.lower() in self.sources else self.producers.get(name.lower())
        if found is None:
            raise InputError(
                f"the index has no source package '{name}' for {self.mode.architecture}",
                kind="unknown-name",
                hint=did_you_mean(name, self.sources),
            )
        return found

    def needs(self, name: str) -> list[str]:
        """The sources of a source's build dependencies."""
        source = self.sources[name]
        texts = ",".join(self._fields(source).values()).split(",")
        for text in filterfalse(self._source_of.__contains__, texts):
            self._source_of[text] = self.producers.get(self._binary(text, source))
        return sorted(set(filter(None, map(self._source_of.__getitem__, texts))))

    def edges(self, names: Collection[str]) -> dict[str, list[str]]:
        """`names` and all that they need, each with its `needs`."""
        found: dict[str, list[str]] = {}
        while names:
            reached = {name: self.needs(name) for name in names}
            found |= reached
            names = set().union(*reached.values()).difference(found)
        return found

    def entries(self, name: str, need: str) -> list[BuildDependency]:
        """The entries that make one of the `edges`."""
        source = self.sources[name]
        return [
            BuildDependency(field, _parse(text, source), self._binary(text, source))
            for field, line in self._fields(source).items()
            for text in line.split(",")
            if self._source_of[text] == need
        ]

    def _fields(self, source: SourcePackage) -> dict[str, str]:
        if self.mode.arch_only:
            return {field: line for field, line in source.relations.items() if field != INDEP_FIELD}
        return source.relations

    def _binary(self, text: str, source: SourcePackage) -> str:
        """The binary package that an entry asks for in this mode, or an empty text."""
        if simple := _SIMPLE_ENTRY.fullmatch(text):
            return "" if simple[2] in self.mode.profiles else simple[1]
        if not text.strip():
            return ""
        left = _parse(text, source).reduced(self.mode.is_architecture, self.mode.profiles)
        return left.name if left else ""


def _parse(text: str, source: SourcePackage) -> Relation:
    try:
        return parse_relations(text)[0]
    except InputError as error:
        error.message = f"{source.name}: {error.message}"
        error.location = Location(source.file, source.line)
        raise
