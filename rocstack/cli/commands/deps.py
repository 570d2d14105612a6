import click

from rocstack.cli.options import json_option, selected, stack_options
from rocstack.cli.relatives import direct_option, required_components, show_relatives, tests_option
from rocstack.model.stack import Stack


@click.command("deps")
@required_components
@direct_option
@tests_option
@stack_options
@json_option
def command(stack: Stack, names: tuple[str, ...], direct: bool, tests: bool) -> None:
    """List the components that these need, in build order.

    \b
    Examples:
      rocstack deps rocr-runtime
      rocstack deps hipblaslt --graph rocm-7.2 --direct
    """
    show_relatives(stack.edges(tests=tests), selected(stack, names), users=False, direct=direct)
