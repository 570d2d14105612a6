"""Whether each component's system packages exist and install together, without its source."""

import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from rocstack.building.schedule import worker_threads
from rocstack.distro.control import component_fields, stanza
from rocstack.distro.plan import LocalPackage, Unsatisfiable
from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Provided, Stack
from rocstack.util.errors import RocstackError


def unresolvable(workspace: Workspace, stack: Stack) -> list[RocstackError]:
    roots = workspace.roots(stack.container)

    def problem(name: str) -> RocstackError | None:
        node = stack.nodes[name]
        conflicts = node.build_conflicts if isinstance(node, Component) else ()
        try:
            promised = promised_packages(stack, [name], roots.base.architecture)
            relations = [*system_relations(stack, name), *(Relation.on(p.name) for p in promised)]
            roots.resolve(relations, promised, conflicts)
        except Unsatisfiable as error:
            error.message = f"{name}: {error.message}"
            error.location = node.location if isinstance(node, Component) else stack.location
            return error
        return None

    workspace.reporter.working(stack.name, "resolving packages")
    with worker_threads(workspace, workspace.budget.cores) as pool:
        problems = [error for error in pool.map(problem, stack.nodes) if error]
    workspace.reporter.finished(stack.name)
    return problems


def promised_packages(stack: Stack, names: Iterable[str], architecture: str) -> list[LocalPackage]:
    """For apt alone: those of these components and their needs that provide a virtual package."""
    nodes = (stack.nodes[name] for name in ordering.closure(stack.edges(), names))
    return [
        LocalPackage(node.package, Path(os.devnull), sha256(control.encode()).hexdigest(), control)
        for node in nodes
        if isinstance(node, Component) and node.debian.provides
        for control in [stanza(component_fields(node, architecture))]
    ]


def system_relations(stack: Stack, name: str) -> list[Relation]:
    """What a component declares, and what the components in its root declare for run time."""
    node = stack.nodes[name]
    if isinstance(node, Provided):
        return list(node.packages)
    relations = [*node.build_depends, *node.test_depends]
    installed = list(dict.fromkeys([name, *node.needs]))
    for member in installed:
        if isinstance(other := stack.nodes[member], Provided):
            relations += other.packages
        else:
            relations += other.depends
            installed += [need for need in other.runtime_needs if need not in installed]
    return relations
