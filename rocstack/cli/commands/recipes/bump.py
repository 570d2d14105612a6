from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import click

from rocstack.catalog.edit import write_derived
from rocstack.catalog.editable import draft_of
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import lock_path, named_sources, read_lock, with_commits, with_lock
from rocstack.catalog.versions import (
    Edit,
    component_at,
    move_graph,
    new_version,
    require_version,
    secrets_warning,
    source_fields,
)
from rocstack.cli.options.common import (
    catalog_files,
    complete_component,
    invocation,
    json_option,
    repeated_options,
    stack_options,
)
from rocstack.cli.options.settings import open_workspace, settings_options, show_failures
from rocstack.cli.terminal import output
from rocstack.cli.views.derivations import derived_json, show_derivation
from rocstack.derive.derive_run import Derived, StackDeriver
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.locking.lock import relock
from rocstack.mend.next_source import next_source
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, GitSource, Stack
from rocstack.util.errors import InputError, RocstackError


@dataclass
class _Bump:
    """A move from one version to another, as far as it has come."""

    old: Component
    new: Component
    written: list[Path]
    results: Derived = field(default_factory=dict)
    # The old version's derived list, where the cache has it.
    old_list: list[str] | None = None


@click.command("bump")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.argument("target", metavar="VERSION|URL|PATH|[REPO]@REV")
@click.option("--version", metavar="VERSION", help="What to call it.  [default: from its name]")
@click.option("--like", metavar="VERSION", help="Copy this version's recipe, not the graph's.")
@click.option("--no-derive", is_flag=True, help="Stop before anything is built.")
@stack_options
@partial(settings_options, locked=False)
@json_option
def command(
    stack: Stack,
    settings: Settings,
    name: str,
    target: str,
    version: str | None,
    like: str | None,
    no_derive: bool,
) -> None:
    """Move a component to another version or commit, and show how its list changes.

    The source is fetched and added to the manifest with its checksum. The graph and its lock
    follow. Then the new version is derived, and its list is stored. Shipped files stay as they
    are: the project gets its own.

    \b
    Examples:
      rocstack bump rocr-runtime 6.4.3
      rocstack bump rocrand --graph rocm-7.2 @develop --no-derive
      rocstack bump thunk https://example.org/thunk.tar.gz --version 6.2.0
    """
    old = stack.nodes[stack.canonical(name)]
    if not isinstance(old, Component):
        raise InputError(
            f"the graph '{stack.name}' does not build {old.name}", hint=f"add --build {old.name}"
        )
    if repeated_options("source", "define"):
        raise InputError(
            "--source and -D are for one run, and bump stores what it finds",
            kind="usage",
            hint="give the source after the component's name, and put options into the manifest",
        )
    if version is not None:
        require_version(version)
    # A lock that cannot be read must stop this before any file is changed.
    read_lock(lock_path(catalog_files(), stack))
    failure = None
    with open_workspace(settings) as workspace:
        new, edit = _prepared(workspace, stack, old, target, version, like)
        move_graph(catalog_files(), edit, stack.name, old.name, new.version)
        bump = _Bump(old, new, edit.write())
        try:
            _relock(workspace, bump)
            if not no_derive:
                _derive(workspace, stack, bump)
        except RocstackError as error:
            failure = error
    _show(bump, failure)
    failures = [(n, each) for n, each in bump.results.items() if isinstance(each, RocstackError)]
    status = show_failures([*failures, (old.name, failure)])
    if status or no_derive:
        when = "once it is mended" if status else "to check its lists"
        output.note(
            f"the graph now has {new.version}; {when}, run 'rocstack derive {name} --write'"
        )
    output.finish(status)


def _prepared(
    workspace: Workspace,
    stack: Stack,
    old: Component,
    target: str,
    version: str | None,
    like: str | None,
) -> tuple[Component, Edit]:
    """The new version with its sources fetched, and what its manifest lacks."""
    files, sources = catalog_files(), workspace.sources(stack.container)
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


def _current() -> tuple[CatalogFiles, Stack]:
    """The files as they are by now, under the options of this command line."""
    files = invocation().files = CatalogFiles(catalog_files().project)
    return files, stack_options(lambda stack, **_: stack)(**click.get_current_context().params)


def _relock(workspace: Workspace, bump: _Bump) -> None:
    files, stack = _current()
    if relock(workspace, stack, path := lock_path(files, stack)):
        bump.written.append(path)


def _derive(workspace: Workspace, before: Stack, bump: _Bump) -> None:
    name = bump.old.name
    if earlier := StackDeriver(workspace, before).builder.journal.derivations(bump.old):
        bump.old_list = _listed(earlier[0].derivation)
    files, unlocked = _current()
    stack = with_lock(files, unlocked)
    results = StackDeriver(workspace, stack).derive_all([name])
    result, lock = results.get(name), stack.container.lock
    if lock and isinstance(result, RocstackError) and result.kind == "missing-dependency":
        workspace.reporter.warning(f"{name} needs more than the lock has; looking beyond it")
        results = StackDeriver(workspace, with_commits(unlocked, lock.sources)).derive_all([name])
    bump.results = results
    if isinstance(result := results.get(name), Derivation) and (result.added or result.unused):
        if (draft := draft_of(files, "components", name)).covers:
            draft.with_value(("versions", bump.new.version), {}).write()
        files, stack = _current()
        bump.written += filter(None, [write_derived(files, stack, name, result)])
        _relock(workspace, bump)


def _listed(derivation: Derivation) -> list[str]:
    return sorted({*derivation.build_depends, *derivation.needs})


def _show(bump: _Bump, failure: RocstackError | None) -> None:
    old, new, result = bump.old, bump.new, bump.results.get(bump.old.name)
    source = source_fields(new.source, catalog_files().project / "components")
    written, added, removed, change = list(dict.fromkeys(bump.written)), [], [], None
    if isinstance(result, Derivation):
        show_derivation(old.name, result)
        since, added, removed = "declared", result.added, result.unused
        if bump.old_list is not None:
            now, then = set(_listed(result)), set(bump.old_list)
            since, added, removed = "derived", sorted(now - then), sorted(then - now)
        change = {"since": since, "added": added, "removed": removed}
    document: dict[str, object] = {
        "component": old.name,
        "old": old.version,
        "new": new.version,
        "source": source,
    }
    document |= {"written": written, "change": change, **derived_json(bump.results)}
    output.document(document | ({"error": failure.to_json()} if failure else {}))
    output.say(f"{old.name}: {old.version} -> {new.version}", bold=True)
    for key in ("sha256", "commit"):
        if key in source:
            output.say(f"  {key} {source[key]}")
    if change:
        words = [*(f"+{name}" for name in added), *(f"-{name}" for name in removed)]
        output.say(f"  against the {change['since']} list: {' '.join(words) or 'no change'}")
    for path in written:
        output.say(f"  wrote {path}")
