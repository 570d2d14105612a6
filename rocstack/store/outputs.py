"""What a build installed. The tree is the build's own work, so no link in it is followed."""

import os
import stat
from pathlib import Path

from rocstack.util.errors import BuildError
from rocstack.util.files import sha256_of

Listing = dict[str, str]


def list_tree(tree: Path) -> Listing:
    """Each path with "dir" (of mode 755), "dir MODE", "link TARGET" or "file MODE SHA256".

    A hard link adds a space and the first of the file's paths to that.
    The modes are those that it finds. It leaves the tree open to its owner: see `as_stored`.
    """
    _open_folder(tree, tree.lstat().st_mode)
    listing: Listing = {}
    inodes: dict[int, list[str]] = {}
    pending = [""]
    while pending:
        folder = pending.pop()
        for name in os.listdir(tree / folder):
            path = f"{folder}{name}"
            status = os.lstat(tree / path)
            mode = status.st_mode
            if stat.S_ISDIR(mode):
                listing[path] = f"dir {stat.S_IMODE(mode):o}".removesuffix(" 755")
                _open_folder(tree / path, mode)
                pending.append(f"{path}/")
            elif stat.S_ISLNK(mode):
                listing[path] = f"link {os.readlink(tree / path)}"
            elif stat.S_ISREG(mode):
                inodes.setdefault(status.st_ino, []).append(path)
            else:
                raise BuildError(
                    f"the build installed /{path}, which is no file, folder or link", kind="output"
                )
    for first, *others in map(sorted, inodes.values()):
        listing[first] = _file_entry(tree / first)
        listing |= dict.fromkeys(others, f"{listing[first]} {first}")
    return dict(sorted(listing.items()))


def as_stored(listing: Listing) -> Listing:
    """The listing of the same tree once its owner can read each file and change each folder."""

    def opened(entry: str) -> str:
        kind, _, rest = entry.partition(" ")
        if kind == "link" or not rest:
            return entry
        mode, space, digest = rest.partition(" ")
        wanted = int(mode, 8) | (stat.S_IRWXU if kind == "dir" else stat.S_IRUSR)
        return "dir" if (kind, wanted) == ("dir", 0o755) else f"{kind} {wanted:o}{space}{digest}"

    return {path: opened(entry) for path, entry in listing.items()}


def regular_files(listing: Listing) -> list[str]:
    return [path for path, what in listing.items() if what.startswith("file ")]


def _file_entry(path: Path) -> str:
    mode = stat.S_IMODE(path.lstat().st_mode)
    if not mode & stat.S_IRUSR:
        os.chmod(path, mode | stat.S_IRUSR)
    return f"file {mode:o} {sha256_of(path)}"


def _open_folder(folder: Path, mode: int) -> None:
    if mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(folder, mode | stat.S_IRWXU)
