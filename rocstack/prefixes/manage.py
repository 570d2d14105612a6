"""Selecting, rolling back and removing what `install` left. None of it needs the cache."""

import os
from collections.abc import Mapping

from rocstack.model.layout import run_env_of
from rocstack.model.stack import Component, Stack
from rocstack.prefixes.generations import (
    LACKING_BROUGHT,
    Generation,
    Prefix,
    folders_of,
    homes,
    parse_choice,
)
from rocstack.prefixes.selection import selecting
from rocstack.util.errors import InputError


def select(choice: str, *, follow: bool = False) -> dict[str, str | None]:
    """Changes to the environment. With `follow`, it goes along with installs and rollbacks."""
    prefix, number = parse_choice(choice)
    generation = prefix.generation(number)
    return selection_of(generation, os.environ, prefix if follow and number is None else None)


def selection_of(
    generation: Generation,
    current: Mapping[str, str],
    followed: Prefix | None = None,
    *,
    with_brought: bool = True,
) -> dict[str, str | None]:
    top = str(followed.link if followed else generation.tree)
    folders = folders_of(generation.components)
    rocm_path = {"ROCM_PATH": folders[0]["path"]} if folders else {}
    return selecting(
        followed.name if followed else str(generation),
        top,
        generation.record["folders"],
        rocm_path | generation.run_env,
        current,
        homes(),
        [(folder["path"], inner) for folder in folders for inner in folder["searched"]],
        [f"{top}/{LACKING_BROUGHT}"] if with_brought and generation.brought is not None else [],
    )


def select_graph(stack: Stack) -> dict[str, str | None]:
    """For a graph whose packages are, or will be, installed under its own prefix."""
    components = [node for node in stack.nodes.values() if isinstance(node, Component)]
    folders = [] if stack.prefix == "/usr" else ["", "bin", "include", "lib", "lib/pkgconfig"]
    run_env = run_env_of(stack, components)
    return selecting("", stack.prefix, folders, run_env, os.environ, homes())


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
                    hint="see 'rocstack prefix list'; a rollback to NAME@NUMBER goes to any one",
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
                hint=f"roll back, or remove all with 'rocstack prefix uninstall {prefix.name}'",
            )
        prefix.remove(number)


def is_library_package(name: str) -> bool:
    """By Debian's names, such as libnuma1 and zlib1g."""
    return "lib" in name and not name.endswith("-dev")
