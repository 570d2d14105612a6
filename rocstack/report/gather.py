"""What the cache remembers of each component of a stack. Nothing is built or fetched."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from rocstack.graph import ordering
from rocstack.model.declared import Entry, entries_of
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Provided, Stack
from rocstack.report.log_digest import Excerpt, excerpt
from rocstack.store import legacy
from rocstack.store.builds import BuildStore
from rocstack.store.cache import Cache
from rocstack.util.reporter import Reporter

Status = Literal["failed", "mismatch", "blocked", "verified", "built", "unbuilt", "provided"]

_READ_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Measures:
    started: float
    seconds: float
    cpu_seconds: float
    peak_memory: float


@dataclass(frozen=True)
class Failure:
    kind: str
    message: str
    hint: str | None
    evidence: Sequence[str]


@dataclass(frozen=True)
class Record:
    """`log_path` is relative to the cache. `differs` is None unless it was built twice."""

    node: Component | Provided
    status: Status
    entries: Sequence[Entry] = ()
    derivation: Derivation | None = None
    measures: Measures | None = None
    failure: Failure | None = None
    log: Excerpt | None = None
    log_path: Path | None = None
    differs: Mapping[str, str] | None = None
    # The failed components that this one needs, directly or not.
    blocked_by: Sequence[str] = field(default_factory=tuple)
    note: str | None = None


def gather(
    cache: Cache | None, stack: Stack, names: Sequence[str], reporter: Reporter
) -> dict[str, Record]:
    """`names` and what they need, in build order."""
    edges = ordering.closure(stack.edges(), names)
    ordering.require_acyclic(edges)
    records: dict[str, Record] = {}
    for name in ordering.order(edges).order:
        node = stack.nodes[name]
        if isinstance(node, Provided):
            records[name] = Record(node, "provided")
            continue
        record = Record(node, "unbuilt", entries_of(stack, node, None))
        try:
            record = _recalled(cache, stack, node, record) if cache else record
        except (AttributeError, KeyError, TypeError, ValueError):
            reporter.warning(f"the cache's record of {name} is damaged, and is left out")
            record = replace(record, note="The cache's record of this component is damaged.")
        below = ordering.closure(edges, edges[name])
        failed = sorted(need for need in below if records[need].status == "failed")
        if failed and record.status == "unbuilt":
            record = replace(record, status="blocked", blocked_by=failed)
        records[name] = record
    return records


def _recalled(cache: Cache, stack: Stack, component: Component, blank: Record) -> Record:
    known = legacy.recall(cache, stack, component.name)
    build = BuildStore(cache).find(known["key"]) if "key" in known else None
    if failure := known.get("failure"):
        log = Path(failure["log"]) if failure.get("log") else None
        evidence = [str(line) for line in failure.get("evidence", ())]
        found = Failure(
            str(failure["kind"]), str(failure["message"]), failure.get("hint"), evidence
        )
        return _with_log(cache, replace(blank, status="failed", failure=found), log)
    if build is None:
        return (
            replace(blank, note="Its last build has left the cache.") if "key" in known else blank
        )
    # Versions with the same sources share a build, so the number alone does not tell.
    source = getattr(component.source, "tree", None) or getattr(component.source, "sha256", None)
    version = build.record["version"]
    if version != component.version and source != build.record["inputs"]["source"]:
        return replace(blank, note=f"The last build was of version {version}.")
    derivation = Derivation.from_json(known["derivation"]) if known.get("derivation") else None
    entries = entries_of(stack, component, derivation)
    rebuilt = known.get("rebuilt") or {}
    outdated = bool(derivation) and known.get("derived_from", build.digest) != build.digest
    record = Record(
        # The last build may have been made with --source, which this run knows nothing of.
        replace(component, stand_in=known.get("stand_in") or component.stand_in),
        "built" if outdated else _status(derivation, entries),
        entries,
        derivation,
        _measures(build.record) or _measures(known),
        differs=dict(rebuilt["differs"]) if rebuilt.get("key") == build.key else None,
        note="The list was derived for an earlier build with other output." if outdated else None,
    )
    return _with_log(cache, record, build.log)


def _status(derivation: Derivation | None, entries: Sequence[Entry]) -> Status:
    if any(entry.is_wrong for entry in entries):
        return "mismatch"
    if derivation is None:
        return "built"
    return "built" if any(entry.standing == "untried" for entry in entries) else "verified"


def _measures(facts: Mapping[str, Any]) -> Measures | None:
    names = ("started", "seconds", "cpu_seconds", "peak_memory")
    return Measures(*(float(facts[name]) for name in names)) if "started" in facts else None


def _with_log(cache: Cache, record: Record, log: Path | None) -> Record:
    """A record names its log, but only a file of the cache gets into a report."""
    if log is None or not log.is_relative_to(cache.folder) or ".." in log.parts:
        return record
    try:
        found = excerpt(_lines(log), failed=record.failure is not None)
    except OSError:
        return record
    return replace(record, log=found, log_path=log.relative_to(cache.folder))


def _lines(log: Path) -> Iterator[str]:
    """Only the start of a very long line, so that no log can fill the memory."""
    with log.open(encoding="utf-8", errors="replace", newline="\n") as stream:
        while rest := stream.readline(_READ_AT_ONCE):
            yield rest
            while rest and not rest.endswith("\n"):
                rest = stream.readline(_READ_AT_ONCE)
