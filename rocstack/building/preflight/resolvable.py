"""Whether each component's system packages exist and install together, without its source."""

from rocstack.building.schedule import worker_threads
from rocstack.distro.plan import Unsatisfiable
from rocstack.execution.workspace import Workspace
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Provided, Stack
from rocstack.util.errors import RocstackError


def unresolvable(workspace: Workspace, stack: Stack) -> list[RocstackError]:
    roots = workspace.roots(stack.container)

    def problem(name: str) -> RocstackError | None:
        node = stack.nodes[name]
        conflicts = node.build_conflicts if isinstance(node, Component) else ()
        try:
            roots.resolve(system_relations(stack, name), conflicts=conflicts)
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
