"""Shapes that a YAML value may have. Each checks a node, and describes itself as JSON Schema."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import yaml

from rocstack.util.errors import InputError, Location, did_you_mean

_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


class LocatedText(str):
    """Text that knows where it was written."""

    location: Location


class Fields(dict[str, Any]):
    """A mapping that knows where it, and each of its keys, was written."""

    def __init__(self, location: Location) -> None:
        super().__init__()
        self.location = location
        self.locations: dict[str, Location] = {}

    def updated(self, values: Mapping[str, Any]) -> "Fields":
        """A copy with these values."""
        copy = Fields(self.location)
        copy.update({**self, **values})
        copy.locations = dict.fromkeys(values, self.location) | self.locations
        return copy

    def without(self, *keys: str) -> "Fields":
        copy = self.updated({})
        for key in keys:
            copy.pop(key, None)
        return copy


@dataclass
class Reading:
    """One pass over one file. It collects problems, so that `check` can show them all."""

    file: str
    problems: list[InputError] = field(default_factory=list)

    def at(self, node: yaml.Node) -> Location:
        return Location(self.file, node.start_mark.line + 1)

    def read(self, shape: "Shape", node: yaml.Node, what: str) -> Any:
        try:
            return shape.read(node, what, self)
        except InputError as problem:
            problem.location = problem.location or self.at(node)
            self.problems.append(problem)
            return None


class Shape(Protocol):
    """The form that a YAML value must have."""

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any: ...

    def json_schema(self) -> dict[str, Any]: ...


def is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~", "null")


@dataclass(frozen=True)
class Text:
    """A string, which may have to match a pattern."""

    pattern: str | None = None
    expected: str = "text"
    lower: bool = False
    convert: Callable[[str], Any] | None = None

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            raise InputError(
                f"{what} must be {self.expected}, not a list or a mapping",
                hint="quote text that holds ': ' or starts with '[' or '{'",
            )
        text = LocatedText(node.value.lower() if self.lower else node.value)
        if "\0" in text or (self.pattern and not re.fullmatch(self.pattern, text)):
            raise InputError(f"{what} cannot be {node.value[:80]!r}", hint=f"give {self.expected}")
        text.location = reading.at(node)
        return self.convert(text) if self.convert else text

    def json_schema(self) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean"], "description": self.expected}


@dataclass(frozen=True)
class Choice:
    """One of a few words."""

    words: tuple[str, ...]

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any:
        word = Text(lower=True).read(node, what, reading)
        if word not in self.words:
            raise InputError(f"{what} cannot be {word!r}", hint=did_you_mean(word, self.words))
        return str(word)

    def json_schema(self) -> dict[str, Any]:
        return {"enum": [*self.words, *(int(word) for word in self.words if word.isdigit())]}


class Flag:
    """A yes or a no."""

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any:
        return Choice(_TRUE + _FALSE).read(node, what, reading) in _TRUE

    def json_schema(self) -> dict[str, Any]:
        return {"type": ["boolean", "string", "integer"]}


@dataclass(frozen=True)
class ListOf:
    """A list, or one item on its own. Items that read as tuples are joined."""

    item: Shape

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any:
        nodes = node.value if isinstance(node, yaml.SequenceNode) else [node]
        items: list[Any] = []
        for inner in nodes:
            if not is_null(inner):
                value = reading.read(self.item, inner, f"an entry of {what}")
                items += value if isinstance(value, tuple) else [value]
        return tuple(items)

    def json_schema(self) -> dict[str, Any]:
        item = self.item.json_schema()
        return {"anyOf": [{"type": ["array", "null"], "items": item}, item]}


def _entries(
    node: yaml.Node, what: str, key: Text, reading: Reading, fields: Fields
) -> list[tuple[str, yaml.Node]]:
    if is_null(node):
        return []
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f"{what} must be a mapping", hint="write 'key: value' lines under it")
    entries = []
    for key_node, value_node in node.value:
        name = reading.read(key, key_node, f"a key of {what}")
        if name in fields.locations:
            reading.problems.append(
                InputError(
                    f"duplicate key '{name}'",
                    hint=f"it is also on line {fields.locations[name].line}; keep one",
                    location=reading.at(key_node),
                )
            )
        elif name is not None:
            fields.locations[str(name)] = reading.at(key_node)
            entries.append((str(name), value_node))
    return entries


@dataclass(frozen=True)
class MapOf:
    """A mapping with keys of the user's choice. Where `removable`, `~` reads as None."""

    key: Text
    value: Shape
    removable: bool = False

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any:
        fields = Fields(reading.at(node))
        for name, inner in _entries(node, what, self.key, reading, fields):
            removed = self.removable and is_null(inner)
            fields[name] = None if removed else reading.read(self.value, inner, f"'{name}'")
        return fields

    def json_schema(self) -> dict[str, Any]:
        value = {"anyOf": [self.value.json_schema(), {"type": "null"}]}
        return {"type": ["object", "null"], "additionalProperties": value}


@dataclass(frozen=True)
class Record:
    """A mapping with fixed keys. Plain text in its place is the value of `shorthand`."""

    keys: Mapping[str, Shape]
    required: tuple[str, ...] = ()
    shorthand: str | None = None

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any:
        fields = Fields(reading.at(node))
        if self.shorthand and isinstance(node, yaml.ScalarNode) and not is_null(node):
            fields[self.shorthand] = reading.read(self.keys[self.shorthand], node, what)
            fields.locations[self.shorthand] = fields.location
            return fields
        misspelt = False
        for name, inner in _entries(node, what, Text(), reading, fields):
            if name in self.keys:
                fields[name] = reading.read(self.keys[name], inner, f"'{name}'")
            else:
                misspelt = True
                reading.problems.append(
                    InputError(
                        f"unknown key '{name[:80]}' in {what}",
                        hint=did_you_mean(name, self.keys),
                        location=fields.locations[name],
                    )
                )
        missing = [name for name in self.required if name not in fields]
        if missing and not misspelt:
            lacking = "line 'schema: 1'" if missing[0] == "schema" else f"key '{missing[0]}'"
            raise InputError(f"{what} lacks '{missing[0]}'", hint=f"add the {lacking}")
        return fields

    def json_schema(self) -> dict[str, Any]:
        record = {
            "type": "object" if self.required else ["object", "null"],
            "properties": {name: shape.json_schema() for name, shape in self.keys.items()},
            "required": list(self.required),
            "additionalProperties": False,
        }
        if self.shorthand:
            return {"anyOf": [record, self.keys[self.shorthand].json_schema()]}
        return record
