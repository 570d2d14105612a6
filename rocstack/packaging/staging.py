"""The files of a release as its deb and rpm packages hold them."""

from dataclasses import replace
from pathlib import Path

from rocstack.model.parts import with_folders
from rocstack.packaging.binaries import EDITS, binaries_in, setting_runpath, splitting_debug
from rocstack.packaging.release import PRINT_ARCHIVE, Release, Tools

_COPY = f"""
mkdir -m 755 files
{PRINT_ARCHIVE} | tar --extract --preserve-permissions --directory=files
cd files
"""


def staged(tools: Tools, release: Release, work: Path) -> Release:
    """The release with its debug symbols split off, in a copy where any file has to change.

    Binaries that install beside another release find their libraries by a RUNPATH, since the
    loader's own list could name only one release.
    """
    paths = list(release.build.listing())
    binaries = list(binaries_in(release.tree, paths))
    lines, debug = [], []
    for binary in binaries:
        if binary.has_debug_info:
            debug += (files := binary.debug_files(by_build_id=release.stack.prefix == "/usr"))
            lines.append(splitting_debug(binary, files))
    if release.suffix and (folders := sorted(_library_folders(release))):
        lines += [setting_runpath(b, folders, lambda _: None) for b in binaries if b.is_dynamic]
    if not lines:
        return release
    work.mkdir()
    script = EDITS + _COPY + "\n".join(lines)
    tools.run(script, work, release.epoch, release.tree, paths)
    return replace(release, changed_tree=work / "files", debug_files=with_folders(debug))


def _library_folders(release: Release) -> set[str]:
    own = {f.lstrip("/") for part in release.parts() for f in release.library_folders(part)}
    return own.union(*map(_library_folders, release.beside))
