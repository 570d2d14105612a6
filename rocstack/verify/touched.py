"""Which components a change in a git checkout reaches, and why."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.lock import lock_path
from rocstack.catalog.resolve import Choices, load_stack
from rocstack.catalog.revision import EarlierFiles, Revision
from rocstack.catalog.settings import PROJECT_FILE
from rocstack.graph.changes import difference, input_paths, to_rebuild
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError


def touched_since(files: CatalogFiles, stack: Stack, choices: Choices, name: str) -> dict[str, str]:
    """Catalog files count by what they mean, so a comment or another version's entry does not."""
    revision = Revision(files.project, name)
    now = load_stack(files, stack.name, choices)
    try:
        then = load_stack(EarlierFiles(files.project, revision), stack.name, choices, problems=[])
    except InputError:
        causes = dict.fromkeys(stack.nodes, "the graph is new, or could not be read then")
    else:
        causes = _catalog_causes(then, now, revision)
    for path in (lock_path(files, stack), files.project / PROJECT_FILE):
        if revision.changes_to(path):
            causes = (
                dict.fromkeys(stack.nodes, f"changed for the whole graph: {path.name}") | causes
            )
    for node in stack.nodes.values():
        if isinstance(node, Component) and node.name not in causes:
            inputs = input_paths(replace(node, location=None))
            if cause := _file_cause(revision, inputs):
                causes[node.name] = cause
    return {
        name: causes.get(name) or "needs " + ", ".join(needs)
        for name, needs in to_rebuild(stack, causes).items()
    }


def _catalog_causes(then: Stack, now: Stack, revision: Revision) -> dict[str, str]:
    found = difference(then, now)
    shared = {change.key for change in found.settings}
    if then.build_env != now.build_env:
        shared.add("env")
    container = now.container
    keys = [container.keyring, *(repository.key for repository in container.repositories)]
    if replace(then.container, summary=container.summary) != container or any(
        revision.changes_to(key) for key in keys if key
    ):
        shared.add("container")
    if shared:
        return dict.fromkeys(now.nodes, "changed for the whole graph: " + ", ".join(sorted(shared)))
    return dict.fromkeys(found.added, "new in the graph") | {
        name: "changed: " + ", ".join(change.key for change in changes)
        for name, changes in found.changed.items()
    }


def _file_cause(revision: Revision, inputs: Iterable[Path]) -> str | None:
    for path in inputs:
        if changed := revision.changes_to(path):
            more = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
            return f"changed: {changed[0].relative_to(revision.top)}{more}"
        shipped = path.resolve().is_relative_to(SHIPPED / "components")
        if not shipped and not revision.watches(path):
            return f"git cannot tell whether {path} has changed"
    return None
