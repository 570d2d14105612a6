"""The HTML page on audits: on those in the cache, or on those of one run."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from rocstack.cli.options.common import repeated_options
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver
from rocstack.debian.audit.recall import PREFIX, find_audits, why_outdated
from rocstack.model.audit import Audit
from rocstack.model.stack import Stack
from rocstack.report.audits import SourceReport, render_audits
from rocstack.store.areas import Area
from rocstack.store.audits import AuditRecord, Audits
from rocstack.store.cache import Cache, default_cache_dir
from rocstack.util.errors import InputError, RocstackError


def report_stored_audits(stack: Stack, names: Sequence[str], destination: Path) -> None:
    container = stack.container.name if repeated_options("container") else None
    # A report must not make a cache.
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
    page = _write(sources, destination)
    where = {"html": page} if str(destination) == "-" else {"report": destination.resolve()}
    output.document(where | {"components": {name: _entry(each) for name, each in sources.items()}})


def report_audits(results: Mapping[str, Audit | RocstackError], destination: Path) -> None:
    """Only a run knows its failures, since they are not stored."""
    sources = {
        name: SourceReport(result) if isinstance(result, Audit) else SourceReport(failure=result)
        for name, result in results.items()
    }
    _write(sources, destination)


def _reported(cache: Cache, records: Sequence[AuditRecord]) -> SourceReport:
    """The newest, but a later --quick or --only does not hide a whole audit of the same build."""
    same = [each for each in records if each.build == records[0].build]
    record = min(same, key=lambda each: (each.audit.choices.quick, bool(each.audit.choices.only)))
    return SourceReport(record.audit, time=record.time, outdated=why_outdated(cache, record))


def _write(sources: Mapping[str, SourceReport], destination: Path) -> str:
    suggestions = click.get_current_context().ensure_object(output.Printer).suggestions
    page = render_audits(sources, time.time(), suggestions.complete)
    deliver(page, destination)
    return page


def _entry(source: SourceReport) -> dict[str, object]:
    changes = [entry.change for entry in source.changes]
    return {"status": source.status, "changes": changes, "note": source.outdated}
