"""What a build installed. The tree is the build's own work, so no link in it is followed."""

import os
import stat
from pathlib import Path

from rocstack.util.errors import BuildError
from rocstack.util.files import sha256_of, unlock_folders

Listing = dict[str, str]


def list_tree(tree: Path) -> Listing:
    """Each path with "dir" (of mode 755), "dir MODE", "link TARGET" or "file MODE SHA256"."""
    unlock_folders(tree)
    listing: Listing = {}
    pending = [""]
    while pending:
        folder = pending.pop()
        for name in os.listdir(tree / folder):
            path = f"{folder}{name}"
            mode = os.lstat(tree / path).st_mode
            if stat.S_ISDIR(mode):
                listing[path] = f"dir {stat.S_IMODE(mode):o}".removesuffix(" 755")
                pending.append(f"{path}/")
            elif stat.S_ISLNK(mode):
                listing[path] = f"link {os.readlink(tree / path)}"
            elif stat.S_ISREG(mode):
                if not mode & stat.S_IRUSR:
                    os.chmod(tree / path, mode := mode | stat.S_IRUSR)
                listing[path] = f"file {stat.S_IMODE(mode):o} {sha256_of(tree / path)}"
            else:
                raise BuildError(
                    f"the build installed /{path}, which is no file, folder or link", kind="output"
                )
    return dict(sorted(listing.items()))


def regular_files(listing: Listing) -> list[str]:
    return [path for path, what in listing.items() if what.startswith("file ")]
