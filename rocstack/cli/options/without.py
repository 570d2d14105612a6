"""Leaving out those options of a shared set that a command has no use for."""

import functools
from typing import Any

import click
from click.core import ParameterSource

from rocstack.cli.options.shared_option import Command, Decorator
from rocstack.util.errors import InputError

RECIPE = ("--source", "--gpu", "--prefix", "-D")
CHOICES = ("--on", "--build", "--provide", *RECIPE)
BUILDS = ("--jobs", "--memory", "--timeout", "--no-reuse", "--scheduler")
SHARING = ("--shared-cache", "--push")


def without(*flags: str) -> Decorator:
    """Put this above the sets. The command refuses the flags, and works as if none was given."""

    def decorate(command: Command) -> Command:
        options = vars(command)["__click_params__"]
        unused = [option for option in options if set(flags) & set(option.opts)]
        unset = {
            each.name: () if each.multiple else False if each.is_flag else None for each in unused
        }

        @functools.wraps(command)
        def with_unset(**given: Any) -> Any:
            click.get_current_context().params.update(unset)
            return command(**given, **unset)

        options[:] = [option for option in options if option not in unused]
        return with_unset

    return decorate


def refuse(*flags: str, because: str) -> None:
    """For flags that a command has no use for in this run. A setting or a variable may stay."""
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
        for flag in set(flags) & set(option.opts) if is_given else ():
            raise InputError(f"{flag} has no effect: {because}", kind="usage", hint="leave it out")
