"""Hold `derive` and reuse against plain builds of generated projects. See docs/figures.md.

It exits 1 if a project has a fault, or if more than 5% of the entries are undecided.
"""

import argparse
import contextlib
import ctypes
import hashlib
import os
import shlex
import sys
import traceback
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import rocstack
from benchmarks.differential.builds import Oracle, Subject
from benchmarks.differential.checker import Fault, Findings, check
from benchmarks.differential.generator import generate
from benchmarks.differential.results import (
    Result,
    append_result,
    read_results,
    summary,
    undecided_share,
)
from rocstack.store.cache import Cache
from rocstack.util.files import remove_tree

_MOST_UNDECIDED = 0.05
# Each project gets new caches, which share only the packages and the roots with the user's.
_SHARED_AREAS = ("bases", "current", "downloads", "indexes", "layers", "locks", "contents", "tools")
_PR_SET_CHILD_SUBREAPER = 36


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.differential", description=__doc__)
    parser.add_argument("seeds", nargs="*", type=_seeds, help="such as 7 or 1-200, the default")
    parser.add_argument(
        "--work",
        type=Path,
        default=Cache().folder.with_name("rocstack-differential"),
        help="for the results and the failed projects, on the file system of rocstack's cache",
    )
    parser.add_argument("--jobs", type=int, default=1, help="projects at a time")
    parser.add_argument("--again", action="store_true", help="run seeds that have a result too")
    parser.add_argument("--keep", action="store_true", help="keep projects that pass too")
    options = parser.parse_args()
    seeds = sorted({seed for some in options.seeds or [_seeds("1-200")] for seed in some})
    work, code = options.work.resolve(), _code_digest()
    work.mkdir(parents=True, exist_ok=True)
    stored = work / "results.jsonl"
    results = {} if options.again else read_results(stored, code)
    with ProcessPoolExecutor(options.jobs, initializer=_adopt_orphans) as pool:
        due = [seed for seed in seeds if seed not in results]
        started = [pool.submit(_run, s, code, work / f"seed-{s}", options.keep) for s in due]
        try:
            for result in [results[seed] for seed in seeds if seed in results]:
                _report(result, work / f"seed-{result.seed}")
            for result in (future.result() for future in as_completed(started)):
                results[result.seed] = result
                append_result(stored, result)
                _report(result, work / f"seed-{result.seed}")
        finally:
            pool.shutdown(cancel_futures=True)
    chosen = [results[seed] for seed in seeds]
    print(summary(chosen))
    has_faults = any(result.findings.faults for result in chosen)
    return int(has_faults or undecided_share(chosen) > _MOST_UNDECIDED)


def _run(seed: int, code: str, folder: Path, keep: bool) -> Result:
    remove_tree(folder)
    began, project = _cpu_seconds(), generate(seed)
    project.write(folder / "project")
    # A trial purges packages only where its root does not exist yet, and shared ones soon all do.
    own = ["layers"] if seed % 5 == 3 else []
    second = _new_cache(folder / "second-cache") if project.shares else None
    subject = Subject(folder / "edited", _new_cache(folder / "cache", own), second)
    oracle = Oracle(folder / "plain", _new_cache(folder / "plain-cache"))
    try:
        findings = check(project, subject, oracle)
    except Exception:
        findings = Findings([Fault("no-result", traceback.format_exc())], len(project.entries))
    if not (keep or findings.faults):
        remove_tree(folder)
    cost = round(_cpu_seconds() - began, 2)
    return Result(seed, code, sorted(set(project.constructs)), cost, findings)


def _report(result: Result, folder: Path) -> None:
    findings = result.findings
    notes = [f"undecided: {' '.join(findings.undecided)}"] if findings.undecided else []
    notes += [f"{findings.reused} reused", f"{result.cpu_seconds:.1f} s of CPU"]
    lines = [f"seed {result.seed}: {'FAULT' if findings.faults else 'ok'} ({', '.join(notes)})"]
    if findings.faults:
        again = f"python -m benchmarks.differential {result.seed} --again"
        lines += [f"{fault.kind}: {fault.message}" for fault in findings.faults]
        lines += [f"made of: {' '.join(result.constructs)}", f"kept in: {folder}"]
        lines += [f"alone: {again} --work {shlex.quote(str(folder.parent))}"]
    print("\n  ".join(lines), file=sys.stderr, flush=True)


def _seeds(text: str) -> range:
    first, _, last = text.partition("-")
    if not (seeds := range(int(first), int(last or first) + 1)):
        raise argparse.ArgumentTypeError(f"{text} holds no seed: the smaller number comes first")
    return seeds


def _new_cache(folder: Path, own_areas: Collection[str] = ()) -> Path:
    folder.mkdir(parents=True)
    for area in set(_SHARED_AREAS).difference(own_areas):
        (shared := Cache().folder / area).mkdir(parents=True, exist_ok=True)
        (folder / area).symlink_to(shared)
    return folder


def _code_digest() -> str:
    """A run goes on only from results of the same code, so that no figure mixes two versions."""
    digest = hashlib.sha256()
    for top in (Path(rocstack.__file__).parent, Path(__file__).parent):
        for path in sorted(top.rglob("*")):
            if path.is_file() and path.suffix != ".pyc":
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _adopt_orphans() -> None:
    """Sandboxes leave orphans, whose time would otherwise be booked to init."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _cpu_seconds() -> float:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return sum(os.times()[:4])


if __name__ == "__main__":
    sys.exit(main())
