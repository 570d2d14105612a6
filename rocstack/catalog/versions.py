"""Adding a version to a manifest, and moving a graph to it."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocstack.catalog.editable import Draft, draft_of, with_version, write_file
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.manifest import component_of, pick_version, recipe_of
from rocstack.catalog.shapes import LocatedText
from rocstack.model.stack import Archive, Component, GitSource, Source, Stack
from rocstack.util.errors import InputError
from rocstack.util.urls import public_url


@dataclass
class Edit:
    """Changes to a project's files, none of which is made before all are known to be valid."""

    drafts: list[Draft] = field(default_factory=list)
    # By its new place, each shipped patch or folder that a new version takes over.
    copies: dict[Path, Path] = field(default_factory=dict)

    def write(self) -> list[Path]:
        assert all(draft.fields for draft in self.drafts)
        for copy, shipped in self.copies.items():
            if shipped.is_dir():
                shutil.copytree(shipped, copy)
            else:
                write_file(copy, shipped.read_bytes())
        return [*self.copies, *(path for draft in self.drafts for path in draft.write())]


def require_version(text: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.+~-]{0,99}", text, re.ASCII):
        raise InputError(f"{text!r} cannot be a version", hint="give one such as 1.2.3")


def component_at(files: CatalogFiles, stack: Stack, name: str, version: str) -> Component:
    """What the graph would build with that version. It is an error if it could not."""
    manifest, entry = files.read("components", name), files.entries(stack.name)[name]

    def member(need: LocatedText) -> str:
        try:
            return stack.canonical(need)
        except InputError as error:
            error.hint, error.location = f"{name} {version} needs it: add it first", need.location
            raise

    picked = pick_version(name, manifest, version, manifest.location)
    return component_of(name, manifest, picked, entry, member)


def new_version(
    files: CatalogFiles, old: Component, new: Component, *, keeps_stand_in: bool
) -> Edit:
    """A copy of the old version's own keys, with the source and the `git-describe` of `new`."""
    manifest, draft = files.read("components", old.name), draft_of(files, "components", old.name)
    edit, top, folder = Edit(), draft.fields, draft.path.parent
    recipe = recipe_of(manifest, old.version)

    def reachable(key: str, text: LocatedText) -> str:
        origin = Path(text.location.file).parent
        if key not in ("patches", "path") or origin == folder:
            return str(text)
        # A path into the installed package would break with the next upgrade.
        path, copy = origin / text, folder / old.name / Path(text).name
        if copy.exists() and (path.is_dir() or copy.read_bytes() != path.read_bytes()):
            copy = copy.with_name(f"{new.version}-{path.name}")
        edit.copies |= {} if copy.exists() else {copy: path}
        return os.path.relpath(copy, folder)

    def written(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(name): written(name, inner) for name, inner in value.items()}
        if isinstance(value, tuple):
            return [written(key, item) for item in value]
        if isinstance(value, LocatedText):
            return reachable(key, value)
        return value if value is None or isinstance(value, bool) else str(value)

    keys = {"source": source_fields(new.source, folder)} | {
        key: written(key, value)
        for key, value in manifest["versions"][old.version].items()
        if key not in ("source", "git-describe") and value is not top.get(key)
    }
    if new.git_describe or "git-describe" in manifest:
        keys["git-describe"] = new.git_describe
    if "stand-in" in recipe and not keeps_stand_in:
        keys.pop("stand-in", None)
        keys |= {"stand-in": ""} if "stand-in" in manifest else {}
    edit.drafts.append(draft.with_value(("versions", new.version), keys))
    if len(manifest["versions"]) == 1 and "extends" not in top:
        edit.drafts += _pinned_graphs(files, old)
    return edit


def move_graph(files: CatalogFiles, edit: Edit, graph: str, name: str, version: str) -> None:
    draft = draft_of(files, "graphs", graph)
    edit.drafts = [other for other in edit.drafts if other.path != draft.path]
    edit.drafts.append(with_version(files, draft, name, version))


def source_fields(source: Source, folder: Path) -> dict[str, object]:
    """As a manifest in `folder` says it: with no password and no token."""
    fields: dict[str, object]
    if isinstance(source, Archive):
        places = list(map(public_url, source.places))
        url = places[0] if len(places) == 1 else places
        fields = {"url": url, "sha256": source.sha256, "tree": source.tree}
    elif isinstance(source, GitSource):
        url = _relative(source.url, folder) if source.url.startswith("/") else source.url
        fields = {"git": public_url(url), "commit": source.commit, "sparse": list(source.sparse)}
        fields["submodules"] = source.submodules
    else:
        fields = {"path": _relative(source.path, folder)}
    return {key: value for key, value in fields.items() if value}


def secrets_warning(source: Source) -> str | None:
    """What to tell a user whose URL was not stored as it was given."""
    urls = getattr(source, "places", [getattr(source, "url", "")])
    if bare := [public_url(url) for url in urls if public_url(url) != url.replace(";", "&")]:
        return (
            f"the manifest names {bare[0]} without the URL's login or token; to fetch it on "
            "another machine, put the login into ~/.netrc or git's credential helper there"
        )
    return None


def _relative(path: str | Path, folder: Path) -> str:
    relative = os.path.relpath(path, os.path.realpath(folder))
    return relative if relative.startswith(".") else f"./{relative}"


def _pinned_graphs(files: CatalogFiles, old: Component) -> list[Draft]:
    """Those that leave out the version would not know which of two to take."""
    drafts = []
    for graph, path in files.paths("graphs").items():
        is_damaged = files.read_leniently("graphs", path)[1]
        entry = None if is_damaged else files.entries(graph).get(old.name)
        if entry is None or "version" in entry:
            continue
        draft = draft_of(files, "graphs", graph)
        if entry.get("from") != "distro" or not draft.covers:
            drafts.append(with_version(files, draft, old.name, old.version))
    return drafts
