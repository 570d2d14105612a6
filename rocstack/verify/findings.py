"""Verifications put into words once, for every format to lay out."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

from rocstack.model.declared import Entry, entries_of
from rocstack.model.derivation import Derivation, headline
from rocstack.model.stack import Stack
from rocstack.util.errors import RocstackError
from rocstack.verify.stack import Verification

_MOST_PATHS = 100
_MOST_EVIDENCE = 160


@dataclass(frozen=True)
class Finding:
    """One check of one component. An `error` is a fault of the machine or of the input."""

    component: str
    check: Literal["dependencies", "reproducible"]
    outcome: Literal["passed", "failed", "error", "skipped"]
    summary: str
    manifest: str
    kind: str = ""
    detail: Sequence[str] = ()
    remedy: str | None = None

    @property
    def is_bad(self) -> bool:
        return self.outcome in ("failed", "error")


@dataclass(frozen=True)
class Wording:
    """`before` and `after` stand around `derive NAME` in a command that repeats this run's."""

    stack: Stack
    before: Sequence[str]
    after: Sequence[str]

    def manifest(self, name: str) -> str:
        location = getattr(self.stack.nodes[name], "location", None)
        path = Path(location.file if location else name)
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

    def remedy(self, name: str) -> str:
        return shlex.join(["rocstack", *self.before, "derive", name, *self.after, "--write"])

    def findings(
        self,
        verdicts: Mapping[str, Verification],
        untouched: Mapping[str, str],
        *,
        reproducible: bool,
    ) -> Iterator[Finding]:
        for name, verdict in verdicts.items():
            yield self._on_list(name, verdict)
            if reproducible:
                yield self._on_rebuild(name, verdict)
        for name, why in untouched.items():
            yield Finding(name, "dependencies", "skipped", why, self.manifest(name))

    def _on_list(self, name: str, verdict: Verification) -> Finding:
        derivation, manifest = verdict.derivation, self.manifest(name)
        if derivation is None and verdict.failure:
            return _failed(name, "dependencies", manifest, verdict.failure)
        if derivation is None:
            return Finding(name, "dependencies", "skipped", "not tried after a failure", manifest)
        entries = entries_of(self.stack, verdict.component, derivation)
        if not verdict.list_is_wrong:
            counts = [
                f"{count} {standing}"
                for standing in ("needed", "implied")
                if (count := sum(entry.standing == standing for entry in entries))
            ]
            summary = ", ".join(counts) or "needs nothing but the base"
            return Finding(name, "dependencies", "passed", summary, manifest)
        # The packages that stand in for an unused component are not in the manifest.
        unused = [entry for entry in derivation.unused if entry in derivation.declared]
        wrong = {"lacks": derivation.added, "need not have": unused}
        summary = "; ".join(f"{verb} {', '.join(names)}" for verb, names in wrong.items() if names)
        kind = "missing-dependency" if derivation.added else "unused-dependency"
        diff = [f"--- {manifest} (declared)", f"+++ {manifest} (derived)"]
        for key, listed in groupby(entries, lambda entry: entry.key):
            diff += [f" {key}:", *(_diff_line(entry, derivation) for entry in listed)]
        return Finding(
            name, "dependencies", "failed", summary, manifest, kind, diff, self.remedy(name)
        )

    def _on_rebuild(self, name: str, verdict: Verification) -> Finding:
        manifest = self.manifest(name)
        if verdict.derivation and verdict.failure:
            return _failed(name, "reproducible", manifest, verdict.failure)
        if verdict.rebuilt is None:
            return Finding(name, "reproducible", "skipped", "not built a second time", manifest)
        paths = verdict.rebuilt
        if not paths:
            return Finding(name, "reproducible", "passed", "two builds are identical", manifest)
        detail = [f"{how}: {path}" for path, how in paths.items()][:_MOST_PATHS]
        if len(paths) > _MOST_PATHS:
            detail.append(f"and {len(paths) - _MOST_PATHS} more, which --json lists")
        summary = f"two builds differ in {len(paths)} file{'s' * (len(paths) > 1)}"
        return Finding(name, "reproducible", "failed", summary, manifest, "unreproducible", detail)


def tally(findings: Sequence[Finding]) -> str:
    """How many components passed, failed and were left out."""
    names = {finding.component for finding in findings}
    failed = {finding.component for finding in findings if finding.is_bad}
    passed = {finding.component for finding in findings if finding.outcome == "passed"} - failed
    counts = {"failed": failed, "passed": passed, "not checked": names - failed - passed}
    parts = [f"{len(members)} {word}" for word, members in counts.items() if members]
    return ", ".join(parts) or "nothing to check"


def _failed(
    name: str, check: Literal["dependencies", "reproducible"], manifest: str, error: RocstackError
) -> Finding:
    notes = {"hint": error.hint, "log": error.log}
    detail = [*error.evidence, *(f"{label}: {text}" for label, text in notes.items() if text)]
    outcome: Literal["failed", "error"] = "failed" if error.exit_status == 1 else "error"
    return Finding(name, check, outcome, str(error), manifest, error.kind, detail)


def _diff_line(entry: Entry, derivation: Derivation) -> str:
    if entry.standing == "missing":
        witness = derivation.witnesses[entry.name]
        effect = "the build fails" if witness.kind == "fails" else "the output changes"
        evidence = headline(witness)[:_MOST_EVIDENCE]
        return f"+  - {entry.name}  # without it {effect}: {evidence}"
    if entry.standing == "unused":
        return f"-  - {entry.name}  # the output is the same without it"
    return f"   - {entry.name}" + ("  # implied" if entry.standing == "implied" else "")
