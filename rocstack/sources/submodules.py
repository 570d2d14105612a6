"""The git submodules that a source tree names but does not hold."""

import os
import re
from pathlib import Path

_PATH = re.compile(r"^[ \t]*path[ \t]*=[ \t]*(\S[^\0\r\n]{0,200}?)[ \t\r]*$", re.MULTILINE)


def empty_submodules(tree: Path) -> list[str]:
    listing = tree / ".gitmodules"
    if listing.is_symlink() or not listing.is_file():
        return []
    with listing.open(errors="replace") as stream:
        folders = _PATH.findall(stream.read(1 << 20))
    return [folder for folder in folders if _is_empty(tree.resolve(), folder)]


def _is_empty(tree: Path, folder: str) -> bool:
    path = Path(os.path.realpath(tree / folder))
    return path.is_relative_to(tree) and not (os.path.isdir(path) and os.listdir(path))
