"""The CPU time of a whole audit on trixie, against that of one build with its tests.

    python benchmarks/audit_cost.py WORK libssh
    python benchmarks/audit_cost.py WORK rocr-runtime [--sbuild-user NAME]

libssh is held against `rebuild --no-reuse`, and may take 4 times as long. rocr-runtime is held
against one run of sbuild, and may take 1.5 times as long. Each run of rocstack starts from the base
and the downloads alone. It exits 1 if the audit takes more.
"""

import argparse
import sys
from pathlib import Path

from cold_caches import cold_cache, rocstack, show
from leave_one_out import Sbuild, fetch_dsc

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import workspace
from rocstack.tracing.program import tracer_program

MOST = {"libssh": 4.0, "rocr-runtime": 1.5}
GIVEN = ("bases", "current", "downloads", "tools")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("source", choices=MOST)
    parser.add_argument("--sbuild-user", help="a user with subordinate ids who can reach WORK")
    given = parser.parse_args()
    (work := given.work / given.source).mkdir(parents=True, exist_ok=True)
    container = load_container(CatalogFiles(work), "debian-trixie")
    with workspace(Settings()) as opened:
        tracer_program(opened.cache, opened.roots(container))
        dsc, warm = fetch_dsc(opened, container, given.source, work / "source"), opened.cache.folder
    if given.source == "libssh":
        cache = cold_cache(warm, work / "cache", [], GIVEN)
        build = rocstack(cache, "rebuild", dsc, "--no-reuse", "--output", work / "built").cost
    else:
        (work / "sbuild").mkdir(exist_ok=True)
        build = Sbuild(dsc, "trixie", work / "sbuild", given.sbuild_user).build_without(()).cost
    show("one build", build)
    audit = rocstack(cold_cache(warm, work / "cache", [], GIVEN), "audit", dsc).cost
    show("audit", audit, f"{audit.cpu / build.cpu:.2f} builds; at most {MOST[given.source]}")
    return int(audit.cpu > MOST[given.source] * build.cpu)


if __name__ == "__main__":
    sys.exit(main())
