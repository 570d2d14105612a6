"""A Debian source package, made by dpkg-source from sources and a debian/ folder."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rocstack.distro.component_deb import checked
from rocstack.export.binary_packages import source_name
from rocstack.export.debian_folder import Export, debian_files, patch_names, source_version
from rocstack.export.debian_rules import extra_source_folder
from rocstack.sandbox.protocol import Job, Mount, Root, Sandbox
from rocstack.util.compression import MAGIC_SIZE, compression_of

_WORK = "/.rocstack/export"
_SOURCES = "/.rocstack/sources"
_SUFFIXES: dict[str | None, str] = {"gzip": "gz", "xz": "xz", "bzip2": "bz2"}
_REPACK = (
    'tar --create --directory="$1" --sort=name --owner=0 --group=0 --numeric-owner "$2"'
    ' | xz -3 --threads=2 > "$3"'
)
# The sources' own debian/ gives way, as it does when dpkg-source unpacks them.
_ASSEMBLE = """
mv "$1" ours && cp -r --preserve=mode,timestamps "$2" "$1" && rm -rf "$1/debian"
mv ours/debian "$1" && rmdir ours
for extra in "${@:3}"; do cp -r --preserve=mode,timestamps "$extra" "$1"; done
dpkg-source --build "$1"
"""


@dataclass(frozen=True)
class Upstream:
    """An unpacked source, and the file that it came from where there is one."""

    tree: Path
    archive: Path | None


def make_source_package(
    sandbox: Sandbox,
    root: Root,
    export: Export,
    main: Upstream,
    extras: Mapping[str, Upstream],
    work: Path,
) -> None:
    """Fill `work` with the source folder, its patches applied, the tarballs and the .dsc."""
    component = export.component
    name, version = source_name(component), source_version(component)
    folder = f"{name}-{version}"
    _write_debian(export, work / folder / "debian")
    sources = {folder: (main, "orig")}
    for extra, upstream in extras.items():
        sources[extra_source_folder(extra)] = upstream, f"orig-{extra_source_folder(extra)}"
    mounts = [Mount(upstream.tree, f"{_SOURCES}/{top}") for top, (upstream, _) in sources.items()]
    env = {"SOURCE_DATE_EPOCH": str(export.epoch)}
    with sandbox.open(root, [Mount(work, _WORK, writable=True), *mounts]) as session:

        def run(script: str, *arguments: str) -> None:
            argv = ["bash", "-e", "-o", "pipefail", "-c", script, "bash", *arguments]
            checked(session.run(Job(argv, env, _WORK)), "making the source package")

        for top, (upstream, kind) in sources.items():
            stem = f"{name}_{version}.{kind}.tar"
            if upstream.archive and (suffix := _compression(upstream.archive)):
                shutil.copyfile(upstream.archive, work / f"{stem}.{suffix}")
            else:
                run(_REPACK, _SOURCES, top, f"{stem}.xz")
        run(_ASSEMBLE, folder, *(mount.target for mount in mounts))


def _write_debian(export: Export, debian: Path) -> None:
    for name, text in debian_files(export).items():
        (debian / name).parent.mkdir(parents=True, exist_ok=True)
        (debian / name).write_text(text, encoding="utf-8")
    (debian / "rules").chmod(0o755)
    for patch, name in zip(export.component.patches, patch_names(export.component), strict=True):
        shutil.copyfile(patch, debian / "patches" / name)


def _compression(archive: Path) -> str | None:
    """None for a kind that dpkg-source does not take."""
    with archive.open("rb") as stream:
        return _SUFFIXES.get(compression_of(stream.read(MAGIC_SIZE)))
