"""The results of a run: one line of JSON for each seed, so that a stopped run can go on."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.differential.checker import Fault, Findings

_FORMAT = 1


@dataclass(frozen=True)
class Result:
    """One seed's findings. `code` is a digest of the rocstack and the generator that ran."""

    seed: int
    code: str
    constructs: list[str]
    cpu_seconds: float
    findings: Findings


def read_results(path: Path, code: str) -> dict[int, Result]:
    results = {}
    for line in path.read_text().splitlines() if path.exists() else ():
        record = json.loads(line)
        if record.pop("format") == _FORMAT and record["code"] == code:
            findings = Findings(**record.pop("findings"))
            findings.faults = [Fault(*fault) for fault in findings.faults]
            results[record["seed"]] = Result(**record, findings=findings)
    return results


def append_result(path: Path, result: Result) -> None:
    with path.open("a") as lines:
        lines.write(json.dumps({"format": _FORMAT, **asdict(result)}) + "\n")


def undecided_share(results: Collection[Result]) -> float:
    entries = sum(result.findings.entries for result in results)
    return sum(len(result.findings.undecided) for result in results) / max(entries, 1)


def summary(results: Collection[Result]) -> str:
    """A Markdown table."""
    findings = [result.findings for result in results]

    def projects_with(kind: str) -> int:
        return sum(any(fault.kind == kind for fault in each.faults) for each in findings)

    undecided = sum(len(each.undecided) for each in findings)
    rows = {
        "projects": len(results),
        "with a wrong list": projects_with("wrong-list"),
        "with a stored build that differs from the plain one": projects_with("wrong-build"),
        "with no result": projects_with("no-result"),
        "entries": sum(each.entries for each in findings),
        "undecided": f"{undecided} ({undecided_share(results):.1%})",
        "stored builds compared": sum(each.stored_builds for each in findings),
        "commands that those builds reused": sum(each.reused for each in findings),
        "CPU minutes": f"{sum(result.cpu_seconds for result in results) / 60:.1f}",
    }
    return "\n".join(["| | |", "| --- | --- |", *(f"| {k} | {v} |" for k, v in rows.items())])
