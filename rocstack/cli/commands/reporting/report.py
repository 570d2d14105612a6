import time
from pathlib import Path

import click

from rocstack.catalog.status import with_locked_commits
from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    json_option,
    selected,
    stack_options,
)
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.audit_report import report_stored_audits
from rocstack.debian.audit.recall import PREFIX
from rocstack.derive.recall import Recall
from rocstack.model.stack import Stack
from rocstack.report.document import render
from rocstack.report.gather import ComponentReport, gather


@click.command("report")
@components_argument
@click.option(
    "--output",
    "-o",
    "destination",
    metavar="FILE",
    default="rocstack-report.html",
    show_default=True,
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Where to write it; - is standard output.",
)
@click.option("--audits", is_flag=True, help="Report on audited source packages: these, or all.")
@stack_options
@json_option
def command(stack: Stack, names: tuple[str, ...], destination: Path, audits: bool) -> None:
    """Write one HTML page on the last builds and derivations. Builds nothing.

    \b
    Examples:
      rocstack report
      rocstack report hipblaslt --graph rocm-7.2 -o hipblaslt.html
      rocstack report --audits half amdsmi -o audits.html
    """
    if audits or (names and all(name.startswith(PREFIX) for name in names)):
        report_stored_audits(stack, names, destination)
        return
    stack = with_locked_commits(catalog_files(), stack)
    recall = Recall.of_default_cache(stack)
    with reporting() as reporter:
        records = gather(recall, stack, selected(stack, names), reporter)
    suggestions = click.get_current_context().ensure_object(output.Printer).suggestions
    page = render(stack, records, time.time(), suggestions.complete)
    deliver(page, destination)
    where = {"html": page} if str(destination) == "-" else {"report": destination.resolve()}
    statuses = {name: _entry(record) for name, record in records.items()}
    output.document(where | {"components": statuses})


def _entry(record: ComponentReport) -> dict[str, object]:
    derivation = record.derivation
    return {
        "status": record.status,
        "older_method": bool(record.older_method),
        "blocked_by": list(record.blocked_by),
        "blocks": list(record.blocks),
        "failed_at": record.failure.time if record.failure else None,
        "confirmation": derivation.confirmation if derivation else None,
        "undecided": derivation.undecided if derivation else [],
        "checks": derivation.checks if derivation else [],
        "note": record.note,
    }
