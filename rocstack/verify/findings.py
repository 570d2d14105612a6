"""Verifications put into words once, for every format to lay out."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Literal

from rocstack.building.results import BuildResult
from rocstack.model.declared import Entry, faults_of
from rocstack.model.derivation import Derivation, confirmation_words, headline
from rocstack.model.stack import Stack
from rocstack.model.wording import EFFECTS, undecided_words, unused_words
from rocstack.util.errors import RocstackError
from rocstack.verify.verify_run import Verification

Check = Literal["build", "dependencies", "result", "reproducible"]

_MOST_PATHS = 100


@dataclass(frozen=True)
class Finding:
    """One check of one component. An `error` is a fault of the machine or of the input."""

    component: str
    check: Check
    outcome: Literal["passed", "failed", "error", "skipped"]
    summary: str
    manifest: str
    kind: str = ""
    detail: Sequence[str] = ()
    remedy: str | None = None
    # What was run, and what limits the finding without making it fail.
    confirmation: str | None = None
    warnings: Sequence[str] = ()

    @property
    def is_bad(self) -> bool:
        return self.outcome in ("failed", "error")

    @property
    def notes(self) -> list[str]:
        warnings = [f"warning: {warning}" for warning in self.warnings]
        return [self.confirmation, *warnings] if self.confirmation else warnings


@dataclass(frozen=True)
class Wording:
    """The words for one run's verifications.

    `before` and `after` stand around `derive NAME` in a command that repeats this run's.
    """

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
            yield from self._on_result(name, verdict)
            if reproducible:
                yield self._on_rebuild(name, verdict)
        for name, why in untouched.items():
            yield Finding(name, "dependencies", "skipped", why, self.manifest(name))

    def on_builds(self, results: Mapping[str, BuildResult]) -> Iterator[Finding]:
        for name, result in results.items():
            manifest, status = self.manifest(name), result.status
            if result.failure:
                yield _failed(name, "build", manifest, result.failure)
            elif status == "skipped":
                yield Finding(name, "build", "skipped", "not tried after a failure", manifest)
            elif status != "provided":
                yield Finding(name, "build", "passed", status, manifest, confirmation=status)

    def _on_list(self, name: str, verdict: Verification) -> Finding:
        derivation, manifest = verdict.derivation, self.manifest(name)
        if derivation is None and verdict.failure:
            return _failed(name, "dependencies", manifest, verdict.failure)
        if derivation is None:
            return Finding(name, "dependencies", "skipped", "not tried after a failure", manifest)
        entries = verdict.entries
        counts = [
            f"{count} {standing}"
            for standing in ("needed", "implied", "undecided")
            if (count := sum(entry.standing == standing for entry in entries))
        ]
        finding = Finding(
            name,
            "dependencies",
            "passed",
            ", ".join(counts) or "needs nothing but the base",
            manifest,
            confirmation=confirmation_words(derivation),
            warnings=list(_warnings(entries, derivation)),
        )
        if not verdict.list_is_wrong:
            return finding
        lacks = any(entry.standing == "missing" for entry in entries)
        diff = [f"--- {manifest} (declared)", f"+++ {manifest} (derived)"]
        for key, listed in groupby(entries, lambda entry: entry.key):
            diff += [f" {key}:", *(_diff_line(entry, derivation) for entry in listed)]
        moving = (entry for entry in entries if entry.standing == "test-only")
        for tests_key, listed in groupby(moving, lambda entry: entry.key_for_tests):
            diff += [f" {tests_key}:", *(f"+  - {entry.name}" for entry in listed)]
        return replace(
            finding,
            outcome="failed",
            summary="; ".join(faults_of(entries)),
            kind="missing-dependency" if lacks else "unused-dependency",
            detail=diff,
            remedy=self.remedy(name),
        )

    def _on_result(self, name: str, verdict: Verification) -> Iterator[Finding]:
        """A check that crashed gets a line of its own, so that no passed line stands for it."""
        checks = verdict.derivation.checks if verdict.derivation else []
        if crashes := [check["message"] for check in checks if check["check"] == "crashed"]:
            summary = "; ".join(crashes)
            yield Finding(name, "result", "skipped", summary, self.manifest(name), "crashed")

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
    if unchecked := sum(finding.check == "result" for finding in findings):
        parts.append(f"{unchecked} with a result check that crashed")
    return ", ".join(parts) or "nothing to check"


def _failed(name: str, check: Check, manifest: str, error: RocstackError) -> Finding:
    notes = {"hint": error.hint, "log": error.log}
    detail = [*error.evidence, *(f"{label}: {text}" for label, text in notes.items() if text)]
    outcome: Literal["failed", "error"] = "failed" if error.exit_status == 1 else "error"
    return Finding(name, check, outcome, str(error), manifest, error.kind, detail)


def _warnings(entries: Sequence[Entry], derivation: Derivation) -> Iterator[str]:
    for entry in entries:
        if entry.standing == "undecided":
            fate = "stays" if entry.listed else "the build that passed had it"
            reason = undecided_words(entry.name, derivation).partition("\n")[0]
            yield f"{entry.name} is undecided, and {fate}: {reason}"
    yield from (check["message"] for check in derivation.checks if check["check"] != "crashed")


def _diff_line(entry: Entry, derivation: Derivation) -> str:
    name, standing = entry.name, entry.standing
    if standing == "missing":
        witness = derivation.witnesses[name]
        evidence = headline(witness)
        cause = " in every repeat" if witness.cause == "repeated" else ""
        return f"+  - {name}  # without it {EFFECTS[witness.kind]}{cause}: {evidence}"
    if standing == "unused":
        return f"-  - {name}  # {unused_words(name, derivation)}"
    if standing == "test-only":
        return f"-  - {name}  # only the tests use it"
    remark = f"  # {standing}" if standing in ("implied", "undecided") else ""
    return f"{' ' if entry.listed else '+'}  - {name}{remark}"
