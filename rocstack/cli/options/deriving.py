"""The options of commands that derive."""

import functools
from typing import Any

import click

from rocstack.cli.options.common import Command
from rocstack.cli.options.shared_option import RARE, shared_option
from rocstack.derive.deriver import DeriveOptions

_CONFIRM = shared_option(
    RARE,
    "--confirm",
    type=click.Choice(["replay", "rebuild"]),
    default="replay",
    show_default=True,
    help="With 'rebuild', replay nothing in the final build, and run every repeat.",
)
_REDO = shared_option(
    RARE, "--redo", is_flag=True, help="Make stored references and verdicts again."
)


def derive_options(command: Command) -> Command:
    """Add the options on how thoroughly to derive; the command gets them as `options`."""

    @functools.wraps(command)
    def with_options(**given: Any) -> Any:
        options = DeriveOptions(
            confirm=given.pop("confirm"),
            redo=given.pop("redo"),
            default_tests=given.get("write", False),
        )
        return command(options=options, **given)

    return _CONFIRM(_REDO(with_options))
