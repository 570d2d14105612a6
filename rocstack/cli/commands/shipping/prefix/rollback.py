import click

from rocstack.cli.options.common import json_option
from rocstack.cli.terminal import output
from rocstack.cli.views.generations import complete_prefix, show_current
from rocstack.prefixes.generations import DEFAULT_NAME, parse_choice
from rocstack.prefixes.manage import rollback


@click.command("rollback")
@click.argument(
    "name", metavar="[NAME[@NUMBER]]", default=DEFAULT_NAME, shell_complete=complete_prefix
)
@json_option
def command(name: str) -> None:
    """Undo a prefix's last install, or go to any generation of it. Nothing is deleted.

    \b
    Examples:
      rocstack prefix rollback stable
      rocstack prefix rollback stable@3
    """
    generation = rollback(*parse_choice(name))
    output.document(generation.to_json())
    show_current(generation)
