"""What `deps` and `rdeps` share: they walk the same edges in opposite directions."""

import click

from rocstack.cli.options.common import complete_component
from rocstack.cli.terminal import output
from rocstack.graph.ordering import Edges, closure, order, reverse

required_components = click.argument(
    "names", metavar="COMPONENT...", nargs=-1, required=True, shell_complete=complete_component
)
direct_option = click.option("--direct", is_flag=True, help="Follow one edge only.")
tests_option = click.option("--test", "tests", is_flag=True, help="Follow test-needs too.")


def show_relatives(edges: Edges, names: list[str], *, users: bool, direct: bool) -> None:
    followed = reverse(edges) if users else edges
    nearest = {other for name in names for other in followed[name]}
    found = nearest if direct else closure(followed, nearest)
    listed = [name for name in order(edges).order if name in found]
    output.document(
        {
            "components": names,
            "rdeps" if users else "deps": listed,
            "direct": [name for name in listed if name in nearest],
        }
    )
    for name in listed:
        output.say(name)
