"""What `deps`, `rdeps`, `affected` and `why` say of Debian's source packages."""

from collections.abc import Sequence

from rocstack.catalog.resolve import split_words
from rocstack.cli.options.archive import Archive
from rocstack.cli.terminal import output
from rocstack.cli.views.source_order import entry_json
from rocstack.debian.source_cycles import in_build_order
from rocstack.debian.source_relatives import Relatives, explain, needs_of, users_of
from rocstack.distro.archive.source_graph import SourceGraph
from rocstack.model.relations import Relation
from rocstack.model.stack import Container
from rocstack.util.errors import InputError, did_you_mean

_TOO_MANY = 1000


def show_relatives(
    archive: Archive, container: Container, names: Sequence[str], *, users: bool, direct: bool
) -> None:
    graph = archive.graph(container)
    within = archive.maintained(graph)
    if users:
        chosen = [_source_or_binary(graph, name) for name in split_words(names)]
        binaries = {binary for name in chosen for binary in _binaries(graph, name)}
        found = users_of(graph, binaries, direct=direct, within=within)
    else:
        chosen = list(map(graph.canonical, split_words(names)))
        found = needs_of(graph, chosen, direct=direct, within=within)
    output.document(
        {
            "components": chosen,
            "rdeps" if users else "deps": found.order,
            "direct": [name for name in found.order if name in found.direct],
        }
    )
    if found.order:
        output.say("\n".join(found.order))
    _offer_fewer(found)


def show_affected(
    archive: Archive,
    container: Container,
    names: Sequence[str],
    packages: Sequence[str],
    *,
    direct: bool,
) -> None:
    graph = archive.graph(container)
    changed = list(map(graph.canonical, split_words(names)))
    causes = {f"needs {name}": graph.binaries_of(name) for name in changed}
    causes |= {f"uses {name}": _binary(graph, name) for name in split_words(packages)}
    binaries = set[str]().union(*causes.values())
    found = users_of(graph, binaries, direct=direct, within=archive.maintained(graph))
    reasons = {name: f"needs {before}" for name, before in found.reached_from.items()}
    for cause, its_binaries in reversed(causes.items()):
        reasons |= dict.fromkeys(found.direct.intersection(graph.users(its_binaries)), cause)
    reasons |= dict.fromkeys(changed, "changed")
    order = in_build_order(graph, reasons) if changed else found.order
    if order:
        output.table(("source", "reason"), [(name, reasons[name]) for name in order])
    else:
        output.say("Nothing to rebuild.")
    output.document({"rebuild": order, "reasons": {name: reasons[name] for name in order}})
    _offer_fewer(found)


def show_why(archive: Archive, container: Container, name: str, needed: str, limit: int) -> None:
    if archive.maintainers:
        raise InputError("--maintainer chooses among many sources, and this is two", kind="usage")
    graph = archive.graph(container)
    name, needed = graph.canonical(name), _source_or_binary(graph, needed)
    targets = _binaries(graph, needed)
    steps = explain(graph, name, needed, targets)
    for step in steps:
        output.say(f"{step.source} -> {step.need}")
        for entry in sorted(step.entries, key=lambda entry: len(entry.chain))[:limit]:
            output.say(f"  {entry}")
        if len(step.entries) > limit:
            output.say(f"  and {len(step.entries) - limit} more; raise --limit to see them")
    if not steps:
        output.say(f"{name} does not need {needed}.")
        if not graph.binaries.packages:
            output.say("What the binary packages depend on was not seen: add --packages FILE.")
    output.document(
        {
            "component": name,
            "needed": needed,
            "chains": [[name, *(step.need for step in steps)]] if steps else [],
            "edges": [
                {"source": s.source, "needs": s.need, "entries": [*map(entry_json, s.entries)]}
                for s in steps
            ],
        }
    )


def _source_or_binary(graph: SourceGraph, name: str) -> str:
    """A name that is both means the source."""
    return name.lower() if _is_binary(graph, name.lower()) else graph.canonical(name)


def _binaries(graph: SourceGraph, name: str) -> set[str]:
    return graph.binaries_of(name) if name in graph.sources else _binary(graph, name)


def _binary(graph: SourceGraph, name: str) -> set[str]:
    if not _is_binary(graph, wanted := name.lower()):
        is_source = wanted in graph.sources
        raise InputError(
            f"the index has no binary package '{name}'",
            kind="unknown-name",
            hint="it is a source package: name it without --package"
            if is_source
            else did_you_mean(name, graph.producers),
        )
    return {wanted, *graph.binaries.satisfying(Relation.on(wanted))}


def _is_binary(graph: SourceGraph, name: str) -> bool:
    binaries = graph.binaries
    return name in graph.producers or name in binaries.packages or binaries.is_provided(name)


def _offer_fewer(found: Relatives) -> None:
    if len(found.order) - len(found.direct) > _TOO_MANY:
        output.note(
            f"{len(found.direct):,} of these {len(found.order):,} sources are one edge away: "
            "--direct lists those, and --maintainer stays among one team's"
        )
