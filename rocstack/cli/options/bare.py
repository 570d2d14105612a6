"""The options of commands that take a source with no manifest."""

import click

from rocstack.cli.options.definitions import unscoped
from rocstack.cli.options.shared_option import Given, option_set
from rocstack.cli.options.without import refuse
from rocstack.derive.bare import BareChoices
from rocstack.model.relations import parse_relations
from rocstack.model.stack import Stack


@option_set(
    click.option(
        "--candidates",
        metavar="A,B,C",
        multiple=True,
        help="Packages that a source with no manifest may need. What is missing is found.",
    ),
    click.option(
        "--subdir",
        "source_dir",
        metavar="DIR",
        help="The folder in that source to build.",
    ),
)
def bare_options(given: Given) -> None:
    """The options that take the place of a manifest; the command gets them as `bare`."""
    candidates = parse_relations(",".join(given.pop("candidates")))
    given["bare"] = BareChoices(candidates, given.pop("source_dir"), unscoped(given["define"]))


def surroundings(stack: Stack) -> Stack:
    """A bare source sees the distribution alone, unless the user has named a graph."""
    given = click.get_current_context().params
    if given["graph"]:
        return stack
    unused = ("--on", "--build", "--provide", "--source", "--unlocked")
    refuse(*unused, because="without --graph, such a source sees only the distribution")
    targets = stack.gpu if given["gpu"] else ()
    return Stack("bare", stack.container, {}, prefix=stack.prefix, gpu=targets)
