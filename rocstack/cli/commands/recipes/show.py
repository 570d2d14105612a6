import click

from rocstack.api import recipes
from rocstack.cli.options.common import catalog_files, complete_component, stack_options
from rocstack.cli.terminal import output
from rocstack.cli.views.statuses import status_words
from rocstack.model.stack import Stack

_ONE_A_LINE = ("source", "extra_sources", "patches", "commands")


@click.command("show")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@stack_options
def command(stack: Stack, name: str) -> None:
    """Show a component as the graph resolves it: source, dependencies and commands.

    \b
    Examples:
      rocstack show rocr
      rocstack show hipBLASLt --graph rocm-7.2 --gpu gfx950
    """
    facts = recipes.show(catalog_files(), stack, name)
    output.document(facts)
    for key, value in (facts | {"status": status_words(facts)}).items():
        if value and key not in ("method", "built_at"):
            between = f"\n{'':17}" if key in _ONE_A_LINE else ", "
            text = between.join(value) if isinstance(value, list) else value
            output.say(f"{key.replace('_', '-') + ':':17}{text}")
