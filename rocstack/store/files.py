"""File operations that leave nothing half-done."""

import hashlib
import json
import os
import shutil
import stat
import threading
from pathlib import Path
from typing import Any

from rocstack.core.errors import MachineError
from rocstack.core.keys import key_of

FORMAT = 1


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_record(path: Path, record: dict[str, Any]) -> None:
    sealed = {"format": FORMAT, "seal": key_of(record), **record}
    write_atomically(path, json.dumps(sealed, sort_keys=True, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any] | None:
    """What `write_record` stored. A missing or damaged record is None: the work is redone."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(record, dict) or not isinstance(version := record.pop("format", None), int):
        return None
    if version > FORMAT:
        raise MachineError(
            f"{path} was written by a newer rocstack (format {version})",
            hint="upgrade rocstack, or point ROCSTACK_CACHE_DIR at another folder",
        )
    seal = record.pop("seal", None)
    return record if seal in (None, key_of(record)) else None


def remove_tree(path: Path) -> None:
    """Remove a file or a folder, also where a build or an overlay left folders locked."""
    if path.is_symlink() or path.is_file():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        unlock_folders(path)
        shutil.rmtree(path)


def unlock_folders(top: Path) -> None:
    """Give the owner full access to every folder under `top`. Links are not followed."""
    pending = [str(top)]
    while pending:
        folder = pending.pop()
        mode = os.lstat(folder).st_mode
        if mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(folder, mode | stat.S_IRWXU)
        with os.scandir(folder) as entries:
            pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
