import click

from rocstack.api.deriving import statuses
from rocstack.catalog.status import graph_status, write_statuses
from rocstack.cli.options.common import catalog_files, stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.without import BUILDS, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack


@click.command("status")
@click.option("--write", is_flag=True, help="Record it beside the graph, where `list` reads it.")
@without(*BUILDS, "--push")
@stack_options
@settings_options
def command(stack: Stack, settings: Settings, write: bool) -> None:
    """Say which components this machine's cache shows to be built or derived.

    \b
    Examples:
      rocstack status
      rocstack status --graph sid --write
    """
    with reporting() as reporter:
        found = statuses(stack, settings, reporter)
    if write:
        output.note(f"wrote {write_statuses(catalog_files(), stack, found)}")
    words = {name: str(status) for name, status in found.items()}
    output.document({"status": str(graph_status(found)), "components": words})
    output.table(("component", "status"), words.items())
