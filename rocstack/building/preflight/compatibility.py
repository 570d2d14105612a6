"""Refusing, with the manifest's reason, package versions that a component cannot work with."""

import operator

from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.relations import Alternative
from rocstack.model.stack import Component, Provided, Stack
from rocstack.util.errors import BuildError

_OPERATORS = {
    "<<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">>": operator.gt,
}


def check_compatible(workspace: Workspace, stack: Stack, component: Component) -> None:
    """Judge what apt would install to build and use `component`. It downloads no package."""
    relations = [*component.build_depends, *component.depends]
    for name in ordering.closure(stack.edges(), [component.name]):
        if isinstance(node := stack.nodes[name], Provided):
            relations += node.packages
    roots = workspace.roots(stack.container)
    versions = roots.versions(roots.resolve(relations))
    for entry in component.incompatible:
        for relation in entry.packages:
            for choice in relation.renamed(stack.container.rename).alternatives:
                if (version := versions.get(choice.name)) and _covers(choice, version):
                    raise BuildError(
                        f"{stack.container.name} has {choice.name} {version}, but {entry.reason}",
                        kind="incompatible",
                        hint="use a container with another version of that package (--container), "
                        f"or another version of {component.name}",
                        location=component.location,
                    )


def _covers(choice: Alternative, version: str) -> bool:
    from debian.debian_support import Version

    if choice.constraint is None:
        return True
    comparison, bound = choice.constraint
    return bool(_OPERATORS[comparison](Version(version), Version(bound)))
