import click

from rocstack.cli.options.common import json_option
from rocstack.cli.terminal import output
from rocstack.cli.views.generations import complete_prefix
from rocstack.prefixes.generations import parse_choice
from rocstack.prefixes.manage import uninstall


@click.command("uninstall")
@click.argument("name", metavar="NAME[@NUMBER]", shell_complete=complete_prefix)
@json_option
def command(name: str) -> None:
    """Delete a whole prefix, or one generation of it.

    \b
    Examples:
      rocstack prefix uninstall trial
      rocstack prefix uninstall stable@1
    """
    uninstall(*parse_choice(name))
    output.document({"removed": name})
    output.say(f"removed {name}")
