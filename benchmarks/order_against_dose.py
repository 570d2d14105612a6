"""Hold the order of one maintainer's sources against the build roots that dose works out.

    python benchmarks/order_against_dose.py Sources Packages [MAINTAINER]

The indexes are uncompressed. It exits 1 if dose installs a binary of one of these sources for
another, and rocstack lacks that edge or orders the two the wrong way round.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def roots_by_dose(sources: str, packages: str, names: list[str]) -> dict[str, set[str]]:
    """The binary packages of each source's root. A source that cannot have one is left out."""
    command = ["dose-builddebcheck", "--deb-native-arch=amd64", "--latest=1"]
    command += ["--successes", "--explain", "--checkonly", ",".join(names), packages, sources]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    roots = {}
    for entry in re.split(r"(?m)^ -\n", report)[1:]:
        if "  status: ok\n" in entry:
            name, _, *installed = re.findall(r"(?m)^ +package: (\S+)", entry)
            roots[name] = set(installed)
    return roots


def sources_of_binaries(packages: str) -> dict[str, str]:
    found = {}
    for stanza in Path(packages).read_text().split("\n\n"):
        if fields := dict(re.findall(r"(?m)^(Package|Source): (\S+)", stanza)):
            found[fields["Package"]] = fields.get("Source", fields["Package"])
    return found


def main(sources: str, packages: str, maintainer: str = "ROCm Team") -> int:
    command = [sys.executable, "-m", "rocstack", "order", "--json", "--maintainer", maintainer]
    command += ["--sources", sources, "--packages", packages]
    found = json.loads(subprocess.check_output(command))
    wave = {name: number for number, names in enumerate(found["waves"]) for name in names}
    roots, source_of = (
        roots_by_dose(sources, packages, found["order"]),
        sources_of_binaries(packages),
    )
    theirs = {(name, source_of[binary]) for name, root in roots.items() for binary in root}
    theirs = {(name, need) for name, need in theirs if need in wave}
    ours = {(name, need) for name in roots for need in found["needs"][name]}
    misplaced = {
        (name, need)
        for name, need in theirs
        if wave[need] >= wave[name] and not any({name, need} <= {*c} for c in found["cycles"])
    }
    print(f"{len(wave)} sources; dose finds no root for: {sorted(wave.keys() - roots)}")
    print(f"{len(theirs)} edges by dose, {len(ours)} by rocstack")
    print(f"missing: {sorted(theirs - ours)}\nmore: {sorted(ours - theirs)}")
    print(f"in the wrong order: {sorted(misplaced)}")
    return 0 if theirs and theirs <= ours and not misplaced else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:4]))
