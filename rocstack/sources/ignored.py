"""The files in a folder that git ignores, such as .env."""

import os
import shutil
import subprocess
from pathlib import Path

from rocstack.util.errors import MachineError


def ignored_paths(folder: Path) -> list[Path]:
    """Relative to `folder`, in its own checkout and in each submodule or checkout within it.

    A folder that is ignored whole, such as an unpacked tarball, is no part of the checkout.
    """
    is_in_checkout = any((up / ".git").exists() for up in folder.parents)
    ignored: set[Path] = set()
    if is_in_checkout and not _git(folder.parent, "check-ignore", "--", f"./{folder.name}"):
        ignored |= _listed(folder)
    for top, folders, files in os.walk(folder):
        if ".git" in (*folders, *files):
            ignored |= _listed(Path(top))
        folders[:] = [name for name in folders if name != ".git" and Path(top, name) not in ignored]
    return sorted(path.relative_to(folder) for path in ignored if path != folder)


def _listed(folder: Path) -> set[Path]:
    said = _git(
        folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    return {folder / os.fsdecode(name) for name in said.split(b"\0") if name}


def _git(folder: Path, *arguments: str) -> bytes:
    """If git cannot tell, nothing is packed."""
    message = f"cannot tell which files in {folder} git ignores"
    if not shutil.which("git"):
        raise MachineError(message, hint="install git")
    argv = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    done = subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode > 1:
        evidence = os.fsdecode(done.stderr).splitlines()
        raise MachineError(message, hint="mend that, or use a tarball", evidence=evidence)
    return done.stdout
