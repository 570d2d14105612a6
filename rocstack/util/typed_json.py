"""Dataclasses as JSON and back, by their annotations."""

import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

T = TypeVar("T")
_hints = cache(get_type_hints)


def as_json(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: as_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {name: as_json(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return os.fspath(value) if isinstance(value, Path) else value


def from_json(kind: type[T], document: object) -> T:
    """A field that the type no longer has is dropped. Another shape raises TypeError."""
    found: T = _value(kind, document)
    return found


def _value(kind: Any, stored: Any) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if stored is None or kind is Any:
        return stored
    if origin in (Union, UnionType):
        (only,) = (each for each in inner if each is not NoneType)
        return _value(only, stored)
    if (isinstance(kind, type) and is_dataclass(kind)) or is_typeddict(kind):
        hints = _hints(kind)
        return kind(**{n: _value(hints[n], each) for n, each in {**stored}.items() if n in hints})
    if isinstance(stored, dict) and len(inner) == 2:
        return {name: _value(inner[1], each) for name, each in stored.items()}
    if isinstance(stored, list):
        kinds = inner if inner[1:] not in ((), (...,)) else inner[:1] * len(stored)
        return (tuple if origin is tuple else list)(map(_value, kinds, stored))
    return Path(stored) if kind is Path else stored
