"""Audit real source packages with one command, and hold each patch against sbuild.

  audit   `rocstack audit SOURCE...`, noting the CPU time of each source
  sbuild  for each stored audit with a patch: apply it with `patch -p1`, and build the source
          with and without it, arch-only too where it has both kinds of package

It prints a Markdown table, and exits with 1 if a patched package is not the same. What is
finished stays in WORK and in the cache, so an interrupted run can go on.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from leave_one_out import Sbuild, fetch_dsc, repacked
from measuring import cpu_by_line

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.debian.dsc import read_dsc
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace, workspace
from rocstack.model.audit import Audit
from rocstack.model.stack import Container
from rocstack.store.audits import Audits
from rocstack.util.keys import key_of

# The cheapest first.
SOURCES = """
    half liburi-perl python-iniconfig libinih bzip2 golang-github-fatih-color at cjson libyaml
    jansson libcommons-cli-java rocr-runtime amdsmi hipsolver
"""
PARTS = ("audit", "sbuild")


def audit_all(sources: list[str], container: str, work: Path, options: list[str]) -> None:
    command = [sys.executable, "-m", "rocstack", "audit", *sources, "--container", container]
    before = 0.0
    for line, cpu in cpu_by_line([*command, *options]):
        print(line, end="", file=sys.stderr)
        source, done, _ = line.partition(": audited in ")
        if done:
            (work / f"{source}.cpu").write_text(json.dumps(cpu - before))
            before = cpu


def judged(opened: Workspace, container: Container, audit: Audit, sbuild: Sbuild) -> str:
    """How the patched source's packages compare with those of the source as it is."""

    def apply(tree: Path) -> None:
        subprocess.run(["patch", "-sp1"], input=audit.patch.encode(), cwd=tree, check=True)

    with tempfile.TemporaryDirectory() as scratch:
        dsc = fetch_dsc(opened, container, audit.source, Path(scratch))
        kinds = {name == "all" for name in read_dsc(dsc).architectures}

        def build(label: str, *, patched: bool, indep: bool) -> dict[str, str] | None:
            def source(folder: Path) -> Path:
                return repacked(dsc, apply if patched else lambda tree: None, folder)

            label += f"-{key_of(audit.patch)[:8]}" if patched else ""
            return sbuild.build(f"{audit.source}-{label}", source, indep=indep).files

        reference = build("reference", patched=False, indep=True in kinds)
        if reference is None:
            return "it fails as it is"
        if build("patched", patched=True, indep=True in kinds) != reference:
            return "DIFFERS"
        if len(kinds) == 1:
            return "same" if True in kinds else "same (arch-only)"
        own = {path: entry for path, entry in reference.items() if "_all.deb" not in path}
        is_same = build("patched-arch", patched=True, indep=False) == own
        return "same, arch-only too" if is_same else "arch-only DIFFERS"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path, help="a folder that sbuild's user can reach")
    parser.add_argument("sources", nargs="*", default=SOURCES.split())
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--container", default="debian-trixie")
    parser.add_argument("--options", type=shlex.split, default=[], help="for `rocstack audit`")
    parser.add_argument("--sbuild-user", help="for root: an account with subordinate ids")
    parser.add_argument("--sbuild-nocheck", action="store_true", help="where tests cost too much")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    container = load_container(CatalogFiles(Path.cwd()), options.container)
    left = [name for name in options.sources if not (work / f"{name}.cpu").exists()]
    if left and "audit" in options.parts:
        audit_all(left, container.name, work, options.options)
    sbuild = Sbuild(
        None, container.suite, work / "sbuild", options.sbuild_user, nocheck=options.sbuild_nocheck
    )
    print("| source | entries | advice | CPU minutes | sbuild |\n" + "| --- " * 5 + "|")
    passed = True
    with workspace(Settings()) as opened:
        records = Audits(opened.cache).latest(container.name)
        for name in options.sources:
            if name not in records or not (work / f"{name}.cpu").exists():
                print(f"| {name} | | not audited | | |")
                passed = False
                continue
            audit, outcome = records[name].audit, ""
            if audit.patch and "sbuild" in options.parts:
                outcome = judged(opened, container, audit, sbuild)
                passed &= outcome.startswith("same")
            count = sum(bool(entry.declared) for entry in audit.entries)
            advice = "; ".join(entry.change for entry in audit.changes) or "no change"
            minutes = json.loads((work / f"{name}.cpu").read_text()) / 60
            cells = (f"{name} {audit.version}", count, advice, f"{minutes:.1f}", outcome)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
