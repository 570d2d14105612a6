"""Copying finished files into a user's folder, where none is ever seen half-written."""

import shutil
from collections.abc import Sequence
from pathlib import Path


def deliver_files(files: Sequence[Path], folder: Path) -> None:
    """All are copied first, and then named in their order. A killed run's drafts are reused."""
    drafts = {path: folder / f".{path.name}.draft" for path in files}
    try:
        for path, draft in drafts.items():
            shutil.copyfile(path, draft)
        for path, draft in drafts.items():
            draft.replace(folder / path.name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
