"""Every distribution package that building and deriving a stack can ask for, before any build."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from rocstack.build.builder import Builder
from rocstack.build.schedule import worker_threads
from rocstack.distro.control import component_fields, stanza
from rocstack.distro.plan import Deb, LocalPackage, Unsatisfiable
from rocstack.graph import ordering
from rocstack.model.relations import Relation, format_relations
from rocstack.model.stack import Component, Provided
from rocstack.tracing.tools import TOOL_PACKAGES
from rocstack.util.errors import RocstackError


def components_for(builder: Builder, names: Iterable[str], *, tests: bool) -> list[Component]:
    nodes = builder.stack.nodes
    needed = ordering.closure(builder.stack.edges(tests=tests), names)
    return [node for name in sorted(needed) if isinstance(node := nodes[name], Component)]


def package_closure(
    builder: Builder, components: Sequence[Component], *, tests: bool, also: Sequence[str] = ()
) -> list[Deb]:
    """`components` holds all that its members need; `also` names packages beyond those.

    The Depends of a component are known only once it is built, so an empty package stands in for
    it. That loses nothing: it can link only to what was in its own root, which is counted too.
    """
    roots, workspace = builder.roots, builder.workspace
    edges = builder.stack.edges()
    with workspace.cache.scratch() as scratch:
        stubs = {component.name: _stub(builder, component, scratch) for component in components}

        def own_roots(component: Component) -> list[Deb]:
            debs: list[Deb] = []
            for testing in {False, tests}:
                needs = component.needs + (component.test_needs if testing else ())
                wanted = component.build_depends + (component.test_depends if testing else ())
                local = [stubs[name] for name in ordering.closure(edges, needs) if name in stubs]
                try:
                    debs += roots.resolve(
                        [*wanted, *builder.relations_of(needs)], local, component.build_conflicts
                    ).debs.values()
                except Unsatisfiable as error:
                    raise _of(component, error) from None
            return debs

        def alone(relations: Sequence[Relation]) -> list[Deb]:
            try:
                return list(roots.resolve(relations).debs.values())
            except Unsatisfiable:
                return []  # Only a built component can satisfy it.

        # With an entry taken away, as in a trial, apt may pick another alternative for the rest.
        entries = dict.fromkeys(entry for c in components for entry in _entries(builder, c))
        groups = [[entry] for entry in (*entries, *map(Relation.on, also))]
        groups.append(list(map(Relation.on, TOOL_PACKAGES)))
        workspace.reporter.working(builder.stack.name, "resolving packages")
        try:
            with worker_threads(workspace, workspace.budget.cores) as pool:
                found = [*pool.map(own_roots, components), *pool.map(alone, groups)]
        finally:
            workspace.reporter.finished(builder.stack.name)
    unique = {deb.sha256: deb for debs in found for deb in debs if deb.place}
    return sorted(unique.values(), key=lambda deb: (deb.name, deb.version))


def _entries(builder: Builder, component: Component) -> list[Relation]:
    needs = (*component.needs, *component.runtime_needs)
    provided = [name for name in needs if isinstance(builder.stack.nodes[name], Provided)]
    return [*component.build_depends, *component.depends, *builder.relations_of(provided)]


def _stub(builder: Builder, component: Component, folder: Path) -> LocalPackage:
    depends = format_relations((*component.depends, *builder.relations_of(component.runtime_needs)))
    fields = component_fields(component, builder.roots.base.architecture)
    control = stanza({**fields, "Depends": depends})
    (folder / component.name).write_text(control)
    digest = hashlib.sha256(control.encode()).hexdigest()
    return LocalPackage(component.package, folder / component.name, digest, control)


def _of(component: Component, error: RocstackError) -> RocstackError:
    error.message = f"{component.name}: {error.message}"
    error.location = error.location or component.location
    return error
