"""Installed folders in a graph: its entries with `from: folder`, and the option --on."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from rocstack.catalog.shapes import Fields
from rocstack.model.folder import Folder, is_system_folder
from rocstack.model.stack import Component, Provided, Stack
from rocstack.util.errors import InputError, Location

Node = Component | Provided
_LIBRARY_FOLDERS = ("lib", "lib64", "lib/*-linux-gnu*")


def folder_of(entry: Fields) -> Folder:
    """It need not be there yet: a graph is also read on machines that build nothing."""
    if "path" not in entry:
        raise InputError(
            "'from: folder' needs a path",
            hint="add 'path: /opt/rocm' or the like",
            location=entry.location,
        )
    path = Path(entry.location.file).parent / os.path.expanduser(entry["path"])
    folder = _folder_at(path, entry.locations["path"])
    return replace(folder, packages=entry.get("packages", ()), depends=entry.get("depends", ()))


def refuse_folder_keys(entry: Fields) -> None:
    for key in ("path", "depends"):
        if key in entry and entry.get("from") != "folder":
            raise InputError(
                f"'{key}' is only for a component that comes from a folder",
                hint="add 'from: folder'",
                location=entry.locations[key],
            )


def on_folder(
    stack: Stack, choice: str, own: Collection[str], manifest_of: Callable[[str], Fields]
) -> Stack:
    """The stack after `--on [NAME,...=]PATH`. The components in `own` stay as they are."""
    named = re.fullmatch(r"([\w+.,-]+)=(.+)", choice)
    kept = {name.lower() for name in own}
    folder = _folder_at(Path(os.path.expanduser(named[2] if named else choice)), None)
    if not choice or not folder.path.is_dir():
        raise InputError(
            f"--on: there is no folder {folder.path if choice else repr(choice)}",
            kind="usage",
            hint="give the top of an installation, such as /opt/rocm",
        )
    if named:
        taken = [stack.canonical(name) for name in named[1].split(",") if name]
    else:
        needed = {need for needs in stack.edges(tests=True).values() for need in needs}
        nodes = (node for name, node in stack.nodes.items() if name in needed)
        others = (node for node in nodes if kept.isdisjoint({node.name, *node.aliases}))
        taken = [node.name for node in others if _holds(folder, node, manifest_of(node.name))]
    if not taken:
        raise InputError(
            f"{folder.path} holds none of the components that the graph '{stack.name}' needs",
            kind="usage",
            hint=f"name the folder that has bin, include and lib, or say --on NAME={folder.path}",
        )
    replaced = {name: _taken_from(folder, stack.nodes[name]) for name in taken}
    return replace(stack, nodes={**stack.nodes, **replaced})


def with_joined_folders(stack: Stack) -> Stack:
    """One `Folder` for all the components that lie in one place, however they spell it."""
    members: dict[Path, dict[str, Folder]] = {}
    # The first folder also appears at the prefix, where recipes look for HIP.
    for name, node in sorted(stack.nodes.items(), key=lambda item: item[0] != "hip"):
        if isinstance(node, Provided) and node.folder:
            members.setdefault(node.folder.real, {})[name] = node.folder
    nodes = dict(stack.nodes)
    for number, same in enumerate(members.values(), 1):
        folder = replace(
            next(iter(same.values())),
            number=number,
            prefix=stack.prefix,
            packages=tuple(dict.fromkeys(r for each in same.values() for r in each.packages)),
            depends=tuple(dict.fromkeys(r for each in same.values() for r in each.depends)),
        )
        for name, node in stack.nodes.items():
            if name in same and isinstance(node, Provided):
                nodes[name] = replace(node, packages=folder.packages, folder=folder)
    joined = replace(stack, nodes=nodes) if members else stack
    _refuse_overlaps(joined)
    return joined


def _folder_at(written: Path, location: Location | None) -> Folder:
    path, real = Path(os.path.abspath(written)), Path(os.path.realpath(written))
    if Path(os.path.realpath(path)) != real:
        # A '..' came after a link.
        path = real
    for text in (str(path), str(real)):
        if is_system_folder(text):
            raise InputError(
                f"{text} cannot stand in for a component: a build's root has its own",
                kind="folder",
                hint="name a folder such as /opt/rocm; for what the distribution has installed, "
                "use 'from: distro' or --provide",
                location=location,
            )
        if re.search("[:;]", text) or not text.isprintable():
            raise InputError(
                f"a search path cannot hold {text!r}",
                kind="folder",
                hint="move the folder to a path without ':' and ';'",
                location=location,
            )
    inner = (found for pattern in _LIBRARY_FOLDERS for found in sorted(real.glob(pattern)))
    return Folder(path, real, library_folders=tuple(str(f.relative_to(real)) for f in inner))


def _holds(folder: Folder, node: Node, manifest: Fields) -> bool:
    """By any version's `outputs`. With none, the folder spares a build but displaces nothing."""
    recipes = (manifest, *(manifest.get("versions") or {}).values())
    outputs = [output for recipe in recipes for output in recipe.get("outputs", ())]
    if isinstance(node, Provided) and node.folder and not outputs:
        return True
    patterns = [
        re.sub("^lib/", f"{inner}/", re.sub(r"(\*|\{gpu\})+", "*", output))
        for output in outputs
        for inner in folder.library_folders or ["lib"]
    ]
    if not patterns:
        return isinstance(node, Component)
    return any(next(folder.real.glob(pattern), None) for pattern in patterns)


def _taken_from(folder: Folder, node: Node) -> Provided:
    if isinstance(node, Provided) and node.folder:
        own = replace(folder, packages=node.folder.packages, depends=node.folder.depends)
        return replace(node, folder=own)
    return Provided(node.name, (), node.aliases, node.summary, folder=folder)


def _refuse_overlaps(stack: Stack) -> None:
    places = [(Path(place), folder) for folder in stack.folders() for place in folder.places]
    for place, folder in places:
        for other_place, other in places:
            if other != folder and place.is_relative_to(other_place):
                raise InputError(
                    f"the folders {folder.path} and {other.path} would overlap at {place}",
                    kind="folder",
                    hint="name only the outer one, or choose another --prefix",
                    location=stack.location,
                )
