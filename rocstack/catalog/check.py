"""Every problem in the catalog's files, found without touching the network."""

from collections.abc import Callable, Iterable
from functools import partial

from rocstack.catalog import schema
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import require_fit, with_lock
from rocstack.catalog.manifest import component_of, pick_version
from rocstack.catalog.resolve import Choices, load_container, load_stack
from rocstack.catalog.shapes import Fields, LocatedText
from rocstack.graph import ordering
from rocstack.model.stack import Component, LocalSource
from rocstack.util.errors import InputError, Location, did_you_mean


def find_problems(
    files: CatalogFiles, graphs: Iterable[str] = (), *, locked: bool = True
) -> list[InputError]:
    """Check every file, and how the components fit together in `graphs` (default: all)."""
    problems: list[InputError] = []

    def attempt(check: Callable[[], object]) -> None:
        try:
            check()
        except InputError as problem:
            problems.append(problem)

    for kind in schema.BY_FOLDER:
        for path in files.paths(kind).values():
            problems += files.read_leniently(kind, path)[1]
    for name in files.paths("containers"):
        attempt(partial(load_container, files, name))
    known = {*files.paths("components")}
    for path in files.paths("graphs").values():
        known.update(files.read_leniently("graphs", path)[0].get("components") or ())
    owners = {name: name for name in files.paths("components")}
    for name in files.paths("components"):
        attempt(partial(_check_aliases, files, name, owners))
        attempt(partial(_check_versions, files, name, known))
    for name in graphs or files.paths("graphs"):
        attempt(partial(_check_graph, files, name, problems))
    for name in (graphs or files.paths("graphs")) if locked and not problems else ():
        for path in (files.project / "graphs").glob("*.lock"):
            graph, _, container = path.stem.partition("@")
            if graph == name.lower():
                attempt(partial(_check_lock, files, graph, container or None, attempt))
    # One mistake is met once for each graph and version that uses it; the first telling stays.
    unique: dict[tuple[Location, str], InputError] = {}
    for problem in problems:
        about = problem.kind if problem.kind == "unknown-name" else problem.message
        unique.setdefault((problem.location or Location(""), about), problem)
    return [unique[key] for key in sorted(unique)]


def _check_aliases(files: CatalogFiles, name: str, owners: dict[str, str]) -> None:
    for alias in files.read("components", name).get("aliases", ()):
        if owners.setdefault(alias, name) != name:
            raise InputError(
                f"the alias '{alias}' already stands for '{owners[alias]}'",
                hint="choose another alias",
                location=alias.location,
            )


def _check_versions(files: CatalogFiles, name: str, known: set[str]) -> None:
    def canonical(need: LocatedText) -> str:
        if files.component_name(need) not in known:
            raise InputError(
                f"there is no component '{need}'",
                kind="unknown-name",
                hint=did_you_mean(need, known),
                location=need.location,
            )
        return files.component_name(need)

    manifest = files.read("components", name)
    for version in manifest.get("versions") or [None]:
        picked = pick_version(name, manifest, version, manifest.location)
        component_of(name, manifest, picked, Fields(manifest.location), canonical)


def _check_graph(files: CatalogFiles, name: str, problems: list[InputError]) -> None:
    stack = load_stack(files, name, problems=problems)
    edges = {
        member: [need for need in needs if need in stack.nodes]
        for member, needs in stack.edges().items()
    }
    for members in ordering.order(edges).cycles:
        problem = ordering.cycle_error(edges, members)
        first = stack.nodes[members[0]]
        problem.location = first.location if isinstance(first, Component) else stack.location
        problems.append(problem)
    for node in stack.nodes.values():
        if isinstance(node, Component):
            problems += [
                InputError(
                    f"there is no {source.path}",
                    hint="a source's path is relative to its manifest",
                    location=node.location,
                )
                for source in (node.source, *node.extra_sources.values())
                if isinstance(source, LocalSource) and not source.path.exists()
            ]


def _check_lock(
    files: CatalogFiles,
    graph: str,
    container: str | None,
    attempt: Callable[[Callable[[], object]], None],
) -> None:
    stack = with_lock(files, load_stack(files, graph, Choices(container)))
    for node in stack.nodes.values():
        if isinstance(node, Component):
            attempt(partial(require_fit, stack, node))
