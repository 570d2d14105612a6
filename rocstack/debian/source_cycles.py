"""The order of source packages, what makes each cycle, and the cheapest way to break it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, islice

from rocstack.distro.archive.obstacles import Obstacle, Obstacles
from rocstack.distro.archive.source_graph import BuildDependency, SourceGraph
from rocstack.distro.archive.source_packages import INDEP_FIELD, BuildMode
from rocstack.graph import ordering
from rocstack.graph.cuts import cheapest_cut, equally_cheap, without
from rocstack.graph.paths import shortest_loop
from rocstack.model.relations import Relation

# Of a larger cycle, a list of every edge helps nobody; its shortest loops are shown instead.
LARGEST_EXPLAINED = 100
# Beyond this, working out what each build installs takes seconds, and the archive's order serves.
_MOST_APART = 3000


@dataclass(frozen=True)
class Way:
    """How a build does without an entry: `profile`, `arch-only`, `alternative` or `edit`."""

    kind: str
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Link:
    """An edge of a cycle: each entry that makes it, with the way to do without that entry."""

    source: str
    need: str
    entries: list[tuple[BuildDependency, Way]]

    @property
    def needs_edit(self) -> bool:
        return any(way.kind == "edit" for _, way in self.entries)


@dataclass(frozen=True)
class Cycle:
    """Source packages that need each other.

    With `cut` out of `links`, `order` builds the members. `proven`: no cut is cheaper.
    """

    members: list[str]
    links: list[Link]
    cut: list[Link]
    proven: bool
    order: list[str]
    # Where one edge is cut, each of these would do as well.
    ties: list[Link]


@dataclass(frozen=True)
class Tangle:
    """A cycle too large to explain, with the loops of one source or two that Build-Depends name."""

    members: list[str]
    loops: list[Cycle]


@dataclass(frozen=True)
class SourceOrder:
    """The order of source packages, with the cycles among them."""

    ordering: ordering.Ordering
    cycles: list[Cycle]
    tangles: list[Tangle]
    # For each named source that is in no cycle above, its shortest loop through unnamed ones.
    outer_loops: list[list[str]]
    # Where only named sources are ordered: for each, those of them whose binaries it installs.
    needs: Mapping[str, list[str]]
    unbuildable: Mapping[str, list[Obstacle]]
    # The others that cannot be built, each with those that it waits for in vain.
    blocked: Mapping[str, list[str]]


def order_sources(graph: SourceGraph, names: Sequence[str], *, with_needs: bool) -> SourceOrder:
    """Order `names`, with or without all that they need; with no names, the whole index."""
    everything = graph.edges(names or graph.sources)
    is_selection = bool(names) and not with_needs
    needs = needs_among(graph, names) if is_selection else {}
    edges = _among(graph, everything, needs) if is_selection else everything
    result = ordering.order(edges, graph.sources)
    explainer = _Explainer(graph, edges, result)
    small = [members for members in result.cycles if len(members) <= LARGEST_EXPLAINED]
    large = [members for members in result.cycles if len(members) > LARGEST_EXPLAINED]
    on_no_cycle = needs.keys() - {name for members in result.cycles for name in members}
    waits = needs or (needs_among(graph, result.order) if len(result.order) <= _MOST_APART else {})
    return SourceOrder(
        result,
        [explainer.cycle(members) for members in small],
        [explainer.tangle(members) for members in large],
        list(islice(_outer_loops(graph, everything, on_no_cycle), LARGEST_EXPLAINED)),
        needs,
        *stopped_among(graph, result.order, waits, relinks=is_selection),
    )


def stopped_among(
    graph: SourceGraph,
    names: Collection[str],
    needs: ordering.Edges,
    others: Collection[str] = (),
    *,
    relinks: bool = True,
) -> tuple[dict[str, list[Obstacle]], dict[str, list[str]]]:
    """Those of `names` that cannot be built, and those that wait for them by `needs`.

    The `others` are rebuilt too.
    """
    if not graph.binaries.packages:
        return {}, {}
    found = Obstacles(graph, names, {*names, *others}, relinks=relinks)
    blocked = found.blocked()
    users = {name: list[str]() for name in names} | ordering.reverse(needs)
    stopped = ordering.closure(users, [*found.unbuildable, *blocked])
    for name in sorted(stopped.keys() - found.unbuildable.keys() - blocked.keys()):
        blocked[name] = [need for need in needs[name] if need in stopped and need != name]
    return found.unbuildable, blocked


def needs_among(graph: SourceGraph, names: Collection[str]) -> dict[str, list[str]]:
    """For each of `names`, those of them whose binaries its build installs."""
    wanted = set[str]().union(*map(graph.binaries_of, chosen := set(names)))
    return {
        name: [n for n in graph.sources_among(graph.installed(name) & wanted) if n in chosen]
        for name in names
    }


def in_build_order(graph: SourceGraph, names: Collection[str]) -> list[str]:
    """`names` alone, with no cycle explained."""
    edges: ordering.Edges = graph.edges(names)
    if len(names) <= _MOST_APART:
        edges = _among(graph, edges, needs_among(graph, names))
    return ordering.order(edges, set(names)).order


def links_of(graph: SourceGraph, members: Collection[str]) -> list[Link]:
    """The edges between sources that need each other."""
    edges = needs_among(graph, members)
    return _Explainer(graph, edges, ordering.order(edges)).links(edges)


def _among(
    graph: SourceGraph, everything: ordering.Edges, needs: Mapping[str, list[str]]
) -> Mapping[str, list[str]]:
    """A source waits for what is in its root. With no Packages index, any need may lead there."""
    if graph.binaries.packages:
        return needs
    direct = {name: [*everything[name], *needs[name]] for name in needs}
    return ordering.among({**everything, **direct}, needs)


def _outer_loops(
    graph: SourceGraph, everything: ordering.Edges, names: set[str]
) -> Iterator[list[str]]:
    told: set[str] = set()
    for members in ordering.order(everything).cycles if names else ():
        inner = ordering.restrict(everything, members)
        for name in members:
            if name in names and name not in told and (steps := shortest_loop(inner, name)):
                told.update(steps)
                yield [step for step in steps if step in graph.sources]


class _Explainer:
    """The search for what makes a cycle, and for the way to break it."""

    def __init__(
        self, graph: SourceGraph, edges: ordering.Edges, result: ordering.Ordering
    ) -> None:
        self.graph = graph
        self.edges = edges
        self._wave = {name: number for number, wave in enumerate(result.waves) for name in wave}
        self._cycle = {name: members[0] for members in result.cycles for name in members}

    def tangle(self, members: list[str]) -> Tangle:
        graph = self.graph
        source_of = cache(graph.sources_of)
        edges = {name: set[str]().union(*map(source_of, graph.named(name))) for name in members}
        pairs = [[a, b] for a in members for b in edges[a] if a < b and a in edges.get(b, ())]
        singles = [[name] for name in members if name in edges[name]]
        loops = [self.cycle(loop, own_edges=len(loop) == 1) for loop in sorted(pairs + singles)]
        return Tangle(members, loops)

    def links(self, edges: ordering.Edges) -> list[Link]:
        graph = self.graph
        wanted: dict[str, set[str]] = {name: set() for name in edges}
        for name, needs in edges.items():
            for need in needs:
                wanted[need] |= graph.installed(name) & graph.binaries_of(need)
        return [
            Link(name, need, [(entry, self._way(name, entry, wanted[name])) for entry in entries])
            for name, needs in edges.items()
            for need in needs
            for entries in [graph.entries(name, graph.binaries_of(need))]
        ]

    def cycle(self, members: list[str], *, own_edges: bool = True) -> Cycle:
        edges = {
            name: [need for need in needs if own_edges or name != need]
            for name, needs in needs_among(self.graph, members).items()
        }
        links = {(link.source, link.need): link for link in self.links(edges)}
        # One edit to a package costs more than every cut that the packages already allow.
        edit = len(links) + 1
        costs = {edge: edit if link.needs_edit else 1 for edge, link in links.items()}
        cut = cheapest_cut(costs)
        return Cycle(
            members,
            list(links.values()),
            [links[edge] for edge in cut.edges],
            cut.proven,
            ordering.order(without(links, cut.edges)).order,
            [links[edge] for edge in equally_cheap(costs, cut)],
        )

    def _way(self, name: str, entry: BuildDependency, wanted: set[str]) -> Way:
        """A reduced build is no way out if it leaves out a binary that the cycle waits for."""
        mode = self.graph.mode
        source = self.graph.sources[name]

        def still_built(reduced: BuildMode) -> bool:
            return all(
                source.restrictions(binary).applies(reduced.builds, reduced.profiles)
                for binary in wanted
            )

        for added in _profile_sets(entry):
            reduced = replace(mode, profiles=mode.profiles.union(added))
            left = entry.relation.reduced(mode.is_architecture, reduced.profiles)
            if left is None and still_built(reduced):
                return Way("profile", added)
        if entry.field == INDEP_FIELD and still_built(replace(mode, arch_only=True)):
            return Way("arch-only")
        applying = entry.relation.reduced(mode.is_architecture, mode.profiles)
        for choice in applying.alternatives[1:] if applying else ():
            # A name that no source builds may be virtual, and lead straight back.
            taken = self.graph.binaries.satisfying(Relation((choice,)))
            others = self.graph.sources_among(self.graph.binaries.installed_with(taken))
            is_known = all(map(self.graph.sources_of, taken))
            if is_known and not any(self._leads_to(other, name) for other in others):
                return Way("alternative", (choice.name,))
        return Way("edit")

    def _leads_to(self, start: str, name: str) -> bool:
        """A source that is not being ordered is taken as built."""
        if self._wave.get(start, -1) <= self._wave[name]:
            return self._cycle.get(start) == self._cycle.get(name, name)
        return name in ordering.closure(self.edges, [start])


def _profile_sets(entry: BuildDependency) -> Iterator[tuple[str, ...]]:
    """The profiles that might switch an entry off, the fewest and the most usual first."""
    terms = {t for choice in entry.relation.alternatives for ts in choice.profiles for t in ts}
    # A native build cannot choose `cross`.
    names = [term[1:] for term in terms if term.startswith("!") and term != "!cross"]
    names.sort(key=lambda name: (name not in ("nocheck", "nodoc"), name))
    for size in (1, 2, 3):
        yield from combinations(names[:12], size)
