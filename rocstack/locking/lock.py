"""Pinning a stack's sources and packages."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.building.preflight.checks import folder_pin
from rocstack.catalog import lock as lock_file
from rocstack.execution.workspace import Workspace
from rocstack.locking.closure import components_for, package_closure
from rocstack.model.stack import Component, GitSource, Lock, Stack
from rocstack.roots.pins import base_pins, package_pins
from rocstack.sources import git
from rocstack.sources.download import offline_error
from rocstack.util.errors import InputError

Pins = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class LockResult:
    """A lock, whether its file changed, and each pin that moved, with what it was and is."""

    lock: Lock
    written: bool
    changes: list[tuple[str, str | None, str | None]]


def write_stack_lock(workspace: Workspace, stack: Stack, path: Path, *, update: bool) -> LockResult:
    try:
        old = lock_file.read_lock(path)
    except InputError as error:
        if error.kind != "damaged-lock":
            raise
        workspace.reporter.warning(f"{error}; writing it anew")
        old = None
    if update:
        workspace.roots(stack.container).update()
    lock = lock_stack(workspace, stack, path, old.sources if old and not update else {})
    return LockResult(lock, lock_file.write_lock(lock), list(_changes(old, lock)))


def lock_stack(workspace: Workspace, stack: Stack, path: Path, kept: Pins) -> Lock:
    """Pin what the cached index has now. A git ref that `kept` pins stays at that commit."""
    roots = workspace.roots(stack.container)
    components = components_for(stack, stack.nodes, tests=True)
    sources = _source_pins(workspace, stack, kept)
    relations = {text for c in components for text in lock_file.asked_relations(stack, c)}
    # `package --format rpm` runs rpmbuild in a root.
    debs = package_closure(workspace, stack, components, tests=True, also=["rpm"])
    base = base_pins(roots)
    if gone := [name for name, pin in base.items() if "SHA256" not in pin]:
        workspace.reporter.warning(
            f"the index has no file for the base's {', '.join(gone)}: the lock pins a version "
            "alone, and cannot make its base elsewhere"
        )
    return Lock(
        path,
        lock_file.suite_of(stack),
        roots.base.architecture,
        tuple(sorted(relations)),
        sources,
        base,
        package_pins(roots, debs, base),
    )


def relock(workspace: Workspace, stack: Stack, path: Path) -> bool:
    """Make a lock, if there is one, fit again. Packages move only if one is asked for anew."""
    if (old := lock_file.read_lock(path)) is None:
        return False
    components = components_for(stack, stack.nodes, tests=True)
    asked = {text for c in components for text in lock_file.asked_relations(stack, c)}
    is_current = json.loads(path.read_bytes())["format"] == lock_file.FORMAT
    if is_current and asked <= set(old.relations) and old.suite == lock_file.suite_of(stack):
        return lock_file.write_lock(
            replace(old, sources=_source_pins(workspace, stack, old.sources))
        )
    return lock_file.write_lock(lock_stack(workspace, stack, path, old.sources))


def _changes(old: Lock | None, new: Lock) -> Iterator[tuple[str, str | None, str | None]]:
    def summary(lock: Lock) -> dict[str, str]:
        packages = {n: pin.get("Version", "") for n, pin in {**lock.base, **lock.packages}.items()}
        return packages | {
            f"source of {name}": (pin.get("commit") or pin.get("sha256") or "local")[:12]
            for name, pin in lock.sources.items()
        }

    before, after = summary(old or new), summary(new)
    for name in sorted({*before, *after}):
        if before.get(name) != after.get(name):
            yield name, before.get(name), after.get(name)


def _source_pins(workspace: Workspace, stack: Stack, kept: Pins) -> Pins:
    pins: dict[str, dict[str, str]] = {}
    for node in lock_file.with_commits(stack, kept).nodes.values():
        if not isinstance(node, Component):
            if node.folder:
                scanned = workspace.sources(stack.container).installed(node.folder)
                pins[node.name] = folder_pin(scanned.digest)
            continue
        pins |= lock_file.source_pins(node)
        for name, source in lock_file.named_sources(node).items():
            if isinstance(source, GitSource) and not source.commit:
                if workspace.settings.offline and not git.is_local(source.url):
                    raise offline_error(f"the commit of {name}")
                workspace.reporter.working(name, "asking for its commit")
                pins[name]["commit"] = git.resolve_ref(source.url, source.ref or "HEAD")
                workspace.reporter.finished(name)
    return pins
