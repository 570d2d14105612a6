"""Dataclasses as JSON and back, by their annotations."""

import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

T = TypeVar("T")


def as_json(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: as_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {name: as_json(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return os.fspath(value) if isinstance(value, Path) else value


def from_json(kind: type[T], document: object) -> T:
    """Sequences come back as tuples. A document of another shape raises KeyError or TypeError."""
    found: T = _value(kind, document)
    return found


def _value(kind: Any, stored: Any) -> Any:
    inner = get_args(kind)
    if stored is None:
        return None
    if get_origin(kind) is UnionType:
        (only,) = (each for each in inner if each is not NoneType)
        return _value(only, stored)
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: _value(hints[name], stored[name]) for name in stored})
    if isinstance(stored, dict):
        return {name: _value(inner[1], each) for name, each in stored.items()}
    if isinstance(stored, list):
        kinds = inner if inner[1:] not in ((), (...,)) else inner[:1] * len(stored)
        return tuple(map(_value, kinds, stored))
    return Path(stored) if kind is Path else stored
