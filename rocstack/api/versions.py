"""Giving a project a new component, or a new version of one."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rocstack.catalog.edit import write_derived
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import lock_path, named_sources, read_lock, with_commits, with_lock
from rocstack.catalog.schema import NAME_PATTERN
from rocstack.catalog.versions import (
    Edit,
    component_at,
    move_graph,
    new_version,
    require_version,
    secrets_warning,
    source_fields,
)
from rocstack.derive.bare import BareChoices, archive_at, bare_source, derive_bare, name_and_version
from rocstack.derive.derive_run import Derived, StackDeriver
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.locking.lock import relock
from rocstack.mend.next_source import next_source
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Catalog, Component, GitSource, LocalSource, Source, Stack
from rocstack.session import open_session
from rocstack.util.errors import InputError, RocstackError
from rocstack.util.reporter import Reporter
from rocstack.util.urls import file_name


@dataclass(frozen=True)
class NewComponent:
    """A source's derivation and, if that passed, the files that were written for it."""

    name: str
    results: Derived
    component: Component | None = None
    manifest: Path | None = None
    graph: Path | None = None


@dataclass(frozen=True)
class ListChange:
    """How a new version's list differs from the old one's `declared` or `derived` list."""

    since: Literal["declared", "derived"]
    added: list[str]
    removed: list[str]


@dataclass
class Bump:
    """A move from one version to another, as far as it has come."""

    old: Component
    new: Component
    # As the manifest has it.
    source: dict[str, object]
    written: list[Path]
    # By component: the new version's derivation, or what went wrong with it or below it.
    results: Derived = field(default_factory=dict)
    change: ListChange | None = None
    failure: RocstackError | None = None


def new(
    files: CatalogFiles,
    stack: Stack,
    name: str,
    place: str,
    version: str | None,
    bare: BareChoices,
    settings: Settings,
    reporter: Reporter,
) -> NewComponent:
    """Derive a folder, a tarball or a URL, and write its manifest and its graph."""
    from rocstack.catalog.new import place_for, write_graph, write_manifest

    if not re.fullmatch(NAME_PATTERN, name := name.lower()):
        raise InputError(f"{name!r} cannot be a name", hint="use letters, digits and '+._-'")
    if version is not None:
        require_version(version)
    manifest = place_for(files, name)
    is_url, path = "://" in place, Path(os.path.abspath(os.path.expanduser(place)))
    if not is_url and not os.path.exists(path):
        raise InputError(f"there is no {place}", hint="give a folder, a tarball or a tarball's URL")
    version = version or name_and_version(file_name(place) if is_url else path.name)[1]
    with open_session(settings, reporter) as workspace:
        source: Source = archive_at(workspace, place) if is_url else LocalSource(path.resolve())
        buildable = bare_source(workspace, stack, name, version, source, bare)
        result = derive_bare(workspace, buildable)
    if not isinstance(result, Derivation):
        return NewComponent(name, {name: result})
    component = buildable.choosing(result.chosen).as_component()
    write_manifest(manifest, component, result)
    if warning := secrets_warning(source):
        reporter.warning(warning)
    graph = write_graph(files, stack, component)
    return NewComponent(name, {name: result}, component, manifest, graph)


def bump(
    stack: Stack,
    component: str,
    target: str,
    *,
    version: str | None = None,
    like: str | None = None,
    derive: bool = True,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> Bump:
    """Move a component to `target`: a version, a URL, a path or REPO@REV.

    An error is raised only while no file has changed. A later one is part of the result.
    """
    catalog, listed = stack.catalog, stack.built(component)
    assert catalog, "the stack must come from load()"
    if version is not None:
        require_version(version)
    files, stack = _current(catalog)
    old = component_at(files, stack, listed.name, listed.version)
    # A lock that cannot be read must stop this before any file is changed.
    read_lock(lock_path(files, stack))
    with open_session(settings or Settings(), reporter) as workspace:
        new, edit = _prepared(workspace, files, stack, old, target, version, like)
        move_graph(files, edit, stack.name, old.name, new.version)
        done = Bump(old, new, source_fields(new.source, files.project / "components"), edit.write())
        try:
            _relock(workspace, catalog, done)
            if derive:
                _derive(workspace, catalog, stack, done)
        except RocstackError as error:
            done.failure = error
    return replace(done, written=list(dict.fromkeys(done.written)))


def _prepared(
    workspace: Workspace,
    files: CatalogFiles,
    stack: Stack,
    old: Component,
    target: str,
    version: str | None,
    like: str | None,
) -> tuple[Component, Edit]:
    """The new version with its sources fetched, and what its manifest lacks."""
    sources = workspace.sources(stack.container)
    known = files.read("components", old.name)["versions"]
    if target in known and version in (None, target):
        new = component_at(files, stack, old.name, target)
        for source in named_sources(new).values():
            if not isinstance(source, GitSource) or source.commit:
                sources.tree(source)
        return new, Edit()
    model = component_at(files, stack, old.name, like) if like else old
    found = next_source(workspace, stack.container, model, target, version)
    if not found.version:
        raise InputError("the source's name tells no version", hint="add --version VERSION")
    require_version(found.version)
    if found.version in known:
        new = component_at(files, stack, old.name, found.version)
        is_pinned = not isinstance(new.source, GitSource) or new.source.commit
        if not is_pinned or sources.identity(new.source) != sources.identity(found.source):
            raise InputError(
                f"{old.name} has a version {found.version} already, with another source",
                hint="give this one another name with --version",
                location=new.location,
            )
        return new, Edit()
    new = replace(
        model, version=found.version, source=found.source, git_describe=found.git_describe
    )
    if warning := secrets_warning(new.source):
        workspace.reporter.warning(warning)
    if model.git_describe and not new.git_describe:
        workspace.reporter.warning(f"set 'git-describe' for {new.version} by hand")
    for extra, source in model.extra_sources.items():
        if model.version in str(getattr(source, "places", getattr(source, "ref", ""))):
            workspace.reporter.warning(f"the extra source {extra} is still that of {model.version}")
    return new, new_version(files, model, new, keeps_stand_in=found.is_alike)


def _current(catalog: Catalog) -> tuple[CatalogFiles, Stack]:
    return CatalogFiles(catalog.project), catalog.reload()


def _relock(workspace: Workspace, catalog: Catalog, done: Bump) -> None:
    files, stack = _current(catalog)
    if relock(workspace, stack, path := lock_path(files, stack)):
        done.written.append(path)


def _derive(workspace: Workspace, catalog: Catalog, before: Stack, done: Bump) -> None:
    name = done.old.name
    earlier = StackDeriver(workspace, before).builder.journal.derivations(done.old)
    files, unlocked = _current(catalog)
    stack = with_lock(files, unlocked)
    done.results = StackDeriver(workspace, stack).derive_all([name])
    result, lock = done.results.get(name), stack.container.lock
    if lock and isinstance(result, RocstackError) and result.kind == "missing-dependency":
        workspace.reporter.warning(f"{name} needs more than the lock has; looking beyond it")
        stack = with_commits(unlocked, lock.sources)
        done.results = StackDeriver(workspace, stack).derive_all([name])
    if not isinstance(result := done.results.get(name), Derivation):
        return
    done.change = ListChange("declared", list(result.added), list(result.unused))
    if earlier:
        now, then = ({*each.build_depends, *each.needs} for each in (result, earlier[0].derivation))
        done.change = ListChange("derived", sorted(now - then), sorted(then - now))
    if path := write_derived(files, unlocked, name, result):
        done.written.append(path)
        _relock(workspace, catalog, done)
