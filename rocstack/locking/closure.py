"""Every distribution package that building and deriving a stack can ask for, before any build."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from rocstack.building.schedule import worker_threads
from rocstack.distro.control import component_fields, stanza
from rocstack.distro.plan import Deb, LocalPackage, Unsatisfiable
from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.relations import Relation, format_relations
from rocstack.model.requirements import relations_on
from rocstack.model.stack import Component, Provided, Stack


def components_for(stack: Stack, names: Iterable[str], *, tests: bool) -> list[Component]:
    nodes = stack.nodes
    needed = ordering.closure(stack.edges(tests=tests), names)
    return [node for name in sorted(needed) if isinstance(node := nodes[name], Component)]


def package_closure(
    workspace: Workspace,
    stack: Stack,
    components: Sequence[Component],
    *,
    tests: bool,
    also: Sequence[str] = (),
) -> list[Deb]:
    """`components` holds all that its members need; `also` names packages beyond those.

    The Depends of a component are known only once it is built, so an empty package stands in for
    it. That loses nothing: it can link only to what was in its own root, which is counted too.
    """
    roots = workspace.roots(stack.container)
    edges = stack.edges()
    with workspace.cache.scratch() as scratch:
        stubs = {
            component.name: _stub(stack, roots.base.architecture, component, scratch)
            for component in components
        }

        installed = workspace.sources(stack.container).installed
        folders = {
            name: roots.folders.of(folder, installed(folder))
            for name in ordering.closure(stack.edges(tests=tests), stubs)
            for folder in stack.folders([name])
        }

        stubs |= folders

        def own_roots(component: Component) -> list[Deb]:
            debs: list[Deb] = []
            for testing in {False, tests}:
                needs = component.needs + (component.test_needs if testing else ())
                wanted = component.build_depends + (component.test_depends if testing else ())
                local = [stubs[name] for name in ordering.closure(edges, needs) if name in stubs]
                try:
                    debs += roots.resolve(
                        [*wanted, *relations_on(stack, needs)], local, component.build_conflicts
                    ).debs.values()
                except Unsatisfiable as error:
                    error.message = f"{component.name}: {error.message}"
                    error.location = error.location or component.location
                    raise
            return debs

        def alone(relations: Sequence[Relation]) -> list[Deb]:
            try:
                return list(roots.resolve(relations, folders.values()).debs.values())
            except Unsatisfiable:
                return []  # Only a built component can satisfy it.

        # With an entry taken away, as in a trial, apt may pick another alternative for the rest.
        entries = dict.fromkeys(entry for c in components for entry in _entries(stack, c))
        groups = [[entry] for entry in (*entries, *map(Relation.on, also))]
        with (
            workspace.reporter.doing(stack.name, "resolving packages"),
            worker_threads(workspace, workspace.budget.cores) as pool,
        ):
            found = [*pool.map(own_roots, components), *pool.map(alone, groups)]
    unique = {deb.sha256: deb for debs in found for deb in debs if deb.place}
    return sorted(unique.values(), key=lambda deb: (deb.name, deb.version))


def _entries(stack: Stack, component: Component) -> list[Relation]:
    needs = (*component.needs, *component.runtime_needs)
    provided = [name for name in needs if isinstance(stack.nodes[name], Provided)]
    return [*component.build_depends, *component.depends, *relations_on(stack, provided)]


def _stub(stack: Stack, architecture: str, component: Component, folder: Path) -> LocalPackage:
    depends = format_relations((*component.depends, *relations_on(stack, component.runtime_needs)))
    fields = component_fields(component, architecture)
    control = stanza({**fields, "Depends": depends})
    (folder / component.name).write_text(control)
    digest = hashlib.sha256(control.encode()).hexdigest()
    return LocalPackage(component.package, folder / component.name, digest, control)
