"""What a build needs in its root."""

from collections.abc import Iterable
from dataclasses import dataclass

from rocstack.model.relations import Relation
from rocstack.model.stack import Provided, Stack


@dataclass(frozen=True)
class Requirements:
    """What apt is asked for. It may draw on the built `components` and on what those need."""

    relations: tuple[Relation, ...] = ()
    components: tuple[str, ...] = ()
    conflicts: tuple[Relation, ...] = ()


def relations_on(stack: Stack, components: Iterable[str]) -> list[Relation]:
    """What to ask apt for, to get these components."""
    relations: list[Relation] = []
    for node in (stack.nodes[name] for name in components):
        if isinstance(node, Provided):
            relations += [Relation.on(node.folder.package)] if node.folder else node.packages
        else:
            relations.append(Relation.on(node.package))
    return relations
