import time
from pathlib import Path

import click

from rocstack.cli import output
from rocstack.cli.destination import deliver
from rocstack.cli.options import components_argument, json_option, selected, stack_options
from rocstack.cli.progress import reporting
from rocstack.model.stack import Stack
from rocstack.report.document import render
from rocstack.report.gather import gather
from rocstack.store.cache import Cache, default_cache_dir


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
@stack_options
@json_option
def command(stack: Stack, names: tuple[str, ...], destination: Path) -> None:
    """Write one HTML page on the last builds and derivations. Builds nothing.

    \b
    Examples:
      rocstack report
      rocstack report hipblaslt --graph rocm-7.2 -o hipblaslt.html
    """
    cache = Cache() if default_cache_dir().is_dir() else None
    with reporting() as reporter:
        records = gather(cache, stack, selected(stack, names), reporter)
    page = render(stack, records, time.time())
    deliver(page, destination)
    where = {"html": page} if str(destination) == "-" else {"report": destination.resolve()}
    statuses = {name: {"status": record.status} for name, record in records.items()}
    output.document(where | {"components": statuses})
