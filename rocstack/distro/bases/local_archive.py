"""A flat apt archive of a lock's base packages."""

import hashlib
import os
import re
import subprocess
from collections.abc import Mapping
from email.utils import formatdate
from pathlib import Path

from rocstack.catalog.lock import stale
from rocstack.model.stack import Lock
from rocstack.sandbox import host


def write_archive(folder: Path, suite: str, lock: Lock, debs: Mapping[str, Path]) -> None:
    """`debs` are downloads, each named by its sha256."""
    dpkg_deb = host.require_program("dpkg-deb")
    stanzas, versions = [], {}
    for name, path in debs.items():
        os.link(path, folder / f"{name}.deb")
        control = subprocess.run([dpkg_deb, "--field", path], capture_output=True).stdout
        fields = dict(re.findall(rb"(?m)^(Package|Version): (\S+)", control))
        versions[fields.get(b"Package", b"").decode()] = fields.get(b"Version", b"").decode()
        where = f"Filename: ./{name}.deb\nSize: {path.stat().st_size}\nSHA256: {path.name}\n\n"
        stanzas.append(control + where.encode())
    require_versions(lock, versions)
    index = b"".join(stanzas)
    (folder / "Packages").write_bytes(index)
    # Newer versions of mmdebstrap look for the essential packages in this suite alone.
    (folder / "Release").write_text(
        f"Suite: {suite}\nCodename: {suite}\nDate: {formatdate(0, usegmt=True)}\n"
        f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
    )


def require_versions(lock: Lock, found: Mapping[str, str]) -> None:
    """`found` has the version of each package that the lock's files turned out to hold."""
    pinned = {name: pin["Version"] for name, pin in lock.base.items()}
    if differing := sorted(n for n in {*pinned, *found} if pinned.get(n) != found.get(n)):
        raise stale(
            lock,
            "its files do not make the base system that it lists",
            hint="restore it from version control, or write it anew with 'rocstack lock'",
            evidence=[
                f"{n}: {pinned.get(n, 'absent')} in the lock, {found.get(n, 'absent')} here"
                for n in differing[:8]
            ],
        )
