"""What the cache remembers of each component of a stack. Nothing is built or fetched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rocstack.building.warnings.review import last_warnings
from rocstack.derive.recall import Known, Recall
from rocstack.graph import ordering
from rocstack.model.build_warning import BuildWarning
from rocstack.model.declared import Entry, entries_of
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Provided, Stack
from rocstack.report.log_digest import LogDigest, digest_log
from rocstack.store.builds import BuildStore
from rocstack.store.cache import Cache
from rocstack.store.legacy import OlderResult
from rocstack.store.results import Failure, Measures
from rocstack.util.files import log_lines
from rocstack.util.reporter import Reporter

Status = Literal[
    "failed", "mismatch", "blocked", "verified", "built", "older", "unbuilt", "provided"
]

_LONGEST_LINE = 1 << 16


@dataclass(frozen=True)
class ComponentReport:
    """What the page shows of one component."""

    node: Component | Provided
    status: Status
    entries: Sequence[Entry] = ()
    derivation: Derivation | None = None
    measures: Measures | None = None
    failure: Failure | None = None
    log: LogDigest | None = None
    # Relative to the cache.
    log_path: Path | None = None
    # None unless it was built twice.
    differs: Mapping[str, str] | None = None
    # The failed components that this one needs, directly or not.
    blocked_by: Sequence[str] = ()
    # Of a failed component: all that it blocks, in build order.
    blocks: Sequence[str] = ()
    note: str | None = None
    # The older method that made the derivation; with the status "older", it made all the rest too.
    older_method: str | None = None
    warnings: Sequence[BuildWarning] = ()

    def to_json(self) -> dict[str, object]:
        derivation = self.derivation
        return {
            "status": self.status,
            "older_method": bool(self.older_method),
            "blocked_by": list(self.blocked_by),
            "blocks": list(self.blocks),
            "failed_at": self.failure.time if self.failure else None,
            "confirmation": derivation.confirmation if derivation else None,
            "undecided": derivation.undecided if derivation else [],
            "checks": derivation.checks if derivation else [],
            "note": self.note,
        }


def gather(
    recall: Recall | None, stack: Stack, names: Sequence[str], reporter: Reporter
) -> dict[str, ComponentReport]:
    """`names` and what they need, in build order."""
    edges = ordering.closure(stack.edges(), names)
    ordering.require_acyclic(edges)
    records: dict[str, ComponentReport] = {}
    for name in ordering.order(edges).order:
        node = stack.nodes[name]
        if isinstance(node, Provided):
            records[name] = ComponentReport(node, "provided")
            continue
        record = ComponentReport(node, "unbuilt", entries_of(stack, node, None))
        if recall:
            known = recall.known(name)
            record = _recalled(recall.cache, stack, node, known)
            if known.is_damaged:
                reporter.warning(f"the cache's record of {name} is damaged, and is left out")
                record = replace(record, note="The cache's record of this component is damaged.")
        below = ordering.closure(edges, edges[name])
        failed = sorted(need for need in below if records[need].status == "failed")
        if failed and record.status != "failed":
            record = replace(record, status="blocked", blocked_by=failed)
            for cause in failed:
                records[cause] = replace(records[cause], blocks=(*records[cause].blocks, name))
        records[name] = record
    return records


def _recalled(cache: Cache, stack: Stack, component: Component, known: Known) -> ComponentReport:
    run, build, older = known.run, known.build, known.older
    note = f"An earlier result is outdated: {known.outdated}." if known.outdated else None
    blank = ComponentReport(component, "unbuilt", entries_of(stack, component, None), note=note)
    if run and run.failure:
        return _with_log(cache, replace(blank, status="failed", failure=run.failure, note=None))
    if not run or not run.build:
        return _older(cache, stack, component, older) if older else blank
    if build is None:
        return replace(blank, note="Its last build has left the cache.")
    is_wrong = any(entry.is_wrong for entry in entries_of(stack, component, known.derivation))
    derivation = known.derivation or (older.derivation if older else None)
    record = ComponentReport(
        # The last build may have been made with --source, which this run knows nothing of.
        replace(component, stand_in=run.stand_in or component.stand_in),
        "mismatch" if is_wrong else "verified" if known.is_derived else "built",
        entries_of(stack, component, derivation),
        derivation,
        Measures.among(build.record),
        differs=run.differs,
        note=note,
        older_method=older.origin if older and older.derivation else None,
        warnings=last_warnings(cache, build),
    )
    return _with_log(cache, record, build.log)


def _older(cache: Cache, stack: Stack, component: Component, older: OlderResult) -> ComponentReport:
    build = BuildStore(cache).find(older.build) if older.build else None
    record = ComponentReport(
        replace(component, stand_in=older.stand_in or component.stand_in),
        "older",
        entries_of(stack, component, older.derivation),
        older.derivation,
        Measures.among(build.record) if build else older.measures,
        older.failure,
        differs=older.differs,
        older_method=older.origin,
    )
    return _with_log(cache, record, build.log if build else None)


def _with_log(cache: Cache, record: ComponentReport, log: Path | None = None) -> ComponentReport:
    """A record names its log, but only a file of the cache gets into a report."""
    if record.failure:
        log = Path(record.failure.log or "")
    if log is None or not log.is_relative_to(cache.folder) or ".." in log.parts:
        return record
    try:
        found = digest_log(log_lines(log, _LONGEST_LINE), failed=record.failure is not None)
    except OSError:
        return record
    return replace(record, log=found, log_path=log.relative_to(cache.folder))
