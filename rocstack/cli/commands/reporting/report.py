from pathlib import Path

import click

from rocstack.api.reporting import on_stack, on_stored_audits
from rocstack.catalog.status import with_locked_commits
from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    repeated_options,
    stack_options,
)
from rocstack.cli.options.without import CHOICES, refuse
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver
from rocstack.cli.terminal.progress import reporting
from rocstack.debian.audit.recall import PREFIX
from rocstack.model.stack import Stack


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
def command(stack: Stack, names: tuple[str, ...], destination: Path, audits: bool) -> None:
    """Write one HTML page on the last builds and derivations. Builds nothing.

    \b
    Examples:
      rocstack report
      rocstack report hipblaslt --graph rocm-7.2 -o hipblaslt.html
      rocstack report --audits half amdsmi -o audits.html
    """
    complete = click.get_current_context().ensure_object(output.Printer).suggestions.complete
    if audits or (names and all(name.startswith(PREFIX) for name in names)):
        refuse(*CHOICES, "--graph", because="an audit is of no graph")
        container = stack.container.name if repeated_options("container") else None
        report = on_stored_audits(names, container, complete)
    else:
        with reporting() as reporter:
            report = on_stack(
                with_locked_commits(catalog_files(), stack), names, reporter, complete
            )
    deliver(report.html, destination)
    where = {"html": report.html} if str(destination) == "-" else {"report": destination.resolve()}
    output.document(where | {"components": report.components})
