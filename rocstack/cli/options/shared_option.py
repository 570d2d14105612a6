"""Options that mean the same in every command that has them."""

from collections.abc import Callable
from typing import Any

import click

from rocstack.catalog.settings import Defaults

Command = Callable[..., Any]

# The headings under which `--help` lists them, in this order.
STACK = "What to work on"
MACHINE = "How to run"
RARE = "Rarely needed"
SECTIONS = (STACK, MACHINE, RARE)
SETTINGS_KEY = "rocstack.settings"


class SharedOption(click.Option):
    """An option with a section in `--help`, and a default that a settings file can give."""

    def __init__(self, *arguments: Any, section: str, **keys: Any) -> None:
        super().__init__(*arguments, **keys)
        self.section = section

    def get_default(self, ctx: click.Context, call: bool = True) -> Any:
        settings: Defaults = ctx.meta.get(SETTINGS_KEY, {})
        key = self.opts[-1].removeprefix("--")
        return settings[key] if key in settings else super().get_default(ctx, call)


def shared_option(section: str, *flags: str, **keys: Any) -> Callable[[Command], Command]:
    return click.option(*flags, cls=SharedOption, section=section, **keys)
