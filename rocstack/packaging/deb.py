"""A release as Debian packages."""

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
from rocstack.packaging.release import PRINT_ARCHIVE, Part, Release, run_on_files
from rocstack.sandbox.protocol import Root, Sandbox

_BUILD = f"""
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


def make_debs(sandbox: Sandbox, root: Root, release: Release, scratch: Path) -> Iterator[Path]:
    for part in release.parts():
        name = _name(release, part.is_dev)
        (work := scratch / name).mkdir()
        sonames = () if part.is_dev else release.sonames
        lowest = {"Package": name, "Version": debian_version(release.component.version)}
        write_control(work / "control", _control(release, part), sonames, shlibs(sonames, lowest))
        if release.stack.prefix != "/usr" and (folders := release.library_folders(part)):
            (work / "loader").mkdir()
            (work / f"loader/{name}.conf").write_text("".join(f"{f}\n" for f in folders))
        run_on_files(sandbox, root, release, part.paths, work, _BUILD)
        file_name = f"{name}_{release.version}_{release.architecture}.deb"
        yield (work / "package.deb").rename(work / file_name)


def _name(release: Release, is_dev: bool) -> str:
    return release.component.package + ("-dev" if is_dev else "")


def _control(release: Release, part: Part) -> str:
    component = release.component
    depends = [f"{component.package} (= {release.version})"] if part.is_dev else []
    depends += [*map(str, part.depends), *(_name(other, True) for other in part.dev_of)]
    virtual = () if part.is_dev else component.debian.provides
    fields = component_fields(component, release.architecture) | {
        "Package": _name(release, part.is_dev),
        "Source": component.package if part.is_dev else "",
        "Version": release.version,
        **standing_in_for(part.stands_in_for, release.version, virtual),
        # Debian may draw the line between the two parts elsewhere.
        "Replaces": ", ".join(name for each in release.parts() for name in each.stands_in_for),
        "Depends": ", ".join(depends),
        "Installed-Size": str(_kibibytes(release, part)),
        "Section": "libdevel" if part.is_dev else "libs" if release.sonames else "devel",
        "Priority": "optional",
        "Homepage": component.homepage or "",
        "Description": "",
    }
    return stanza(fields) + described(release.summary(part), release.origin)


def _kibibytes(release: Release, part: Part) -> int:
    """As dpkg-gencontrol counts: a folder's size differs between file systems, so it is 1."""
    listing, tree = release.build.listing(), release.build.tree
    return sum(
        1 if listing[path].startswith("dir") else -(-(tree / path).lstat().st_size // 1024)
        for path in part.paths
    )
