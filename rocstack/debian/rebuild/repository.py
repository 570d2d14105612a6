"""Putting uploads into a folder that apt can install from."""

import filecmp
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from rocstack.debian.rebuild.chain import Upload
from rocstack.distro.flat_repository import SIGNATURES, write_apt_index
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Container
from rocstack.util.delivery import deliver_files
from rocstack.util.errors import InputError
from rocstack.util.files import write_atomically
from rocstack.util.keys import key_of

# The names of the files that rebuilds have put into a folder. No other file is ever replaced.
_WRITTEN = ".rocstack-files"
_HINT = "move it away, or choose another --output; no build is run again"


def check_folder(folder: Path) -> None:
    """Before the builds: an index that something else has written is not ours to replace."""
    for index in (folder / "Release", folder / "Packages"):
        if os.path.lexists(index) and not _is_ours(folder):
            raise InputError(f"{index} was not written by rocstack", hint=_HINT)


def publish(
    workspace: Workspace, container: Container, uploads: Collection[Upload], folder: Path
) -> list[Path]:
    """Add the uploads and their logs to `folder`, and return the files of its new index."""
    cache, root = workspace.cache, workspace.roots(container).base.root
    # Two of the archive's sources may build one package.
    by_name = {file.name: file for upload in uploads for file in upload.files}
    by_name = {log_name(upload): upload.log for upload in uploads} | by_name
    folder.mkdir(parents=True, exist_ok=True)
    with cache.lock(f"repository-{key_of(str(folder))}"), cache.scratch() as drafts:
        for name, file in by_name.items():
            os.link(file, drafts / name)
        names = _check_replaceable(files := [drafts / name for name in by_name], folder)
        # With the date of the builds, a run that builds nothing leaves the index as it is.
        date = int(max(file.stat().st_mtime for file in files))
        index = write_apt_index(workspace.sandbox, root, drafts, date, folder)
        write_atomically(folder / _WRITTEN, "".join(f"{name}\n" for name in sorted(names)))
        deliver_files([*files, *index], folder)
    if any((folder / name).exists() for name in SIGNATURES):
        workspace.reporter.warning(f"the index in {folder} is new, so sign its Release again")
    return [folder / file.name for file in index]


def log_name(upload: Upload) -> str:
    """sbuild's name for it."""
    names = (file.stem for file in upload.files if file.suffix == ".changes")
    return f"{next(name for name in names if not name.endswith('_source'))}.build"


def _check_replaceable(files: Sequence[Path], folder: Path) -> set[str]:
    """The names of all the files that are ours once these are there."""
    if (folder / _WRITTEN).is_file():
        names = set((folder / _WRITTEN).read_text(errors="replace").splitlines())
    else:
        # Releases before 0.2.0 kept no list, and wrote only these.
        kinds = (".deb", ".udeb", ".ddeb", ".changes", ".buildinfo") if _is_ours(folder) else ()
        names = {path.name for path in folder.iterdir() if path.suffix in kinds}
    for file in files:
        if not os.path.lexists(there := folder / file.name):
            names.add(file.name)
        elif file.name not in names and not (there.is_file() and filecmp.cmp(file, there, False)):
            raise InputError(f"{there} is not from a rebuild, and would be replaced", hint=_HINT)
    return names


def _is_ours(folder: Path) -> bool:
    release = folder / "Release"
    is_listed = (folder / _WRITTEN).exists() and not release.exists()
    return is_listed or (release.is_file() and b"Origin: rocstack\n" in release.read_bytes())
