"""A release as Debian packages."""

import stat
from collections.abc import Iterator
from pathlib import Path

from rocstack.distro.component_deb import shlibs, write_control
from rocstack.distro.control import (
    component_fields,
    debian_version,
    described,
    standing_in_for,
    stanza,
)
from rocstack.packaging.release import PRINT_ARCHIVE, Part, Release, Tools

_ENDINGS = {"runtime": "", "dev": "-dev", "debug": "-dbgsym"}
# Makes package.deb, with the folder `control` as its DEBIAN folder.
BUILD_DEB = f"""
mkdir -m 755 files
{PRINT_ARCHIVE} | tar --extract --preserve-permissions --directory=files
if [ -d loader ]; then install -D -m 644 -t files/etc/ld.so.conf.d loader/*; fi
cd files
rm -rf DEBIAN
find . -type f -printf '%P\\0' | LC_ALL=C sort -z | xargs -0 -r md5sum -- > ../control/md5sums
if [ -d etc ]; then find etc -type f -printf '/%p\\n' | LC_ALL=C sort > ../control/conffiles; fi
cp -r ../control DEBIAN
find DEBIAN . -maxdepth 1 -exec touch --no-dereference --date="@$SOURCE_DATE_EPOCH" {{}} +
dpkg-deb --root-owner-group -Zxz -z3 --build . ../package.deb
cd .. && chmod -R u+rwX files && rm -rf files
"""


def make_debs(tools: Tools, release: Release, scratch: Path) -> Iterator[Path]:
    for part in release.parts():
        name = deb_name(release, part.role)
        (work := scratch / name).mkdir()
        sonames = release.sonames if part.role == "runtime" else ()
        lowest = {"Package": name, "Version": debian_version(release.component.version)}
        write_control(work / "control", _control(release, part), sonames, shlibs(sonames, lowest))
        is_unknown = release.stack.prefix != "/usr" and not release.suffix
        if is_unknown and (folders := release.library_folders(part)):
            (work / "loader").mkdir()
            (work / f"loader/{name}.conf").write_text("".join(f"{f}\n" for f in folders))
        tools.run(BUILD_DEB, work, release.epoch, release.tree, part.paths)
        file_name = f"{name}_{release.version}_{release.architecture}.deb"
        yield (work / "package.deb").rename(work / file_name)


def deb_name(release: Release, role: str) -> str:
    return release.package + _ENDINGS[role]


def _control(release: Release, part: Part) -> str:
    component, version, is_runtime = release.component, str(release.version), part.role == "runtime"
    ours = {other.component.package: other.package for other in release.beside}
    depends = [] if is_runtime else [f"{release.package} (= {version})"]
    depends += [str(relation.renamed(ours)) for relation in part.depends]
    depends += [deb_name(other, "dev") for other in part.dev_of]
    # It answers to the name without the suffix, and takes over such a package's files.
    plain = [component.package + _ENDINGS[part.role]] if release.suffix else []
    virtual = [*plain, *(component.debian.provides if is_runtime else ())]
    # Debian may draw the line between the two parts elsewhere.
    theirs = [name for each in release.parts() for name in each.stands_in_for]
    own_section = "libs" if release.sonames else "devel"
    fields = component_fields(component, release.architecture) | {
        "Package": deb_name(release, part.role),
        "Source": "" if is_runtime else release.package,
        "Version": version,
        **standing_in_for(part.stands_in_for, version, virtual),
        "Replaces": "" if part.role == "debug" else ", ".join([*theirs, *plain]),
        "Depends": ", ".join(depends),
        "Installed-Size": str(_kibibytes(release, part)),
        "Section": {"dev": "libdevel", "debug": "debug"}.get(part.role, own_section),
        "Priority": "optional",
        "Homepage": component.homepage or "",
        "Description": "",
    }
    return stanza(fields) + described(release.summary(part), release.origin)


def _kibibytes(release: Release, part: Part) -> int:
    """As dpkg-gencontrol counts: a folder is 1, and hard links count once."""
    files = {each.st_ino: each for each in ((release.tree / path).lstat() for path in part.paths)}
    return sum(
        1 if stat.S_ISDIR(each.st_mode) else -(-each.st_size // 1024) for each in files.values()
    )
