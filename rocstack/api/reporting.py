"""The HTML report on a stack, or on audits. It only reads the cache, and makes none."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rocstack.debian.audit.recall import PREFIX, find_audits, why_outdated
from rocstack.derive.recall import Recall
from rocstack.model.audit import Audit
from rocstack.model.stack import Stack
from rocstack.report.audits import SourceReport, render_audits
from rocstack.report.document import render
from rocstack.report.gather import gather
from rocstack.report.parts import Completer
from rocstack.store.areas import Area
from rocstack.store.audits import AuditRecord, Audits
from rocstack.store.cache import Cache, default_cache_dir
from rocstack.util.errors import InputError, RocstackError
from rocstack.util.reporter import Reporter


@dataclass(frozen=True)
class Report:
    """A page, and for scripts what it says of each component or source package."""

    html: str
    components: Mapping[str, Mapping[str, object]]


def on_stack(stack: Stack, names: Iterable[str], reporter: Reporter, complete: Completer) -> Report:
    records = gather(Recall.of_default_cache(stack), stack, stack.select(names), reporter)
    html = render(stack, records, time.time(), complete)
    return Report(html, {name: record.to_json() for name, record in records.items()})


def on_stored_audits(names: Sequence[str], container: str | None, complete: Completer) -> Report:
    """Of `names`, or else of every source package that has an audit."""
    cache = Cache() if os.path.isdir(default_cache_dir() / Area.AUDITS) else None
    by_source: dict[str, list[AuditRecord]] = {}
    for name in names:
        records = find_audits(cache, name, container) if cache else []
        by_source[records[0].audit.source if records else name.removeprefix(PREFIX)] = records
    for record in Audits(cache).of(None, container) if cache and not names else ():
        by_source.setdefault(record.audit.source, []).append(record)
    if not by_source:
        message = "the cache holds no audit" + (f" on {container}" if container else "")
        raise InputError(message, kind="unknown-name", hint="first run 'rocstack audit SOURCE'")
    sources = {
        name: _reported(cache, records) if cache and records else SourceReport()
        for name, records in sorted(by_source.items())
    }
    html = render_audits(sources, time.time(), complete)
    return Report(html, {name: source.to_json() for name, source in sources.items()})


def on_audits(results: Mapping[str, Audit | RocstackError], complete: Completer) -> str:
    """The page on one run. Only that has its failures, since they are not stored."""
    sources = {
        name: SourceReport(result) if isinstance(result, Audit) else SourceReport(failure=result)
        for name, result in results.items()
    }
    return render_audits(sources, time.time(), complete)


def _reported(cache: Cache, records: Sequence[AuditRecord]) -> SourceReport:
    """The newest, but a later --quick or --only does not hide a whole audit of the same build."""
    same = [each for each in records if each.build == records[0].build]
    record = min(same, key=lambda each: (each.audit.choices.quick, bool(each.audit.choices.only)))
    return SourceReport(record.audit, time=record.time, outdated=why_outdated(cache, record))
