"""The fields of the JSON documents, and the JSON Schema that they make.

Each subject in commands/ has a json.yaml. A line there is `field: type = meaning`, and a field that
may be absent ends in `?`. A type is text, number, boolean, object, any, the name of a part,
`list of T`, `map of T` or `T or U`.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from rocstack.cli.subjects import FOLDER, SUBJECTS
from rocstack.cli.terminal.output import JSON_VERSION
from rocstack.util.errors import InputError, did_you_mean

Schema = dict[str, Any]

_PLAIN: dict[str, Schema] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "object": {"type": "object"},
    "any": {},
}


@dataclass(frozen=True)
class Field:
    """One key of an object."""

    name: str
    type: str
    meaning: str
    is_optional: bool


Objects = Mapping[str, list[Field]]


@functools.cache
def _section(name: str) -> Objects:
    listed: dict[str, dict[str, str]] = {}
    for subject in SUBJECTS:
        listed |= yaml.safe_load((FOLDER / subject / "json.yaml").read_text()).get(name, {})
    return {title: [_field(*line) for line in lines.items()] for title, lines in listed.items()}


def _field(key: str, line: str) -> Field:
    written, _, meaning = line.partition(" = ")
    return Field(key.removesuffix("?"), written, meaning, key.endswith("?"))


def documents() -> Objects:
    """The top-level fields, by the names of the commands that print them, joined by commas."""
    return _section("documents")


def parts() -> Objects:
    """The objects that stand inside documents."""
    return _section("parts")


def commands() -> dict[str, list[Field]]:
    return {name: fields for names, fields in documents().items() for name in names.split(", ")}


def schema_of(command: str) -> Schema:
    """What `command --json` prints: its result, or an error in place of one."""
    if command not in commands():
        hint = did_you_mean(command, commands())
        raise InputError(f"'{command}' has no JSON of its own", kind="unknown-name", hint=hint)
    return {
        "type": "object",
        "properties": {"schema": {"const": JSON_VERSION}, "error": _type("ERROR")},
        "required": ["schema"],
        "anyOf": [_object(commands()[command]), {"required": ["error"]}],
        "definitions": {name: _object(fields) for name, fields in parts().items()},
    }


def _object(fields: list[Field]) -> Schema:
    return {
        "type": "object",
        "properties": {f.name: _type(f.type) | {"description": f.meaning} for f in fields},
        "required": [f.name for f in fields if not f.is_optional],
    }


def _type(written: str) -> Schema:
    if written.endswith(" or null"):
        return {"anyOf": [_type(written.removesuffix(" or null")), {"type": "null"}]}
    if written.startswith("list of "):
        return {"type": "array", "items": _type(written.removeprefix("list of "))}
    if written.startswith("map of "):
        return {"type": "object", "additionalProperties": _type(written.removeprefix("map of "))}
    if " or " in written:
        return {"anyOf": [_type(choice) for choice in written.split(" or ")]}
    if written in parts():
        return {"allOf": [{"$ref": f"#/definitions/{written}"}]}
    return _PLAIN[written]
