"""The empty package by which apt knows an installed folder and the libraries that it needs."""

import hashlib
import io
import re
from collections.abc import Collection, Mapping, Sequence

from rocstack.distro.control import MAINTAINER, stanza
from rocstack.distro.plan import LocalPackage
from rocstack.model.folder import FolderContents
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.store.areas import Area
from rocstack.store.cache import Cache

_SONAME = re.compile(r"(.+)\.so\.([\d.]+)|(.+?)-(\d[\d.]*)\.so")


def package_of(soname: str, known: Collection[str]) -> str | None:
    """The library's package among the `known`, by Debian Policy 8.1 and its usual variations."""
    match = _SONAME.fullmatch(soname.lower().replace("_", "-"))
    if not match:
        return None
    stem, version = match[1] or match[3], match[2] or match[4]
    major, joined = version.partition(".")[0], re.sub(r"-(\d+)$", r"\1", stem)
    dash = "-" if stem[-1].isdigit() else ""
    names = [
        f"{stem}{dash}{version}",
        f"{stem}{dash}{major}",
        f"{stem}-{major}",
        f"{stem}{version}",
    ]
    # As libxml2.so.2, libpython3.11.so.1.0 and libLLVM-17.so.1 have it.
    names += [stem, joined] if dash else []
    spellings = (spelling for name in names for spelling in (f"{name}t64", name))
    return next((name for name in spellings if name in known), None)


def depends_of(package: LocalPackage) -> tuple[Relation, ...]:
    return parse_relations("".join(re.findall(r"(?m)^Depends: (.*)", package.control)))


def folder_control(name: str, depends: Sequence[Relation]) -> str:
    fields = {"Package": name, "Version": "1", "Architecture": "all", "Maintainer": MAINTAINER}
    return stanza(
        fields | {"Depends": format_relations(depends), "Description": "an installed folder"}
    )


def folder_package(cache: Cache, contents: FolderContents, control: str) -> LocalPackage:
    """The same bytes on every machine and for every content, so that layers are shared."""
    members = {
        "debian-binary": b"2.0\n",
        "control.tar": _tar({"./control": control.encode()}),
        "data.tar": _tar({}),
    }
    # Every size is even, so none needs padding.
    deb = b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n".encode() + data
        for name, data in members.items()
    )
    digest = hashlib.sha256(deb).hexdigest()
    entry = cache.ensure(Area.FOLDERS, digest[:32], lambda f: (f / "folder.deb").write_bytes(deb))
    return LocalPackage(contents.folder.package, entry / "folder.deb", digest, control, contents)


def _tar(files: Mapping[str, bytes]) -> bytes:
    import tarfile

    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.GNU_FORMAT) as tar:
        top = tarfile.TarInfo(".")
        top.type, top.mode = tarfile.DIRTYPE, 0o755
        tar.addfile(top)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return stream.getvalue()
