"""The values of -D, and the components that each is for."""

import re
from collections.abc import Iterable, Sequence

from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError

_DEFINITION = re.compile(r"(?:([\w+.-]+)/)?([\w.+:-]+)=(.*)", re.DOTALL)


def unscoped(texts: Iterable[str]) -> dict[str, str]:
    """Those that name no component."""
    return {option: value for scope, option, value in map(_parsed, texts) if not scope}


def by_component(
    stack: Stack, texts: Iterable[str], names: Sequence[str] | None
) -> dict[str, dict[str, str]]:
    """An unscoped one is for `names`, or with no name for every CMake build. None is for nobody."""
    found: dict[str, dict[str, str]] = {}
    with_cmake = [n.name for n in stack.nodes.values() if isinstance(n, Component) and n.cmake]
    for scope, option, value in map(_parsed, texts):
        reached = [scope] if scope else () if names is None else names or with_cmake or stack.nodes
        for name in map(stack.canonical, reached):
            found.setdefault(name, {})[option] = value
    return found


def _parsed(text: str) -> tuple[str | None, str, str]:
    if not (match := _DEFINITION.fullmatch(text)):
        raise InputError(f"-D cannot be {text!r}", kind="usage", hint="write -D NAME=VALUE")
    return match[1], match[2], match[3]
