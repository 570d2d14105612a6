"""The schedule of a rebuild: what is built when, against what, and how a cycle is entered."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol, TypeVar

from rocstack.debian.source_cycles import Link, links_of, needs_among
from rocstack.distro.archive.source_graph import SourceGraph
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.plan import Unsatisfiable
from rocstack.graph import ordering
from rocstack.model.extra_package import ExtraPackage
from rocstack.util.errors import BuildError, RocstackError

T = TypeVar("T")
CycleBreak = Literal["auto", "profile", "archive"]


@dataclass(frozen=True)
class Upload:
    """What one build has made. `against` are the offered packages that its root held."""

    version: str
    packages: Sequence[ExtraPackage]
    files: Sequence[Path]
    log: Path
    against: Sequence[str]
    ran: bool


@dataclass(frozen=True)
class Stage:
    """A first build that enters a cycle. `older` are the sources whose old binaries it may take."""

    source: str
    mode: BuildMode
    older: tuple[str, ...]


@dataclass(frozen=True)
class Outcome:
    """How one source fared. `reason` says why it was skipped."""

    status: Literal["built", "cached", "failed", "skipped"]
    upload: Upload | None = None
    failure: RocstackError | None = None
    reason: str = ""
    stage: Stage | None = None


@dataclass(frozen=True)
class _Postponed:
    """A build that was not started: apt found no root, or one with old binaries of `needs`."""

    error: Unsatisfiable | None = None
    needs: Collection[str] = ()


class Builds(Protocol):
    """What runs a chain's builds. `offered` packages take the place of the archive's."""

    def from_archive(self, name: str, mode: BuildMode, offered: Sequence[ExtraPackage]) -> set[str]:
        """The archive's packages that the build would install. It may raise `Unsatisfiable`."""

    def build(self, name: str, mode: BuildMode, offered: Sequence[ExtraPackage]) -> Upload: ...

    def side_by_side(
        self, names: Collection[str], work: Callable[[str], T]
    ) -> Mapping[str, T | RocstackError | None]: ...


class Chain:
    """One run over all sources of `graph`, wave by wave.

    A wave is offered `given` and all that earlier waves have built, so that a second run asks for
    the same builds. Where one of `optional` fails, the others go on with the archive's binaries.
    """

    def __init__(
        self,
        graph: SourceGraph,
        builds: Builds,
        cycles: CycleBreak = "auto",
        given: Sequence[ExtraPackage] = (),
        optional: Collection[str] = (),
    ) -> None:
        self._graph, self._builds, self._cycles = graph, builds, cycles
        self._given, self._optional = given, optional
        self._needs = {n: set(needs) for n, needs in needs_among(graph, graph.sources).items()}
        self._outcomes: dict[str, Outcome] = {}
        self._uploads: dict[str, Upload] = {}
        self._stages: dict[str, Stage] = {}
        # What they lack may yet come from a build, as a Provides that only the .deb shows.
        self._stuck: dict[str, Unsatisfiable] = {}

    def run(self) -> dict[str, Outcome]:
        """Each source's outcome, in the order in which they were settled."""
        while waits := self._waits():
            ready = [name for name in waits if not waits[name] and name not in self._stuck]
            if ready:
                self._build([name for name in ready if name not in self._stages] or ready)
            elif not self._enter_a_cycle(waits):
                for name, error in list(self._stuck.items()):
                    self._settle(name, Outcome("failed", failure=error))
            self._skip_dependents()
        return self._outcomes

    def _waits(self) -> dict[str, list[str]]:
        """For each source still to build, those that must come first."""
        pending = sorted(self._needs.keys() - self._outcomes.keys())
        edges = ordering.restrict({name: sorted(self._needs[name]) for name in pending}, pending)
        cycle_of = {name: cycle[0] for cycle in ordering.order(edges).cycles for name in cycle}

        def is_served(name: str, need: str) -> bool:
            # A first stage is good enough for its own cycle alone.
            return need in self._stages and cycle_of.get(name, name) == cycle_of.get(need, need)

        return {
            name: [need for need in needs if need != name and not is_served(name, need)]
            for name, needs in edges.items()
        }

    def _offered(self) -> list[ExtraPackage]:
        return [*self._given, *(p for upload in self._uploads.values() for p in upload.packages)]

    def _build(self, names: Sequence[str]) -> None:
        graph, offered = self._graph, self._offered()

        def work(name: str) -> Upload | _Postponed:
            try:
                taken = self._builds.from_archive(name, graph.mode, offered)
            except Unsatisfiable as error:
                return _Postponed(error=error)
            # apt may choose otherwise than the graph has foreseen.
            unforeseen = set(graph.sources_among(taken)) - self._needs[name] - {name}
            if unforeseen:
                return _Postponed(needs=unforeseen)
            return self._builds.build(name, graph.mode, offered)

        results = self._builds.side_by_side(names, work)
        for name, result in results.items():
            if isinstance(result, Upload):
                ran = result.ran or (name in self._uploads and self._uploads[name].ran)
                self._uploads[name] = result
                self._settle(name, Outcome("built" if ran else "cached", result))
            elif isinstance(result, RocstackError):
                self._settle(name, Outcome("failed", failure=result))
            elif result and result.error:
                self._stuck[name] = result.error
            elif result:
                self._needs[name].update(result.needs)
        if any(isinstance(result, Upload) for result in results.values()):
            self._stuck.clear()

    def _settle(self, name: str, outcome: Outcome) -> None:
        self._outcomes[name] = replace(outcome, stage=self._stages.get(name))
        self._stuck.pop(name, None)
        if not outcome.upload:
            self._uploads.pop(name, None)

    def _skip_dependents(self) -> None:
        while True:
            lost = {n for n, outcome in self._outcomes.items() if not outcome.upload}
            lost.difference_update(self._optional)
            pending = sorted(self._needs.keys() - self._outcomes.keys())
            skipped = {name: sorted(self._needs[name] & lost) for name in pending}
            if not any(skipped.values()):
                return
            for name, needs in skipped.items():
                if needs:
                    reason = f"it needs {', '.join(needs)}, which did not build"
                    self._settle(name, Outcome("skipped", reason=reason))

    def _enter_a_cycle(self, waits: Mapping[str, list[str]]) -> bool:
        """Build a first stage, or give up on a cycle. False if there is no cycle to enter."""
        for members in ordering.order(waits).cycles:
            if all(need in members for name in members for need in waits[name]):
                links = links_of(self._graph, members)
                if not self._build_a_stage(self._possible_stages(members, waits, links)):
                    error = self._no_way_in(members, links)
                    for name in members:
                        self._settle(name, Outcome("failed", failure=error))
                return True
        for name in (n for n in self._stuck if n in self._needs[n] and n not in self._stages):
            stages = self._possible_stages([name], {name: []}, links_of(self._graph, [name]))
            if self._build_a_stage(stages):
                return True
        return False

    def _possible_stages(
        self, members: list[str], waits: Mapping[str, list[str]], links: list[Link]
    ) -> list[Stage]:
        """The best first: that which needs no old binary, and for which most others wait."""
        plain, found = self._graph.mode, []
        for name in (name for name in members if name not in self._stages):
            lacking = {*waits[name], *self._needs[name] & {name}}
            own = [link for link in links if link.source == name and link.need in lacking]
            ways = [way for link in own for _, way in link.entries]
            reduced = replace(
                plain,
                profiles=plain.profiles.union(*(w.names for w in ways if w.kind == "profile")),
                arch_only=plain.arch_only or any(way.kind == "arch-only" for way in ways),
            )
            older = lacking - {link.need for link in own if not link.needs_edit}
            if self._cycles != "profile":
                found.append(Stage(name, plain, tuple(sorted(lacking))))
            is_allowed = self._cycles == "auto" or (self._cycles == "profile" and not older)
            if reduced != plain and is_allowed:
                found.append(Stage(name, reduced, tuple(sorted(older))))

        def rank(stage: Stage) -> tuple[bool, bool, int]:
            waiting = sum(stage.source in waits[name] for name in members)
            return bool(stage.older), stage.mode != plain, -waiting

        return sorted(found, key=rank)

    def _build_a_stage(self, stages: list[Stage]) -> bool:
        """Of the first whose root can be had. If that build fails, so does its source."""
        offered = self._offered()
        for stage in stages:
            name = stage.source
            try:
                self._builds.from_archive(name, stage.mode, offered)
                self._stages[name] = stage
                self._uploads[name] = self._builds.build(name, stage.mode, offered)
                self._stuck.clear()
            except Unsatisfiable:
                continue
            except RocstackError as error:
                self._settle(name, Outcome("failed", failure=error))
            return True
        return False

    def _no_way_in(self, members: list[str], links: list[Link]) -> BuildError:
        lacking = {
            "auto": "neither a build profile nor the archive's binaries let one go first",
            "profile": "no build profile lets one go first",
            "archive": "the archive's binaries let none go first",
        }
        return BuildError(
            f"{', '.join(members)} need each other, and {lacking[self._cycles]}",
            kind="cycle",
            hint="mark one of these entries with a profile, such as <!stage1>, "
            "or give older binaries with --extra-package",
            evidence=[f"{link.source} -> {link.need}  {link.entries[0][0]}" for link in links[:12]],
        )
