"""Prints the commands, flags and API of whichever rocstack is importable, one fact a line."""

import dataclasses
import inspect
import sys
import typing

import click

from rocstack import api
from rocstack.cli.main import cli


def of_command(path, command):
    yield f"command {path}"
    for number, parameter in enumerate(command.params):
        is_option = isinstance(parameter, click.Option)
        for word in [*parameter.opts, *parameter.secondary_opts] if is_option else [number]:
            kind = "flag" if getattr(parameter, "is_flag", False) else "value"
            yield f"command {path} {word if is_option else 'argument'} ({kind})"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"command {path} {word if is_option else 'argument'} {choice}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from of_command(f"{path} {name}", command.get_command(context, name))


def of_callable(path, function):
    for number, (name, each) in enumerate(inspect.signature(function).parameters.items()):
        yield f"{path}({name})"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{path}({name} at {number})"
        if each.default is each.empty:
            yield f"required: {path}({name})"
        elif isinstance(each.default, str | int | float | tuple | None):
            yield f"{path}({name}={each.default!r})"


def of_type(path, annotation, above=()):
    """The attributes of a type of rocstack's, and of all that they lead to."""
    for inner in typing.get_args(annotation):
        yield from of_type(path, inner, above)
    is_ours = inspect.isclass(annotation) and annotation.__module__.startswith("rocstack")
    if not is_ours or annotation in above:
        return
    fields = typing.get_type_hints(annotation) if dataclasses.is_dataclass(annotation) else {}
    for name in {*fields, *dir(annotation)}:
        if not name.startswith("_"):
            yield f"{path}.{name}"
            if inspect.isfunction(member := getattr(annotation, name, None)):
                yield from of_callable(f"{path}.{name}", member)
            yield from of_type(f"{path}.{name}", fields.get(name), (*above, annotation))


def facts():
    yield from of_command("rocstack", cli)
    for name in api.__all__:
        member = getattr(api, name)
        yield f"api.{name}"
        if inspect.isclass(member):
            yield from of_type(f"api.{name}", member)
            if dataclasses.is_dataclass(member) or issubclass(member, Exception):
                yield from of_callable(f"api.{name}", member)
        else:
            yield from of_callable(f"api.{name}", member)
            yield from of_type(f"api.{name}()", typing.get_type_hints(member)["return"])


if __name__ == "__main__":
    sys.stdout.write("\n".join(facts()))
