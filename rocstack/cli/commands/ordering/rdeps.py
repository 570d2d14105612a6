import click

from rocstack.cli.options.archive import Archive, archive_options
from rocstack.cli.options.common import json_option, selected, stack_options
from rocstack.cli.options.without import RECIPE, without
from rocstack.cli.views.relatives import (
    direct_option,
    required_components,
    show_relatives,
    tests_option,
)
from rocstack.model.stack import Stack


@click.command("rdeps")
@required_components
@direct_option
@tests_option
@archive_options
@without(*RECIPE)
@stack_options
@json_option
def command(
    stack: Stack, archive: Archive | None, names: tuple[str, ...], direct: bool, tests: bool
) -> None:
    """List the components that need these, in build order.

    With --sources or --suite, they are Debian source packages.

    \b
    Examples:
      rocstack rdeps device-libs
      rocstack rdeps hip --graph rocm-7.2 --direct
      rocstack rdeps --suite sid libamdhip64-dev --direct
    """
    if archive:
        from rocstack.cli.views import source_relatives

        return source_relatives.show_relatives(
            archive, stack.container, names, users=True, direct=direct
        )
    return show_relatives(
        stack.edges(tests=tests), selected(stack, names), users=True, direct=direct
    )
