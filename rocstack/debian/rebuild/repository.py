"""Putting uploads into a folder that apt can install from."""

import os
from collections.abc import Sequence
from pathlib import Path

from rocstack.distro.flat_repository import SIGNATURES, write_apt_index
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Container
from rocstack.util.delivery import deliver_files
from rocstack.util.keys import key_of


def publish(
    workspace: Workspace, container: Container, files: Sequence[Path], folder: Path
) -> list[Path]:
    """Add `files` to what `folder` holds, and return the files of its new index."""
    cache, root = workspace.cache, workspace.roots(container).base.root
    # Two of the archive's sources may build one package.
    files = list({file.name: file for file in files}.values())
    folder.mkdir(parents=True, exist_ok=True)
    with cache.lock(f"repository-{key_of(str(folder))}"), cache.scratch() as drafts:
        for file in files:
            os.link(file, drafts / file.name)
        # With the date of the builds, a run that builds nothing leaves the index as it is.
        date = int(max(file.stat().st_mtime for file in files))
        index = write_apt_index(workspace.sandbox, root, drafts, date, folder)
        deliver_files([*files, *index], folder)
    if any((folder / name).exists() for name in SIGNATURES):
        workspace.reporter.warning(f"the index in {folder} is new, so sign its Release again")
    return [folder / file.name for file in index]
