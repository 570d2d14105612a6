"""`graphs/NAME.status`: how far each component has really been taken."""

import os
from collections.abc import Mapping
from pathlib import Path

from rocstack.catalog.files import CatalogFiles
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Archive, Component, GitSource, Provided, Stack
from rocstack.store.records import read_record, write_record
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of

DERIVED, BUILT, STAND_IN, NOT_BUILT = (
    "derived",
    "built",
    "built with a stand-in source",
    "not built",
)
_RANK = (NOT_BUILT, STAND_IN, BUILT, DERIVED)


def recorded_statuses(files: CatalogFiles, stack: Stack) -> dict[str, str]:
    """A record counts only while the recipe and the lists are those that it was written for."""
    record = read_record(files.path("graphs", stack.name).with_suffix(".status")) or {}
    entries = record.get("components", {})
    statuses = {}
    for name, node in stack.nodes.items():
        if isinstance(node, Provided):
            statuses[name] = "provided"
        else:
            entry = entries.get(name, {})
            statuses[name] = (
                entry["status"] if entry.get("recipe") == _recipe(stack, node) else NOT_BUILT
            )
    return statuses


def graph_status(statuses: Mapping[str, str]) -> str:
    """That of its least proven component."""
    return min((s for s in statuses.values() if s in _RANK), key=_RANK.index, default=NOT_BUILT)


def write_statuses(files: CatalogFiles, stack: Stack, statuses: Mapping[str, str]) -> Path:
    path = files.path("graphs", stack.name).with_suffix(".status")
    entries = {
        name: {"status": statuses[name], "version": node.version, "recipe": _recipe(stack, node)}
        for name, node in stack.nodes.items()
        if isinstance(node, Component) and statuses[name] != NOT_BUILT
    }
    write_record(path, {"container": stack.container.name, "components": entries})
    return Path(os.path.relpath(path))


def _recipe(stack: Stack, component: Component) -> str:
    source = component.source
    recipe = recipe_for(component, stack)
    return key_of(
        [
            stack.container.name,
            source.sha256 if isinstance(source, Archive) else None,
            source.commit if isinstance(source, GitSource) else None,
            [sha256_of(patch) for patch in component.patches],
            [step.argv for step in recipe.steps],
            recipe.env,
            sorted(component.needs),
            sorted(map(str, component.build_depends)),
        ]
    )
