"""The options of commands that derive."""

import click

from rocstack.cli.options.shared_option import RARE, Given, option_set, shared_option
from rocstack.derive.deriver import DeriveOptions


@option_set(
    shared_option(
        RARE,
        "--confirm",
        type=click.Choice(["replay", "rebuild"]),
        default="replay",
        show_default=True,
        help="With 'rebuild', replay nothing in the final build, and run every repeat.",
    ),
    shared_option(RARE, "--redo", is_flag=True, help="Make stored references and verdicts again."),
)
def derive_options(given: Given) -> None:
    """The options on how thoroughly to derive; the command gets them as `options`."""
    given["options"] = DeriveOptions(
        confirm=given.pop("confirm"),
        redo=given.pop("redo"),
        default_tests=given.get("write", False),
    )
