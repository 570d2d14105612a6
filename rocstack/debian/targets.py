"""From what a user names, be it a .dsc, a tree or a name, to a source package on the disk."""

import hashlib
import os
import re
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from rocstack.debian.dsc import (
    Dsc,
    find_in_index,
    read_dsc,
    read_tree,
)
from rocstack.execution.workspace import Workspace
from rocstack.model.relations import PACKAGE_NAME
from rocstack.model.stack import Container
from rocstack.roots.roots import Roots
from rocstack.sources.download import WrongChecksum
from rocstack.sources.folder_digest import file_times
from rocstack.util.errors import InputError, Location
from rocstack.util.files import sha256_of
from rocstack.util.tree_writer import FIXED_TIME

DSC_NAME = "package.dsc"
# A path to a .dsc or to a tree, or else the name of a source package in the distribution.
Target = Path | str
_TARGET_HINT = "give a .dsc, a folder that holds debian/, or the name of a source package"


@dataclass(frozen=True)
class SourcePackage:
    """A source package, ready to be built.

    `folder` has package.dsc and the files that it lists, or else `is_unpacked`. `tree` is the
    user's own folder, where the target was one.
    """

    dsc: Dsc
    folder: Path
    is_unpacked: bool = False
    tree: Path | None = None


def is_dsc(path: Path) -> bool:
    return path.suffix.lower() == ".dsc" and not path.is_dir()


def is_source_tree(path: Path) -> bool:
    return any(os.path.isfile(path / "debian" / name) for name in ("control", "control.in"))


def parse_target(text: str) -> Target:
    """A bare name means the folder of that name only if that is a source tree."""
    path = Path(os.path.expanduser(text))
    if re.fullmatch(PACKAGE_NAME, text) and not is_dsc(path) and not is_source_tree(path):
        return text
    if not text or not os.path.exists(path):
        raise InputError(f"there is no {text[:200]!r}", hint=_TARGET_HINT)
    if is_dsc(path) or is_source_tree(path):
        return path
    if (whole := path.resolve()).name == "debian" and is_source_tree(whole.parent):
        return whole.parent
    what = "has no debian/control" if path.is_dir() else "is not a .dsc"
    raise InputError(f"{text} {what}", hint=_TARGET_HINT)


def open_source(
    workspace: Workspace, container: Container, target: Target, scratch: Path
) -> SourcePackage:
    """What has to be fetched or copied goes into a new folder in `scratch`, an empty folder."""
    if isinstance(target, Path) and target.is_dir():
        return _open_tree(target, scratch)
    (files := scratch / "files").mkdir(parents=True)
    dsc = (
        _copy(target, files)
        if isinstance(target, Path)
        else _fetch(workspace, container, target, files)
    )
    # Progress lines show this folder's name.
    return SourcePackage(dsc, files.rename(scratch / f"{dsc.name}_{dsc.version}"))


def copy_originals(dsc: Dsc, tree: Path, folder: Path) -> bool:
    """Copy upstream's tarballs from beside the tree, and say whether there are any."""
    stem, parent = re.escape(f"{dsc.name}_{dsc.upstream_version}.orig"), tree.resolve().parent
    original = re.compile(rf"{stem}(-[\w-]+)?\.tar\.(gz|bz2|xz|lzma)(\.asc)?")
    for place in (parent / "tarballs", parent):
        for path in filter(lambda path: original.fullmatch(path.name), place.glob("*")):
            shutil.copyfile(path, folder / path.name)
    return any(folder.iterdir())


def sources_indexes(roots: Roots) -> list[Path]:
    """The container's own, and those of its further suites, such as experimental or backports."""
    suites = [each.suite for each in roots.container.repositories if not each.url]
    return [path for suite in (None, *suites) for path in roots.index_file("Sources", suite)]


def _open_tree(tree: Path, scratch: Path) -> SourcePackage:
    dsc = read_tree(tree)
    has_upstream = any(name != "debian" and name[0] != "." for name in os.listdir(tree))
    if has_upstream or "-" not in dsc.version:
        return SourcePackage(dsc, tree.resolve(), is_unpacked=True, tree=tree)
    (folder := scratch / f"{dsc.name}_{dsc.version}").mkdir(parents=True)
    _pack(dsc, tree, folder)
    return SourcePackage(dsc, folder, tree=tree)


def _pack(dsc: Dsc, tree: Path, folder: Path) -> None:
    """Some teams keep only debian/ in git, with upstream's tarballs in the folder above."""

    def normalised(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.mtime = times.get(member.name.removeprefix("debian/"), FIXED_TIME)
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    times = file_times(tree.resolve() / "debian")
    if not copy_originals(dsc, tree, folder):
        stem = f"{dsc.name}_{dsc.upstream_version}.orig"
        raise InputError(
            f"{tree} holds only debian/, and there is no {stem}.tar.* in {tree.resolve().parent}",
            hint="fetch upstream's tarball with 'origtargz' or 'uscan'",
        )
    packaging = folder / f"{dsc.name}_{dsc.version.split(':', 1)[-1]}.debian.tar.xz"
    with tarfile.open(packaging, "w:xz") as archive:
        archive.add(tree.resolve() / "debian", "debian", filter=normalised)
    lines = [f"Format: 3.0 (quilt)\nSource: {dsc.name}\nVersion: {dsc.version}\nFiles:\n"]
    for path in sorted(folder.iterdir()):
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
        lines.append(f" {digest.hexdigest()} {path.stat().st_size} {path.name}\n")
    (folder / DSC_NAME).write_text("".join(lines))


def _fetch(workspace: Workspace, container: Container, name: str, folder: Path) -> Dsc:
    roots = workspace.roots(container)
    place, sha256 = find_in_index(sources_indexes(roots), name, container.name)
    pool, _, dsc_name = place.rpartition("/")

    def fetch(name: str, sha256: str) -> Path:
        return roots.downloads.source_file(f"{pool}/{name}", sha256)

    dsc = read_dsc(shutil.copyfile(fetch(dsc_name, sha256), folder / DSC_NAME), dsc_name)
    for file, sha256 in dsc.files.items():
        shutil.copyfile(fetch(file, sha256), folder / file)
    return dsc


def _copy(path: Path, folder: Path) -> Dsc:
    dsc = read_dsc(path)
    shutil.copyfile(path, folder / DSC_NAME)
    for name, sha256 in dsc.files.items():
        _copy_checked(path, name, sha256, folder)
    return dsc


def _copy_checked(dsc: Path, name: str, sha256: str, folder: Path) -> None:
    beside, location = dsc.parent / name, Location(str(dsc))
    if name == DSC_NAME or not beside.is_file():
        hint = "put every file that the .dsc lists into its folder"
        raise InputError(f"{name} is missing", hint=hint, location=location)
    try:
        found = sha256_of(beside)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}", location=location) from None
    if found != sha256:
        raise WrongChecksum(
            f"{name} has the sha256 {found}, and the .dsc says {sha256}",
            hint="fetch it again, or make the .dsc anew with 'dpkg-source -b'",
            location=location,
        )
    shutil.copyfile(beside, folder / name)
