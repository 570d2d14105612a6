"""How a root shows an installed folder: read-only, with the built components laid over it.

An overlay takes privileges that a container should not have. So the few inner folders in which
something differs are made anew, and each of their other entries is bound from the original.
"""

import os
import posixpath
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from rocstack.distro.component_deb import checked
from rocstack.distro.plan import LocalPackage, Plan
from rocstack.model.folder import Folder, FolderContents
from rocstack.model.parts import LIBRARY_FOLDER, with_folders
from rocstack.sandbox.protocol import Job, Mount, Root, Sandbox
from rocstack.sources.installed import walk
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import InputError
from rocstack.util.files import remove_tree
from rocstack.util.keys import key_of

# bubblewrap takes 9,000 arguments, and a mount is three.
_MOST_MOUNTS = 2800
_UNPACK = 'for deb in /.rocstack/debs/*; do dpkg-deb --extract "$deb" /.rocstack/built; done'
# A built file, the target of a link, or nothing.
_Change = Path | str | None


def folder_mounts(cache: Cache, sandbox: Sandbox, base: Root, plan: Plan) -> tuple[Mount, ...]:
    built = [package for _, package in sorted(plan.local.items()) if not package.folder]
    mounts = []
    for contents in plan.folders:
        folder = contents.folder
        if not built and not contents.altered:
            mounts += [Mount(folder.path.resolve(), place) for place in folder.places]
            continue
        key = key_of([contents.inputs, folder.prefix, [package.sha256 for package in built]])
        make = partial(_make_views, sandbox, base, contents, built)
        record = cache.obtain(Area.FOLDERS, key, lambda f: read_record(f / "record.json"), make)
        entry = cache.path(Area.FOLDERS, key)
        for number, (place, bound) in enumerate(zip(folder.places, record["bound"], strict=True)):
            top = folder.path.resolve()
            mounts.append(Mount(top if bound is None else entry / str(number), place))
            mounts += [Mount(top / name, f"{place}/{name}") for name in bound or ()]
    if len(mounts) > _MOST_MOUNTS:
        raise InputError(
            f"{plan.folders[0].folder.path} has too many files beside those of built components",
            kind="folder",
            hint="take those components from the folder too",
        )
    return tuple(mounts)


def _make_views(
    sandbox: Sandbox,
    base: Root,
    contents: FolderContents,
    built: Sequence[LocalPackage],
    entry: Path,
) -> None:
    folder, tree = contents.folder, entry / "built"
    _unpack(sandbox, base, built, tree)
    paths = [f"/{name}" for name, status in walk(tree) if not stat.S_ISDIR(status.st_mode)]
    hidden: dict[str, _Change] = dict.fromkeys(_replaced(folder, paths))
    bound = []
    for number, place in enumerate(folder.places):
        # Its own places are one folder under two names.
        names = folder.own_places if place in folder.own_places else [place]
        added = {
            _resolved(folder, path.removeprefix(f"{name}/")): tree / path[1:]
            for name in names
            for path in paths
            if path.startswith(f"{name}/")
        }
        changes = {**contents.altered, **hidden, **added}
        view = entry / str(number)
        bound.append(_make_view(folder.path.resolve(), changes, view) if changes else None)
    remove_tree(tree)
    write_record(entry / "record.json", {"bound": bound})


def _unpack(sandbox: Sandbox, base: Root, built: Sequence[LocalPackage], tree: Path) -> None:
    tree.mkdir()
    if built:
        mounts = [Mount(package.path, f"/.rocstack/debs/{package.name}") for package in built]
        with sandbox.open(base, [*mounts, Mount(tree, "/.rocstack/built", True)]) as session:
            checked(session.run(Job(["sh", "-ec", _UNPACK])), "dpkg-deb")


def _replaced(folder: Folder, built: Sequence[str]) -> Iterator[str]:
    """The folder's own copies of built files, which would be found first."""
    for path in built:
        name = path.removeprefix(f"{folder.prefix}/")
        library = re.fullmatch(f"{LIBRARY_FOLDER}/(.*)", name)
        twins = [f"{inner}/{library[1]}" for inner in folder.library_folders] if library else [name]
        for twin in (_resolved(folder, twin) for twin in twins if not twin.startswith("/")):
            if os.path.lexists(folder.path / twin) and not (folder.path / twin).is_dir():
                yield twin


def _resolved(folder: Folder, name: str) -> str:
    """Where a file of this name lands, by way of the folder's links."""
    top = folder.path.resolve()
    parent = Path(os.path.realpath(top / posixpath.dirname(name)))
    if not parent.is_relative_to(top):
        return name
    return str(parent.relative_to(top) / posixpath.basename(name))


def _target_within(top: Path, link: Path) -> str:
    """An absolute target would lead from a view to the folder as it is elsewhere."""
    target, end = os.readlink(link), Path(os.path.realpath(link))
    is_inner = target.startswith("/") and end.is_relative_to(top)
    return os.path.relpath(end, link.parent) if is_inner else target


def _make_view(top: Path, changes: Mapping[str, _Change], view: Path) -> list[str]:
    """Fill `view`, and return the names in it that are mount points."""
    opened = ["", *with_folders(map(posixpath.dirname, changes))]
    made, bound = {*opened, *changes}, []
    for inner in opened:
        (view / inner).mkdir()
        (view / inner).chmod(0o755)
        is_there = (top / inner).is_dir() and (top / inner).resolve() == top / inner
        for base in sorted(os.listdir(top / inner)) if is_there else ():
            if (name := posixpath.join(inner, base)) in made:
                continue
            if (top / name).is_symlink():
                (view / name).symlink_to(_target_within(top, top / name))
                continue
            (Path.mkdir if (top / name).is_dir() else Path.touch)(view / name)
            bound.append(name)
    for name, change in changes.items():
        if isinstance(change, Path) and name not in opened:
            os.link(change, view / name, follow_symlinks=False)
        elif isinstance(change, str) and name not in opened:
            (view / name).symlink_to(change)
    return bound
