"""The options of commands that take a source with no manifest."""

import functools
import re
from typing import Any

import click

from rocstack.cli.options import Command, chosen_graph
from rocstack.derive.bare import BareChoices
from rocstack.model.relations import parse_relations
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError

_OPTIONS = (
    click.option(
        "--candidates",
        metavar="A,B,C",
        multiple=True,
        help="Packages that a source with no manifest may need. What is missing is found.",
    ),
    click.option(
        "--subdir",
        "--source-dir",
        "source_dir",
        metavar="DIR",
        help="The folder in that source to build.",
    ),
    click.option(
        "-D", "definitions", metavar="NAME=VALUE", multiple=True, help="A CMake option for it."
    ),
)


def bare_options(command: Command) -> Command:
    """Add the options that stand in for a manifest; the command gets them as `bare`."""

    @functools.wraps(command)
    def with_bare(**given: Any) -> Any:
        choices = BareChoices(
            parse_relations(",".join(given.pop("candidates"))),
            given.pop("source_dir"),
            dict(map(_definition, given.pop("definitions"))),
        )
        return command(bare=choices, **given)

    decorated: Command = with_bare
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def surroundings(stack: Stack) -> Stack:
    """A bare source sees the distribution alone, unless the user has named a graph."""
    given = click.get_current_context().params
    if chosen_graph(given["graph"]):
        return stack
    targets = stack.gpu if given["gpu"] else ()
    return Stack("bare", stack.container, {}, prefix=stack.prefix, gpu=targets)


def _definition(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([\w.+:-]+)=(.*)", text)):
        raise InputError(f"-D cannot be {text!r}", kind="usage", hint="write -D NAME=VALUE")
    return match[1], match[2]
