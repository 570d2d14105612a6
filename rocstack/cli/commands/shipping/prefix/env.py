import os
import shlex

import click

from rocstack.cli.options.common import catalog_files, chosen_graph, graph_option, json_option
from rocstack.cli.terminal import output
from rocstack.cli.views.generations import complete_prefix
from rocstack.prefixes.generations import DEFAULT_NAME
from rocstack.prefixes.manage import select, select_graph


@click.command("env")
@click.argument("name", metavar="[NAME[@NUMBER]]", required=False, shell_complete=complete_prefix)
@graph_option
@json_option
def command(name: str | None, graph: str | None) -> None:
    """Print the shell commands that select a prefix.

    With --graph and no NAME, print what that graph's packages need once they are installed.

    \b
    Examples:
      eval "$(rocstack prefix env trial)"
      rocstack prefix env --graph nvidia
    """
    if name is None and (graph := chosen_graph(graph)):
        from rocstack.catalog.resolve import Choices, load_stack

        changes = select_graph(load_stack(catalog_files(), graph, Choices()))
    else:
        changes = select(DEFAULT_NAME if name is None else name, follow=True)
    env = {variable: value for variable, value in changes.items() if value is not None}
    unset = [variable for variable in changes if variable not in env]
    output.document({"env": env, "unset": unset})
    if not output.wants_json():
        lines = [f"unset {variable}\n" for variable in unset]
        lines += [f"export {variable}={shlex.quote(value)}\n" for variable, value in env.items()]
        # As bytes, because the shell must get each value exactly.
        click.echo(os.fsencode("".join(lines)), nl=False)
