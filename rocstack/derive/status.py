"""What the runs in the cache prove about the components as their manifests stand now."""

from rocstack.building.build_run import preview
from rocstack.building.builder import Builder
from rocstack.catalog.status import BUILT, DERIVED, NOT_BUILT, PROVIDED, STAND_IN, Status
from rocstack.derive.recall import Known, Recall, moved_packages
from rocstack.distro.plan import Unsatisfiable
from rocstack.graph import ordering
from rocstack.model.declared import entries_of
from rocstack.model.derivation import Derivation
from rocstack.model.requirements import relations_on
from rocstack.model.stack import Component, Provided, Stack


def proven_statuses(builder: Builder) -> dict[str, Status]:
    """Beyond what `Recall` holds to be current, this asks apt for today's versions."""
    stack = builder.stack
    edges, recall = stack.edges(), Recall(builder.workspace, stack)
    results = preview(builder, list(stack.nodes))
    statuses: dict[str, Status] = {}
    for name in ordering.order(edges).order:
        node, known = stack.nodes[name], recall.known(name)
        if not isinstance(node, Component):
            statuses[name] = Status(PROVIDED)
            continue
        built, derivation = results[name].built, known.derivation if known.is_derived else None
        if built:
            versions = built.build.record["inputs"]["package"]
            is_derived = derivation is not None and not moved_packages(derivation, versions)
        else:
            # After `derive --write` the new list has no stored build, but its confirmation ran.
            is_derived = (
                derivation is not None
                and known.build is not None
                and all(statuses[need].is_current for need in edges[name])
                and _has_todays_packages(builder, node, derivation)
            )
        if built or is_derived:
            statuses[name] = Status(STAND_IN if node.stand_in else DERIVED if is_derived else BUILT)
        else:
            statuses[name] = _older_status(stack, node, known)
    return {name: statuses[name] for name in stack.nodes}


def _has_todays_packages(builder: Builder, component: Component, derivation: Derivation) -> bool:
    stack, roots = builder.stack, builder.roots
    if not roots.is_ready():
        return False
    provided = [need for need in component.needs if isinstance(stack.nodes[need], Provided)]
    relations = [*component.build_depends, *relations_on(stack, provided)]
    try:
        plan = roots.resolve(relations, [], component.build_conflicts)
    except Unsatisfiable:
        return False
    return not moved_packages(derivation, roots.versions(plan))


def _older_status(stack: Stack, component: Component, known: Known) -> Status:
    older = known.older
    if not older or not older.build or not known.older_has_recipe:
        return Status(NOT_BUILT)
    entries = entries_of(stack, component, older.derivation)
    agrees = older.derivation and all(e.standing in ("needed", "implied") for e in entries)
    return Status(STAND_IN if component.stand_in else DERIVED if agrees else BUILT, older.method)
