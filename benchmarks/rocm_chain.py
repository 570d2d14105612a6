"""Rebuild four of trixie's ROCm sources with a suffix, and hold the packages against sbuild's.

    python benchmarks/rocm_chain.py WORK [--sbuild-user NAME] [--no-sbuild]

rocm-cmake is rebuilt, and with --reverse rocprim, hipcub and rocthrust, each checked by lintian.
Under nocheck they compile next to nothing. sbuild then builds the source packages that the rebuild
left, each against its own earlier packages. It exits 1 unless all have the same contents.
"""

import argparse
import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

from leave_one_out import Sbuild, unpacked
from measuring import measure

from rocstack.debian.dsc import read_dsc

FIRST, DEPENDENTS = "rocm-cmake", ("rocprim", "hipcub", "rocthrust")


def with_rocstack(work: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "rocstack", "rebuild", FIRST, "--reverse", "--json"]
    command += [f"--among={name}" for name in DEPENDENTS]
    command += ["--suffix=+own1", "--profiles=nocheck", "--build-options=noautodbgsym"]
    command += ["--lintian", "--container=debian-trixie", f"--output={work / 'repository'}"]
    with (work / "rocstack.json").open("wb") as result:
        cost = measure(command, stdout=result)[1]
    found: dict[str, Any] = json.loads((work / "rocstack.json").read_text()).get("components", {})
    for name, each in found.items():
        print(f"{name}: {each['status']}, against {each.get('against')}; {each.get('lintian')}")
    print(f"rocstack: {cost.cpu:.0f} s CPU", flush=True)
    if len(found) <= len(DEPENDENTS) or not all(each.get("dsc") for each in found.values()):
        sys.exit(f"not every source was built: see {work / 'rocstack.json'}")
    return found


def copied(dsc: Path, folder: Path) -> Path:
    folder.mkdir(parents=True)
    for name in (dsc.name, *read_dsc(dsc).files):
        shutil.copyfile(dsc.parent / name, folder / name)
    return folder / dsc.name


def agrees_with_sbuild(work: Path, found: dict[str, Any], user: str | None) -> bool:
    (folder := work / "sbuild").mkdir(exist_ok=True)
    sbuild = Sbuild(None, "trixie", folder, user, nocheck=True)
    theirs: dict[str, Any] = {}
    for name, each in found.items():
        sbuild.extra_packages = sorted(folder.glob("*/*.deb"))
        result = sbuild.build(name, partial(copied, Path(each["dsc"])))
        print(f"sbuild {name}: {result.cost.cpu:.0f} s CPU", flush=True)
        theirs |= result.files or {}
    ours = unpacked(work / "repository")
    different = sorted(path for path in ours | theirs if ours.get(path) != theirs.get(path))
    print(f"{len(ours)} files and folders; different: {different[:20]}")
    return not different


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--sbuild-user", help="a user with subordinate ids who can reach WORK")
    parser.add_argument("--no-sbuild", action="store_true", help="stop after the rebuild")
    given = parser.parse_args()
    os.makedirs(given.work, exist_ok=True)
    found = with_rocstack(given.work)
    return int(not (given.no_sbuild or agrees_with_sbuild(given.work, found, given.sbuild_user)))


if __name__ == "__main__":
    sys.exit(main())
