"""Checks of a finished build: lintian's, and a comparison with the archive's packages."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.binaries.gpu_files import GpuFile
from rocstack.binaries.scan import scan_file
from rocstack.debian.rebuild.chain import Upload
from rocstack.distro.archive.packages_index import BinaryStanza
from rocstack.distro.plan import Deb
from rocstack.execution.workspace import Workspace
from rocstack.model.relations import Relation
from rocstack.roots.roots import Roots
from rocstack.sandbox.protocol import Job, Mount, Outcome, Root
from rocstack.util.errors import MachineError

ASPECTS = ("packages", "files", "depends", "sonames", "symbols", "gpu_targets")
# An aspect, a tab and a fact on each line. A symbol goes by its library, whatever the soname is.
_FACTS = r"""
say() { aspect=$1 about=$2 awk '{ print ENVIRON["aspect"] "\t" ENVIRON["about"] $0 }'; }
for deb in ./*; do
    name=$(dpkg-deb --field "$deb" Package) version=$(dpkg-deb --field "$deb" Version)
    echo "$name" | say packages
    dpkg-deb --show --showformat '${Pre-Depends}, ${Depends}\n' "$deb" | tr , '\n' |
        sed -n "s/(= $version)/(= this version)/; s/^ *\(.*[^ ]\).*/\1/p" | say depends "$name: "
    dpkg-deb --extract "$deb" /tmp/package
    find /tmp/package ! -type d -printf '/%P\n' | say files "$name: "
    find /tmp/package -type f -name '*.so*' | while read -r file; do
        soname=$(objdump -p "$file" 2> /dev/null | sed -n 's/^ *SONAME *//p')
        test -n "$soname" || continue
        echo "$soname" | say sonames
        nm -D --defined-only "$file" | cut -d' ' -f3- | say symbols "${soname%%.so*}: "
    done
    chmod -R u+rwX /tmp/package && rm -r /tmp/package
done"""
# lintian's exit status where it has found an error, and has not failed itself.
_FOUND_ERRORS = 2


@dataclass(frozen=True)
class Difference:
    """What only the new packages have, and only the archive's."""

    added: list[str]
    removed: list[str]


def lintian_tags(workspace: Workspace, roots: Roots, upload: Upload) -> list[str]:
    """The lines of the container's own lintian, such as `W: demo: no-manual-page`."""
    root = roots.root(roots.resolve([Relation.on("lintian")]))
    outcome = _run(workspace, root, upload.files, "exec lintian ./*.changes")
    if outcome.status not in (0, _FOUND_ERRORS):
        raise MachineError("lintian did not run", evidence=outcome.stderr.splitlines()[-6:])
    return [line for line in outcome.stdout.splitlines() if re.match(r"[EW]: ", line)]


def differences(
    workspace: Workspace, roots: Roots, upload: Upload, archive: Collection[BinaryStanza]
) -> dict[str, Difference]:
    """By aspect, where the upload differs from the `archive`'s packages of the same source."""
    stanzas = roots.stanzas([f"{each.name}={each.version}" for each in archive]) if archive else []
    debs = {
        each["Package"]: Deb(
            each["Package"], each["Version"], each["SHA256"], int(each["Size"]), each["Filename"]
        )
        for each in stanzas
    }
    # The archive keeps debug symbols apart.
    fresh = [package.path for package in upload.packages if not package.name.endswith("-dbgsym")]
    old, new = (
        _facts(workspace, roots, each) for each in (roots.downloads.debs(debs).values(), fresh)
    )
    return {
        name: Difference(sorted(new[name] - old[name]), sorted(old[name] - new[name]))
        for name in ASPECTS
        if old[name] != new[name]
    }


def _facts(workspace: Workspace, roots: Roots, debs: Iterable[Path]) -> Mapping[str, set[str]]:
    facts: dict[str, set[str]] = {name: set() for name in ASPECTS}
    if not (debs := list(debs)):
        return facts
    if not (outcome := _run(workspace, roots.base.root, debs, _FACTS)).ok:
        raise MachineError("cannot read the packages", evidence=outcome.stderr.splitlines()[-6:])
    for aspect, _, fact in (line.partition("\t") for line in outcome.stdout.split("\n") if line):
        facts[aspect].add(fact)
    files = (each for deb in debs for each in scan_file(deb, deb.name) if isinstance(each, GpuFile))
    facts["gpu_targets"] = {str(target) for file in files for target in file.targets}
    return facts


def _run(workspace: Workspace, root: Root, files: Sequence[Path], script: str) -> Outcome:
    """In a folder that has these files of the cache."""
    with workspace.cache.scratch() as folder:
        for file in files:
            os.link(file, folder / file.name)
        with workspace.sandbox.open(root, [Mount(folder, "/.rocstack/upload")]) as session:
            return session.run(Job(["sh", "-ec", script], cwd="/.rocstack/upload"))
