"""Options that mean the same in every command that has them."""

import functools
from collections.abc import Callable
from typing import Any

import click

from rocstack.catalog.settings import Defaults

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
# The arguments of a command, by name.
Given = dict[str, Any]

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


def shared_option(section: str, *flags: str, **keys: Any) -> Decorator:
    return click.option(*flags, cls=SharedOption, section=section, **keys)


def option_set(*options: Decorator) -> Callable[[Callable[[Given], None]], Decorator]:
    """Make a decorator of `gather`, which puts what these options mean in place of their values."""

    def decorate(gather: Callable[[Given], None], command: Command) -> Command:
        @functools.wraps(command)
        def with_gathered(**given: Any) -> Any:
            gather(given)
            return command(**given)

        decorated: Command = with_gathered
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return lambda gather: functools.partial(decorate, gather)
