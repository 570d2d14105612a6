"""What the runs in the cache prove about the components as their manifests stand now."""

from rocstack.build.builder import Builder
from rocstack.build.stack import preview
from rocstack.catalog.status import BUILT, DERIVED, NOT_BUILT, STAND_IN
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component
from rocstack.store import legacy


def proven_statuses(builder: Builder) -> dict[str, str]:
    statuses = {}
    results = preview(builder, list(builder.stack.nodes))
    for name, node in builder.stack.nodes.items():
        if not isinstance(node, Component):
            statuses[name] = "provided"
        elif results[name].status != "cached":
            statuses[name] = NOT_BUILT
        elif node.stand_in:
            statuses[name] = STAND_IN
        else:
            statuses[name] = DERIVED if _is_derived(builder, node) else BUILT
    return statuses


def _is_derived(builder: Builder, component: Component) -> bool:
    """Whether the manifest lists what the last derivation found, and no more."""
    stored = legacy.recall(builder.workspace.cache, builder.stack, component.name)
    if "derivation" not in stored:
        return False
    derivation = Derivation.from_json(stored["derivation"])
    listed = {*component.needs, *(relation.name for relation in component.build_depends)}
    in_root = builder.roots.versions(builder.spec(component).plan)
    return (
        listed == {*derivation.declared, *derivation.added} - {*derivation.unused}
        and derivation.versions.items() <= in_root.items()
    )
