import click

from rocstack.cli import output
from rocstack.cli.options import components_argument, json_option, selected, stack_options
from rocstack.core import ordering
from rocstack.core.model import Stack


@click.command("order")
@components_argument
@click.option("--waves", is_flag=True, help="Group what can be built side by side.")
@stack_options
@json_option
def command(stack: Stack, names: tuple[str, ...], waves: bool) -> None:
    """Print the order in which to build components and what they need."""
    edges = ordering.closure(stack.edges(), selected(stack, names))
    result = ordering.order(edges)
    if result.cycles:
        error = ordering.cycle_error(edges, result.cycles[0])
        output.document(result.to_json() | {"error": error.to_json()})
        raise error
    output.document(result.to_json())
    for line in [" ".join(wave) for wave in result.waves] if waves else result.order:
        output.say(line)
