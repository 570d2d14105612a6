"""Make substitutes for the tarballs that HIP needs beside clr, out of Debian's binary packages.

They hold Debian's changes and lack all that Debian does not install. A build from them
exercises the recipe, and is no build from upstream's sources.
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.relations import parse_relations
from rocstack.session import open_session
from rocstack.util.errors import InputError, MachineError, RocstackError


@dataclass(frozen=True)
class Release:
    """Where Debian has a version of HIP. `programs` are those of each source's bin folder."""

    container: str
    packages: str
    programs: dict[str, list[str]]
    # clr reads or installs these, but nothing on Linux depends on what they say.
    empty: tuple[str, ...] = ()


HIP_5 = Release(
    "debian-trixie",
    "libamdhip64-dev (>= 5.7.1), hipcc (>= 5.7.1), hipcc (<< 5.8)",
    {
        "hip": ["hipcc_cmake_linker_helper", "hipdemangleatp"],
        "hipcc": ["hipcc", "hipcc.pl", "hipconfig", "hipconfig.pl", "hipvars.pm"],
    },
    (
        *("hip/tests/Tests.cmake", "hip/tests/hit/HIT.cmake"),
        *("hipcc/bin/hipcc.bat", "hipcc/bin/hipconfig.bat"),
    ),
)
HIP_6 = Release("debian-sid", "libamdhip64-dev (>= 6.4.3), libamdhip64-dev (<< 6.5)", {"hip": []})
BY_GRAPH = {"trixie": HIP_5, "nvidia": HIP_5, "sid": HIP_6}
# clr brings or generates these.
NOT_COMMON = shutil.ignore_patterns("*_detail", "hip_version.h")


def unpack_packages(workspace: Workspace, release: Release, into: Path) -> None:
    roots = workspace.roots(load_container(CatalogFiles(SHIPPED), release.container))
    plan = roots.resolve(relations := parse_relations(release.packages))
    wanted = {relation.name: plan.debs[relation.name] for relation in relations}
    for deb in roots.download(replace(plan, debs=wanted)).values():
        subprocess.run(["dpkg-deb", "--extract", deb, into], check=True)


def arrange(release: Release, usr: Path, folder: Path) -> None:
    (cmake,) = usr.glob("lib/*/cmake")
    hip = folder / "hip"
    shutil.copytree(usr / "include/hip", hip / "include/hip", ignore=NOT_COMMON)
    shutil.copytree(cmake / "hip", hip / "cmake", ignore=shutil.ignore_patterns("hip-*"))
    for source, programs in release.programs.items():
        (folder / source / "bin").mkdir(parents=True)
        for program in programs:
            copy = Path(shutil.copy(usr / "bin" / program, folder / source / "bin"))
            # Debian's names, such as clang++-17, are only in /usr/bin, and not in HIP_CLANG_PATH.
            copy.write_text(re.sub(r"(HIP_CLANG_PATH/[a-z+]+)-17", r"\1", copy.read_text()))
    for name in release.empty:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    numbers = re.findall(r"(?m)^HIP_VERSION_\w+=(\d+)$", (usr / "share/hip/version").read_text())
    (hip / "VERSION").write_text("".join(f"{number}\n" for number in numbers[:3]))
    configured = (cmake / "hip-lang/hip-lang-config.cmake").read_text()
    (hip / "hip-lang-config.cmake.in").write_text(as_template(configured))


def as_template(configured: str) -> str:
    """Undo what CMake expanded, and the extra level of Debian's multiarch folder."""
    template = re.sub(r"(?ms)^#+ Expanded from .*?^#{70,}$", "@PACKAGE_INIT@", configured, count=1)
    return template.replace("${_DIR}/../../../../../", "${_DIR}/../../../../")


def make(release: Release, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder", hint="name a new one")
    with (
        reporting() as reporter,
        open_session(Settings(), reporter) as workspace,
        workspace.cache.scratch() as scratch,
    ):
        unpack_packages(workspace, release, scratch)
        arrange(release, scratch / "usr", folder)


def main() -> int:
    parser = argparse.ArgumentParser("scripts/hip-stand-in", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--graph", choices=BY_GRAPH, default="trixie", help="default: trixie")
    given = parser.parse_args()
    release, folder = BY_GRAPH[given.graph], given.folder.resolve()
    try:
        make(release, folder)
    except RocstackError as error:
        return output.fail(error)
    except (OSError, subprocess.CalledProcessError) as error:
        return output.fail(MachineError(str(error)))
    options = (("--source", f"hip/{name}={folder / name}") for name in release.programs)
    print(*map(shlex.join, options))
    return 0


if __name__ == "__main__":
    sys.exit(main())
