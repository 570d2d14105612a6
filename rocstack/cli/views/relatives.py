"""What `deps` and `rdeps` share: they walk the same edges in opposite directions."""

from collections.abc import Sequence

import click

from rocstack.api.ordering import relatives
from rocstack.catalog.resolve import split_words
from rocstack.cli.options.archive import Archive, archive_options
from rocstack.cli.options.common import complete_component, stack_options
from rocstack.cli.options.without import RECIPE, without
from rocstack.cli.terminal import output
from rocstack.model.stack import Stack

tests_option = click.option("--test", "tests", is_flag=True, help="Follow test-needs too.")


def relatives_command(
    name: str, *, users: bool, refused: Sequence[str], text: str
) -> click.Command:
    @click.command(name, help=text)
    @click.argument(
        "names", metavar="COMPONENT...", nargs=-1, required=True, shell_complete=complete_component
    )
    @click.option("--direct", is_flag=True, help="Follow one edge only.")
    @tests_option
    @archive_options
    @without(*refused, *RECIPE)
    @stack_options
    def command(
        stack: Stack, archive: Archive | None, names: tuple[str, ...], direct: bool, tests: bool
    ) -> None:
        if archive:
            from rocstack.cli.views.source_relatives import offer_fewer

            opened = archive.read(stack.container)
            named, found = opened.relatives(split_words(names), users=users, direct=direct)
            listed, nearest = found.order, found.direct
        else:
            named = stack.select(names)
            listed, nearest = relatives(stack.edges(tests=tests), named, users=users, direct=direct)
        one_edge_away = [each for each in listed if each in nearest]
        output.document({"components": named, name: listed, "direct": one_edge_away})
        if listed:
            output.say("\n".join(listed))
        if archive:
            offer_fewer(found)

    return command
