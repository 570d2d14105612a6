"""What `--source` and `-D` change about a component, for one run."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rocstack.catalog.shapes import Fields
from rocstack.model.stack import Archive, Component, GitSource, LocalSource, Provided, Source
from rocstack.util.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from rocstack.sources.revisions import RevisionChoice

_FORGE_ARCHIVE = re.compile(r"(https?://[^/]+/.+?)(?:/-)?/(?:archive|releases/download)/")
_CMAKE_FALSE = re.compile(r"(?i)0|off|no|false|n|ignore|(.*-)?notfound|")


def with_source(node: Component | Provided, extra: str, place: str, *, offline: bool) -> Component:
    """`place` is a folder, a tarball or REPO@REV."""
    if not isinstance(node, Component):
        raise InputError(
            f"'{node.name}' comes from {node.origin}, so it has no source to replace",
            hint=f"add --build {node.name}",
        )
    if extra and extra not in node.extra_sources:
        raise InputError(
            f"'{node.name}' has no extra source '{extra}'",
            hint=did_you_mean(extra, node.extra_sources),
        )
    from rocstack.sources.revisions import revision_choice

    source: Source
    if choice := revision_choice(place):
        old = node.extra_sources[extra] if extra else node.source
        describe = not extra and asks_git(node)
        source, described = source_at(node.name, old, choice, describe=describe, offline=offline)
        source, words = replace(source, for_one_run=True), f"commit {str(source.commit)[:12]}"
        node = node if extra else replace(node, git_describe=described)
    elif os.path.exists(path := Path(os.path.expanduser(place))):
        source, words = LocalSource(path.resolve()), "a local copy"
    else:
        raise InputError(
            f"--source {node.name}: there is no {os.path.expanduser(place)}",
            hint="give a folder, a tarball, or REPO@REV; for a tarball's URL see 'rocstack bump'",
        )
    note = f"{extra or 'the source'} replaced by {words}"
    node = replace(node, stand_in=f"{node.stand_in}; {note}" if node.stand_in else note)
    if extra:
        return replace(node, extra_sources={**node.extra_sources, extra: source})
    return replace(node, source=source)


def asks_git(component: Component) -> bool:
    """Only such a build gets a repository. Others may take one as a reason to insist on git."""
    return bool(component.git_describe) or any(r.name == "git" for r in component.build_depends)


def source_at(
    name: str, old: Source, choice: "RevisionChoice", *, describe: bool, offline: bool
) -> tuple[GitSource, str | None]:
    """The commit, fetched as `old` is, and what `git describe` says of it."""
    from rocstack.sources.revisions import find_commit

    url = choice.repository or _repository_of(name, old, choice.revision)
    commit = find_commit(url, choice.revision, describe=describe, offline=offline)
    like = old if isinstance(old, GitSource) else GitSource(url)
    return GitSource(url, commit.hash, None, like.sparse, like.submodules), commit.described


def _repository_of(name: str, source: Source, revision: str) -> str:
    if isinstance(source, GitSource):
        return source.url
    if isinstance(source, LocalSource) and source.path.is_dir():
        return str(source.path)
    for place in source.places if isinstance(source, Archive) else ():
        if match := _FORGE_ARCHIVE.match(place):
            return f"{match[1]}.git"
    raise InputError(
        f"the manifest of {name} names no git repository",
        kind="usage",
        hint=f"put one before the @, as in ../{name}@{revision}",
    )


def with_features(
    entry: Fields, features: Mapping[str, Fields], defined: Mapping[str, str]
) -> Fields:
    """A graph's entry in which -D of a feature's option switches the feature, lists and all."""
    values = {_untyped(option): value for option, value in defined.items()}
    switched = {
        name: not _CMAKE_FALSE.fullmatch(values[option])
        for name, feature in features.items()
        if feature and (option := _untyped(feature["option"])) in values
    }
    chosen = entry.get("features") or Fields(entry.location)
    return entry.updated({"features": chosen.updated(switched)})


def with_options(component: Component, defined: Mapping[str, str]) -> Component:
    if not component.cmake:
        raise InputError(
            f"-D is for CMake, and {component.name} builds with steps",
            kind="usage",
            hint="change its steps or its env in the manifest; -D COMPONENT/NAME=VALUE is for "
            "one component only",
        )
    names = set(map(_untyped, defined))
    taken = {"CMAKE_INSTALL_PREFIX": "--prefix"}
    if component.gpu and component.gpu.option:
        taken[_untyped(component.gpu.option)] = "--gpu"
    for name in names & taken.keys():
        raise InputError(f"-D cannot set {name}", kind="usage", hint=f"use {taken[name]}")
    kept = {key: v for key, v in component.cmake.options.items() if _untyped(key) not in names}
    return replace(component, cmake=replace(component.cmake, options={**kept, **defined}))


def _untyped(option: str) -> str:
    return option.partition(":")[0]
