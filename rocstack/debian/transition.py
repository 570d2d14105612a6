"""A library transition: the sources whose binaries depend on the library, and how far each is."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from rocstack.debian.source_cycles import needs_among, stopped_among
from rocstack.distro.archive.packages_index import BinaryStanza
from rocstack.distro.archive.source_graph import SourceGraph
from rocstack.distro.archive.sources_index import source_graph
from rocstack.graph import ordering
from rocstack.model.relations import checked_word
from rocstack.util.errors import InputError, did_you_mean

# What changes with the soname: libfoo1, libfoo1t64, libfoo2 and libfoo-2.1 are one library.
_SONAME = re.compile(r"-?\d[\d.]*(?:t64|v5|[a-z]$)?")


@dataclass(frozen=True)
class Dependent:
    """A source in a transition. `binaries` are those that depend on the library, old or new."""

    version: str
    status: Literal["done", "to-do", "blocked"]
    binaries: list[str]
    reason: str = ""
    # A binNMU builds no Architecture: all package.
    needs_upload: bool = False


@dataclass(frozen=True)
class Transition:
    """From the package `old` to `new`, if that is known. `source` builds the library."""

    old: str
    new: str | None
    source: str | None
    levels: list[list[str]]
    dependents: Mapping[str, Dependent]

    def ben_file(self) -> str:
        """For the release team's transition tracker."""
        if not self.new:
            raise InputError(
                f"a ben file names the new library too, and the index has none after {self.old}",
                kind="usage",
                hint=f"write --binnmu {self.old}=NEW",
            )
        old, new = (f'.depends ~ "{name}"' for name in (self.old, self.new))
        title = f'title = "{self.source or self.new}";\n'
        return f"{title}is_affected = {old} | {new};\nis_good = {new};\nis_bad = {old};\n"

    def nmu_lines(self, suite: str) -> str:
        """wanna-build's commands. With ANY, Multi-Arch: same packages stay co-installable."""
        message = f"Rebuild against {self.new or self.old}"
        lines = []
        for number, level in enumerate(self.levels, 1):
            due = {n: each for n in level if (each := self.dependents[n]).status == "to-do"}
            commands = [
                f'nmu {name}_{each.version} . ANY . {suite} . -m "{message}"\n'
                for name, each in due.items()
                if not each.needs_upload
            ]
            lines += [f"# level {number}\n", *commands] if commands else []
        return "".join(lines)


def plan_transition(graph: SourceGraph, library: str, within: Collection[str] = ()) -> Transition:
    """`library` is OLD or OLD=NEW. With `within`, no other source is listed."""
    if not graph.binaries.packages:
        hint = "add --packages FILE, or use --suite NAME"
        raise InputError("--binnmu needs a Packages index", kind="usage", hint=hint)
    old, *given = (checked_word("--binnmu", n, "libfoo1") for n in library.lower().split("=", 1))
    new = given[0] if given else _successor(graph, old)
    owners = (*graph.sources_of(new or old), *graph.sources_of(old))
    users: dict[str, list[BinaryStanza]] = {}
    for package in graph.binaries.packages.values():
        if package.depends_on(old) or (new and package.depends_on(new)):
            users.setdefault(package.source, []).append(package)
    is_known = any(package.depends_on(old) for each in users.values() for package in each)
    if not (
        is_known or graph.sources_of(old) or graph.binaries.is_provided(old) or (given and owners)
    ):
        hint = did_you_mean(old, graph.binaries.packages)
        raise InputError(f"the index has no binary package '{old}'", kind="unknown-name", hint=hint)
    names = [
        name for name in sorted(users) if name not in owners and (name in within or not within)
    ]
    dependents = {name: _dependent(graph, name, users[name], old) for name in names}
    # A binNMU installs no Build-Depends-Indep.
    arch_only = replace(graph.mode, arch_only=True)
    graph = source_graph(graph.sources.values(), arch_only, graph.binaries)
    known = [name for name in names if name in graph.sources]
    needs = {name: list[str]() for name in names} | needs_among(graph, known)
    due = [name for name in known if dependents[name].status == "to-do"]
    for name, reason in _reasons(graph, due, owners, needs):
        dependents[name] = replace(dependents[name], status="blocked", reason=reason)
    levels = ordering.order(needs).waves
    in_order = {name: dependents[name] for level in levels for name in level}
    return Transition(old, new, owners[0] if owners else None, levels, in_order)


def _reasons(
    graph: SourceGraph, due: list[str], owners: Collection[str], needs: ordering.Edges
) -> Iterator[tuple[str, str]]:
    unbuildable, blocked = stopped_among(graph, due, ordering.restrict(needs, due), {*due, *owners})
    yield from ((name, str(obstacles[0])) for name, obstacles in unbuildable.items())
    yield from ((name, f"it waits for {', '.join(others)}") for name, others in blocked.items())


def _dependent(graph: SourceGraph, name: str, packages: list[BinaryStanza], old: str) -> Dependent:
    source, binaries = graph.sources.get(name), sorted(package.name for package in packages)
    version = source.version if source else packages[0].source_version
    if not (behind := [package for package in packages if package.depends_on(old)]):
        return Dependent(version, "done", binaries)
    if not source:
        return Dependent(version, "blocked", binaries, "the index has no source to build here")
    if not (current := [package for package in behind if package.name in source.binaries]):
        built = (graph.binaries.packages.get(binary) for binary in source.binaries)
        if any(package and package.source_version == version for package in built):
            return Dependent(version, "done", binaries, f"it no longer builds {behind[0].name}")
    if for_all := [package.name for package in current if package.architecture == "all"]:
        reason = f"it needs a source upload, since {for_all[0]} is Architecture: all"
        return Dependent(version, "to-do", binaries, reason, needs_upload=True)
    return Dependent(version, "to-do", binaries)


def _successor(graph: SourceGraph, old: str) -> str | None:
    """The package of the same library that its source now builds in its place."""
    stem, owners = _SONAME.sub("", old), graph.sources_of(old) or graph.sources
    kin = [
        binary
        for name in owners
        for binary in graph.sources[name].binaries
        if binary[:4] == old[:4] and _SONAME.sub("", binary) == stem
    ]
    return kin[0] if len(kin) == 1 and kin != [old] else None
