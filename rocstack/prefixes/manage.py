"""Selecting, rolling back and removing what `install` left. None of it needs the cache."""

import os
import re
from collections.abc import Iterable

from rocstack.model.recipe import expand_placeholders
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack
from rocstack.prefixes.generations import Generation, Prefix, parse_choice, prefixes_home
from rocstack.prefixes.selection import selecting
from rocstack.util.errors import InputError

OLDER_CONTAINER = "build it on an older distribution, such as --container debian-bookworm"


def run_env_of(stack: Stack, components: Iterable[Component]) -> dict[str, str]:
    """With ${PREFIX} left in."""
    return {
        name: expand_placeholders(value, "${PREFIX}", ";".join(stack.gpu))
        for component in components
        for name, value in component.run_env.items()
    }


def select(choice: str, *, follow: bool = False) -> dict[str, str | None]:
    """Changes to the environment. With `follow`, it goes along with installs and rollbacks."""
    prefix, number = parse_choice(choice)
    generation = prefix.generation(number)
    follows = follow and number is None
    return selecting(
        prefix.name if follows else str(generation),
        str(prefix.link if follows else generation.tree),
        generation.record["folders"],
        generation.run_env,
        os.environ,
        str(prefixes_home()),
    )


def select_graph(stack: Stack) -> dict[str, str | None]:
    """For a graph whose packages are, or will be, installed under its own prefix."""
    components = [node for node in stack.nodes.values() if isinstance(node, Component)]
    folders = [] if stack.prefix == "/usr" else ["", "bin", "include", "lib", "lib/pkgconfig"]
    run_env = run_env_of(stack, components)
    return selecting("", stack.prefix, folders, run_env, os.environ, str(prefixes_home()))


def rollback(prefix: Prefix, number: int | None) -> Generation:
    """By default to the generation that was current when this one was installed."""
    if number is not None:
        prefix.generation(number)
    with prefix.locked():
        if number is None:
            current = prefix.generation()
            earlier = [n for n in prefix.numbers() if n <= (current.record["previous"] or 0)]
            if not earlier:
                raise InputError(
                    f"nothing comes before {current}",
                    hint="see 'rocstack prefixes'; 'rollback NAME@NUMBER' goes to any generation",
                )
            number = earlier[-1]
        generation = prefix.generation(number)
        prefix.switch(number)
    return generation


def uninstall(prefix: Prefix, number: int | None) -> None:
    """A damaged one can be removed too."""
    with prefix.locked():
        if not prefix.numbers() or (number is not None and number not in prefix.numbers()):
            prefix.generation(number)
        if number is not None and number == prefix.current_number():
            raise InputError(
                f"{prefix.name}@{number} is the current generation",
                hint=f"roll back first, or remove them all with 'rocstack uninstall {prefix.name}'",
            )
        prefix.remove(number)


def host_libc() -> str | None:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ") or None
    except (OSError, ValueError):
        return None


def libc_shortfall(depends: Iterable[Relation]) -> str | None:
    """Why something with these Depends cannot start on this machine, if its libc is the reason."""
    bounds = [
        relation.alternatives[0].constraint for relation in depends if relation.name == "libc6"
    ]
    needed = max((b[1] for b in bounds if b and b[0] == ">="), key=_numbers, default=None)
    if needed and (have := host_libc()) and _numbers(have) < _numbers(needed):
        return f"needs glibc {needed}, and this machine has {have}: {OLDER_CONTAINER}"
    return None


def _numbers(version: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", version)[:2]]
