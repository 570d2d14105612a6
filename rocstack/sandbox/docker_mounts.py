"""Turning a session's mounts into plain bind mounts, which every engine has."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from rocstack.sandbox.docker_job import PRIVATE
from rocstack.sandbox.protocol import Mount
from rocstack.sandbox.system_mounts import system_mounts
from rocstack.util.errors import MachineError, disk_full
from rocstack.util.files import remove_tree


def bind_mounts(folder: Path, mounts: Sequence[Mount], *, gpu: bool) -> list[Mount]:
    """`mounts`, after PRIVATE and the system's, which lie in the session's `folder`."""
    (folder / "private").mkdir()
    binds = [Mount(folder / "private", PRIVATE), *system_mounts(folder, gpu=gpu)]
    for mount in mounts:
        if mount.changes:
            _copy_once(mount.source, mount.changes)
            mount = Mount(mount.changes, mount.target, writable=True)
        binds.append(mount)
    for mount in binds:
        outer = _enclosing(mount, binds)
        if outer and (outer.writable or outer.target == PRIVATE):
            _make_point(mount, outer)
    return binds


def points_in_root(binds: Sequence[Mount]) -> list[str]:
    """The paths that the engine may have to create in the root itself, deepest first."""
    targets = [PurePosixPath(m.target) for m in binds if not _enclosing(m, binds)]
    paths = {str(path) for target in targets for path in (target, *target.parents)}
    return sorted(paths - {"/", "/sys", "/tmp", "/var", "/var/tmp", PRIVATE}, reverse=True)


def _enclosing(mount: Mount, binds: Sequence[Mount]) -> Mount | None:
    around = [other for other in binds if mount.target.startswith(f"{other.target}/")]
    return max(around, key=lambda other: len(other.target), default=None)


def _make_point(mount: Mount, outer: Mount) -> None:
    """The engine would make it as root, in a folder that the user has to be able to remove."""
    point = outer.source.resolve() / mount.target.removeprefix(f"{outer.target}/")
    # A link that an earlier job left there means something else on the host.
    if point.resolve() != point or point.exists():
        return
    point.parent.mkdir(parents=True, exist_ok=True)
    if mount.source.is_dir():
        point.mkdir()
    else:
        point.touch()


def _copy_once(source: Path, changes: Path) -> None:
    """An overlay takes privileges that a container should not have, so the job gets a copy."""
    complete = changes.with_name(f".{changes.name}.complete")
    if complete.exists() and changes.is_dir():
        return
    draft = changes.with_name(f".{changes.name}.draft")
    for stale in (complete, draft):
        remove_tree(stale)
    _copy(source, draft)
    if changes.is_dir():
        # The namespace back end began this work. Its overlay marks a deletion with a device.
        for path in changes.rglob("*"):
            if not path.is_symlink() and path.is_char_device():
                remove_tree(draft / path.relative_to(changes))
        _copy(changes, draft)
        subprocess.run(["find", draft, "-type", "c", "-delete"], check=False)
        remove_tree(changes)
    draft.rename(changes)
    complete.touch()


def _copy(source: Path, target: Path) -> None:
    options = ("--archive", "--reflink=auto", "--remove-destination", "--no-target-directory")
    cp = [shutil.which("cp") or "cp", *options, str(source.resolve()), str(target)]
    done = subprocess.run(cp, capture_output=True, text=True, errors="replace", env={})
    if "No space left on device" in done.stderr:
        raise disk_full()
    if done.returncode:
        raise MachineError(f"cannot copy {source}", evidence=done.stderr.splitlines()[:3])
