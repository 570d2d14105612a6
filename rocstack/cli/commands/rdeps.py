import click

from rocstack.cli.options import json_option, selected, stack_options
from rocstack.cli.relatives import direct_option, required_components, show_relatives, tests_option
from rocstack.model.stack import Stack


@click.command("rdeps")
@required_components
@direct_option
@tests_option
@stack_options
@json_option
def command(stack: Stack, names: tuple[str, ...], direct: bool, tests: bool) -> None:
    """List the components that need these, in build order.

    \b
    Examples:
      rocstack rdeps device-libs
      rocstack rdeps hip --graph rocm-7.2 --direct
    """
    show_relatives(stack.edges(tests=tests), selected(stack, names), users=True, direct=direct)
