"""The index that makes a folder of packages a flat apt repository."""

import hashlib
import re
from email.utils import formatdate, parsedate_to_datetime
from pathlib import Path

from rocstack.distro.component_deb import checked
from rocstack.sandbox.protocol import Job, Mount, Root, Sandbox
from rocstack.util.files import write_atomically

_INSIDE = "/.rocstack/repository"
_DESTINATION = "/.rocstack/destination"
SIGNATURES = ("InRelease", "Release.gpg")


def write_apt_index(
    sandbox: Sandbox, root: Root, folder: Path, epoch: int, destination: Path | None = None
) -> list[Path]:
    """It covers every package in the folder, so earlier builds stay installable.

    With a `destination`, `folder` holds drafts, and the index is for when they have gone there.
    """
    mounts = [Mount(folder, _INSIDE)]
    if destination:
        mounts.append(Mount(destination, _DESTINATION))
        for path in destination.iterdir():
            if (path.suffix == ".deb" or path.is_dir()) and not (folder / path.name).exists():
                (folder / path.name).symlink_to(f"{_DESTINATION}/{path.name}")
    with sandbox.open(root, mounts) as session:
        job = Job(["dpkg-scanpackages", "--multiversion", "."], cwd=_INSIDE)
        packages = checked(session.run(job), "dpkg-scanpackages").stdout.encode()
    # apt ignores a Release that is older than the one that it has.
    date = max(epoch, _date_of((destination or folder) / "Release"))
    release = (
        f"Origin: rocstack\nLabel: rocstack\nDate: {formatdate(date, usegmt=True)}\n"
        f"SHA256:\n {hashlib.sha256(packages).hexdigest()} {len(packages)} Packages\n"
    )
    write_atomically(folder / "Packages", packages)
    write_atomically(folder / "Release", release)
    return [folder / "Packages", folder / "Release"]


def _date_of(release: Path) -> int:
    try:
        dated = re.search(r"(?m)^Date: (.*)", release.read_text())
        return int(parsedate_to_datetime(dated[1]).timestamp()) if dated else 0
    except (OSError, ValueError):
        return 0
