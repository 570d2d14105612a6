"""The `order` command's report on source packages."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rocstack.debian.source_cycles import Cycle, Link, SourceOrder, Tangle
from rocstack.distro.archive.source_graph import BuildDependency

_WAY_TEXT = {
    "profile": "with the build profile{} {}",
    "arch-only": "with only its architecture-dependent packages (dpkg-buildpackage -B)",
    "alternative": "with the alternative{} {}",
}


def to_json(result: SourceOrder) -> dict[str, object]:
    return result.ordering.to_json() | {
        "explained": [_cycle_json(cycle) for cycle in result.cycles],
        "tangles": [
            {"members": tangle.members, "loops": [_cycle_json(loop) for loop in tangle.loops]}
            for tangle in result.tangles
        ],
        "outer_loops": result.outer_loops,
        "needs": result.needs,
        "unbuildable": {name: [*map(asdict, each)] for name, each in result.unbuildable.items()},
        "blocked": result.blocked,
    }


def obstacle_lines(result: SourceOrder) -> Iterator[str]:
    for name, obstacles in result.unbuildable.items():
        yield f"cannot be built: {name}"
        yield from (f"  {obstacle}" for obstacle in obstacles)
    for name, needs in result.blocked.items():
        yield f"blocked: {name} waits for {', '.join(needs)}"


def _cycle_json(cycle: Cycle) -> dict[str, object]:
    return {
        "members": cycle.members,
        "edges": [_link_json(link) for link in cycle.links],
        "cut": [[link.source, link.need] for link in cycle.cut],
        "ties": [[link.source, link.need] for link in cycle.ties],
        "proven": cycle.proven,
        "order": cycle.order,
    }


def entry_json(entry: BuildDependency) -> dict[str, object]:
    return {
        "field": entry.field,
        "entry": str(entry.relation),
        "binary": entry.binary,
        "chain": entry.chain,
    }


def _link_json(link: Link) -> dict[str, object]:
    entries = [
        entry_json(entry) | {"way": way.kind, "with": way.names} for entry, way in link.entries
    ]
    return {"source": link.source, "needs": link.need, "entries": entries}


def cycle_lines(result: SourceOrder) -> Iterator[str]:
    for tangle in result.tangles:
        yield from _tangle_lines(tangle)
    for cycle in result.cycles:
        yield from _cycle_lines(cycle, "cycle")
    if result.outer_loops:
        yield "cycles through sources that were not named; the archive's binaries break them:"
    for loop in result.outer_loops:
        yield "  " + " -> ".join([*loop, loop[0]])


def _tangle_lines(tangle: Tangle) -> Iterator[str]:
    yield (
        f"cycle: {len(tangle.members):,} sources need each other. Its {len(tangle.loops):,} loops "
        "of one or two sources that name each other's binaries follow; name some sources to see "
        "the other loops among them."
    )
    for loop in tangle.loops:
        yield from ("  " + line for line in _cycle_lines(loop, "loop"))


def _cycle_lines(cycle: Cycle, title: str) -> Iterator[str]:
    yield f"{title}: " + ", ".join(cycle.members)
    for link in cycle.links:
        for entry, _ in link.entries:
            yield f"  {link.source} -> {link.need}  {entry}"
    yield "  cheapest break:" if cycle.proven else "  cheapest break found, not proven best:"
    for source in dict.fromkeys(link.source for link in cycle.cut):
        yield f"    build {source} {_remedy([link for link in cycle.cut if link.source == source])}"
    if len(cycle.members) > 1:
        yield "  then the order is: " + ", ".join(cycle.order)
    for link in cycle.ties:
        yield f"  as cheap: build {link.source} {_remedy([link])}"


def _remedy(links: Sequence[Link]) -> str:
    """One build of a source that does without all of these edges."""
    entries = [pair for link in links for pair in link.entries]
    dropped = dict.fromkeys(entry.binary for entry, way in entries if way.kind == "edit")
    names: dict[str, set[str]] = {}
    for entry, way in entries:
        if entry.binary not in dropped:
            names.setdefault(way.kind, set()).update(way.names)
    ways = [
        _WAY_TEXT[kind].format("s" * (len(each) > 1), ", ".join(sorted(each)))
        for kind, each in names.items()
    ]
    if dropped:
        ways.append(f"without {', '.join(dropped)} (takes an edit, or binaries built earlier)")
    return " and ".join(ways)
