"""Prints the commands, flags, JSON fields and API of the importable rocstack, one fact a line."""

import inspect
import sys

import click

from rocstack import api
from rocstack.cli import json_fields
from rocstack.cli.main import cli


def of_command(path, command):
    yield f"command {path}"
    for parameter in command.params:
        if getattr(parameter, "hidden", False):
            continue
        is_option = isinstance(parameter, click.Option)
        for word in [*parameter.opts, *parameter.secondary_opts] if is_option else ["argument"]:
            kind = "flag" if getattr(parameter, "is_flag", False) else "value"
            yield f"command {path} {word} ({kind})"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"command {path} {word} {choice}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if not (inner := command.get_command(context, name)).hidden:
                yield from of_command(f"{path} {name}", inner)


def of_schema(path, schema):
    if isinstance(schema, dict):
        for key, inner in schema.items():
            for name in inner if key == "properties" else ():
                yield f"{path} {name}"
            yield from of_schema(path, inner)
    elif isinstance(schema, list):
        for inner in schema:
            yield from of_schema(path, inner)


def of_callable(path, function):
    for number, (name, each) in enumerate(inspect.signature(function).parameters.items()):
        yield f"{path}({name})"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{path}({name} at {number})"
        if each.default is each.empty:
            yield f"required: {path}({name})"
        elif isinstance(each.default, str | int | float | tuple | None):
            yield f"{path}({name}={each.default!r})"


def of_type(path, kind):
    fields = getattr(kind, "__dataclass_fields__", ())
    for name in {*fields, *getattr(kind, "__annotations__", ()), *dir(kind)} - set(dir(dict)):
        if not name.startswith("_"):
            yield f"{path}.{name}"
            if inspect.isfunction(member := getattr(kind, name, None)):
                yield from of_callable(f"{path}.{name}", member)


def facts():
    yield from of_command("rocstack", cli)
    for command in json_fields.commands():
        yield from of_schema(f"json {command}:", json_fields.schema_of(command))
    for name in api.__all__:
        member = getattr(api, name)
        yield f"api.{name}"
        if inspect.isclass(member):
            yield from of_type(f"api.{name}", member)
        if name == "Settings" or not inspect.isclass(member):
            yield from of_callable(f"api.{name}", member)


if __name__ == "__main__":
    sys.stdout.write("".join(f"{fact}\n" for fact in sorted(set(facts()))))
