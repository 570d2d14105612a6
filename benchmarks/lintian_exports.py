"""Export components as Debian source packages, build those, and run trixie's lintian on them.

    python benchmarks/lintian_exports.py WORK [GRAPH/COMPONENT...] [--test]

The default is the thunk, and rocrand on Debian's HIP. It exits 1 on any error or warning, but for
those about the copyright file and the changelog's first entry, which only a person can write.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

LEFT_TO_A_PERSON = re.compile(r"W: [^:]+: (initial-upload-closes-no-bugs|\S*copyright\S*)( |$)")


def rocstack(*arguments: str | Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "rocstack", *arguments, "--json"]
    result: dict[str, Any] = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    if "error" in result:
        sys.exit(result["error"]["message"])
    return result


def tags_of(graph: str, name: str, folder: Path, *, test: bool) -> list[str]:
    maintainer = "--maintainer=Example Packager <packager@example.org>"
    dsc = rocstack("export", "debian", name, "--graph", graph, maintainer, "-o", folder)["dsc"]
    options = ["--container=debian-trixie", "--lintian", *["--profiles=nocheck"] * (not test)]
    (built,) = rocstack("rebuild", dsc, *options, "-o", folder / "built")["components"].values()
    if built["status"] not in ("built", "cached"):
        sys.exit(f"{name} was not built: see {built['log']}")
    return list(built["lintian"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("targets", nargs="*", default=["trixie/thunk", "trixie-libraries/rocrand"])
    parser.add_argument("--test", action="store_true", help="run the manifests' tests too")
    given = parser.parse_args()
    faults = 0
    for graph, _, name in (target.partition("/") for target in given.targets):
        for tag in tags_of(graph, name, given.work / name, test=given.test):
            faults += (is_fault := not LEFT_TO_A_PERSON.match(tag))
            print(tag if is_fault else f"{tag} (left to a person)", flush=True)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
