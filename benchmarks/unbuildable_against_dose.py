"""Hold what `order` calls unbuildable against dose, and a binNMU list against grep-dctrl.

    python benchmarks/unbuildable_against_dose.py Sources Packages [LIBRARY]

The indexes are uncompressed, and for amd64. It exits 1 if a difference is left unexplained, or if
rocstack takes more CPU time than dose.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measure

from rocstack.api.archive import read_archive
from rocstack.distro.archive.obstacles import Obstacles
from rocstack.distro.archive.source_packages import BuildMode

ROCSTACK = (sys.executable, "-m", "rocstack")


def timed(*argv: str) -> tuple[str, float]:
    with tempfile.TemporaryFile("w+") as printed:
        cost = measure(argv, stdout=printed)[1]
        printed.seek(0)
        return printed.read(), cost.cpu


def broken_by_dose(sources: str, packages: str) -> tuple[dict[tuple[str, str], str], float]:
    """The explanation for each source and version."""
    report, seconds = timed(
        *("dose-builddebcheck", "--deb-native-arch=amd64", "--deb-emulate-sbuild"),
        *("--failures", "--explain-minimal", "--explain", packages, sources),
    )
    entries = re.split(r"(?m)^ -\n", report)[1:]
    heads = (re.match(r" +package: (\S+)\n +version: (\S+)", entry) for entry in entries)
    return {(h[1], h[2]): entry for h, entry in zip(heads, entries, strict=True) if h}, seconds


def unbuildable_agrees(sources: str, packages: str) -> bool:
    printed, seconds = timed(
        *ROCSTACK, "order", "--sources", sources, "--packages", packages, "--json"
    )
    found = json.loads(printed)
    ours = {*found["unbuildable"], *found["blocked"]}
    broken, doses_seconds = broken_by_dose(sources, packages)
    graph = read_archive([Path(sources)], [Path(packages)], BuildMode()).graph
    newest = {(name, source.version) for name, source in graph.sources.items()}
    theirs = {name: text for (name, version), text in broken.items() if (name, version) in newest}
    today = Obstacles(graph, graph.sources, rebuilt=()).unbuildable.keys()
    waiting = (theirs.keys() - ours) & today
    conflicts = {name for name in theirs.keys() - ours - waiting if " conflict:" in theirs[name]}
    unexplained = (theirs.keys() ^ ours) - waiting - conflicts
    print(f"rocstack: {len(ours)} sources in {seconds:.1f} s of CPU")
    print(f"dose: {len(theirs)} in {doses_seconds:.1f} s; both have {len(ours & theirs.keys())}")
    print(f"only dose, as they wait for a source that is yet to be built: {len(waiting)}")
    print(f"only dose, for a Conflicts or Breaks: {len(conflicts)}")
    print(f"unexplained: {sorted(unexplained)}")
    return not unexplained and seconds <= doses_seconds


def binnmus_agree(sources: str, packages: str, library: str) -> bool:
    indexes = ("--sources", sources, "--packages", packages)
    found = json.loads(timed(*ROCSTACK, "affected", "--binnmu", library, *indexes, "--json")[0])
    search = (
        "grep-dctrl",
        "-w",
        "-FDepends,Pre-Depends",
        library,
        "-ns",
        "Source:Package",
        packages,
    )
    lines = subprocess.run(search, capture_output=True, text=True).stdout.splitlines()
    theirs = {line.split()[0] for line in lines if line} - {found["source"]}
    different = sorted(theirs ^ set(found["rebuild"]))
    print(
        f"{library}: {len(found['rebuild'])} sources, grep-dctrl {len(theirs)}; differ: {different}"
    )
    return bool(theirs) and not different


def main(sources: str, packages: str, library: str = "libamdhip64-6") -> int:
    return int(
        not all([binnmus_agree(sources, packages, library), unbuildable_agrees(sources, packages)])
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:4]))
