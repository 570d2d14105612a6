"""Small archives, well-formed and not, built in memory."""

import hashlib
import io
import os
import tarfile

MTIME = 1_600_000_000


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def entry(name, content=b"", **attributes):
    member = tarfile.TarInfo(name)
    for key, value in {"size": len(content), "mtime": MTIME, **attributes}.items():
        setattr(member, key, value)
    return member, content


def symlink(name, target):
    return entry(name, type=tarfile.SYMTYPE, linkname=str(target))


def hard_link(name, target):
    return entry(name, type=tarfile.LNKTYPE, linkname=str(target))


def tar(*entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for member, content in entries:
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def contents(folder):
    """Each file's bytes and each link's target, by relative name."""
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }
