"""Options that several commands share."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import DEFAULT_GRAPH, Choices, load_stack
from rocstack.cli.options.definitions import by_component
from rocstack.cli.options.shared_option import RARE, STACK, shared_option
from rocstack.cli.options.shared_option import Command as Command
from rocstack.cli.terminal.output import note, remember
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError
from rocstack.util.urls import public_url


class Invocation:
    """What was given before the command's name."""

    KEY = "rocstack.invocation"

    def __init__(self, project: Path, graph: str | None, users_umask: int) -> None:
        self.files = CatalogFiles(project)
        self.graph = graph
        self.users_umask = users_umask


def invocation() -> Invocation:
    found: Invocation = click.get_current_context().meta[Invocation.KEY]
    return found


def catalog_files() -> CatalogFiles:
    return invocation().files


def chosen_graph(graph: str | None) -> str | None:
    """The graph named after the command, or else before it."""
    return graph or invocation().graph


def json_option(command: Command) -> Command:
    return click.option(
        "--json", is_flag=True, expose_value=False, help="Print one JSON document."
    )(command)


def _completer(kind: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
        files = CatalogFiles(Path(ctx.find_root().params.get("project") or "."))
        return [name for name in files.paths(kind) if name.startswith(start.lower())]

    return complete


def _remember_one(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> object:
    if len(values) == 1:
        remember(ctx, param, values[0])
    return values


complete_component = _completer("components")
components_argument = click.argument(
    "names", metavar="[COMPONENT]...", nargs=-1, shell_complete=complete_component
)
graph_option = shared_option(
    STACK,
    "--graph",
    callback=remember,
    metavar="NAME",
    shell_complete=_completer("graphs"),
    help=f"The stack to work on.  [default: {DEFAULT_GRAPH}]",
)

_STACK_OPTIONS = (
    graph_option,
    shared_option(
        STACK,
        "--container",
        callback=remember,
        metavar="NAME",
        shell_complete=_completer("containers"),
        help="Use this distribution in place of the graph's.",
    ),
    shared_option(
        RARE,
        "--build",
        metavar="NAME",
        multiple=True,
        help="Build a component that the graph takes from the distribution.",
    ),
    shared_option(
        RARE,
        "--provide",
        metavar="NAME",
        multiple=True,
        help="Take a component from the distribution.",
    ),
    shared_option(
        STACK,
        "--source",
        metavar="NAME[/EXTRA]=PATH",
        multiple=True,
        help="Use this folder or tarball as a component's source, or as an extra source. "
        "REPO@REV takes a commit, a branch or a tag from a checkout or a URL.",
    ),
    shared_option(
        STACK,
        "-D",
        "--define",
        metavar="NAME=VALUE",
        multiple=True,
        help="A CMake option for this run, for all that is named, or as COMPONENT/NAME=VALUE.",
    ),
    shared_option(
        STACK,
        "--on",
        metavar="[NAME,...=]DIR",
        multiple=True,
        callback=_remember_one,
        help="Build on an installed ROCm such as /opt/rocm. It stands in for the needed "
        "components that it holds, or for the NAMEs.",
    ),
    shared_option(
        STACK,
        "--gpu",
        metavar="TARGETS",
        help="GPU targets, such as gfx90c,gfx942; a family, such as gfx110X-all; or native.",
    ),
    shared_option(
        STACK, "--prefix", metavar="PATH", help="Install under this prefix, such as /opt/rocm."
    ),
)


def stack_options(command: Command) -> Command:
    """Add the options that pick and adjust a graph; the command gets the result as `stack`."""

    @functools.wraps(command)
    def with_stack(**given: Any) -> Any:
        graph = chosen_graph(given.pop("graph")) or DEFAULT_GRAPH
        choices = Choices.given(
            given.pop("container"),
            given.pop("build"),
            given.pop("provide"),
            dict(map(_source_choice, given.pop("source"))),
            given.pop("gpu") or (),
            given.pop("prefix"),
        )
        choices = replace(choices, offline=given.get("offline", False))
        choices = replace(choices, folders=given.pop("on"), named=tuple(_names(given)))
        if defined := given.pop("define"):
            plain = load_stack(catalog_files(), graph, replace(choices, sources={}))
            choices = replace(choices, options=by_component(plain, defined, _named(plain, given)))
        stack = load_stack(catalog_files(), graph, choices)
        if (stack.left_out or stack.goes_without) and "names" in given:
            _tell_what_the_targets_cost(stack, _named(stack, given))
        return command(stack=stack, **given)

    decorated: Command = with_stack
    for option in reversed(_STACK_OPTIONS):
        decorated = option(decorated)
    return decorated


def _tell_what_the_targets_cost(stack: Stack, names: list[str] | None) -> None:
    from rocstack.graph.ordering import closure

    for name in closure(stack.edges(), stack.select(names)) if names is not None else ():
        if lacking := stack.goes_without.get(name):
            note(f"{name} is built without {', '.join(lacking)}", colour="yellow")
    for name, reason in stack.left_out.items() if names == [] else ():
        note(f"{name} is left out: {reason}", colour="yellow")


def _names(given: Mapping[str, Any]) -> list[str]:
    """Where a command has both, `name` is no component's."""
    return list(given["names"]) if "names" in given else list(filter(None, [given.get("name")]))


def _named(stack: Stack, given: Mapping[str, Any]) -> list[str] | None:
    """The components that a command is about. None if it is about something else, like a path."""
    names = _names(given)
    try:
        return list(map(stack.canonical, names))
    except InputError:
        return None


def repeated_options(*names: str) -> list[str]:
    """These options as the user gave them, for a command that is printed to be run later.

    A URL loses its password and its token.
    """
    given = click.get_current_context().params
    return [
        word
        for name in names
        for value in (given[name] if isinstance(given[name], tuple) else [given[name]])
        if value
        for word in (f"--{name}", public_url(value))
    ]


def selected(stack: Stack, names: tuple[str, ...]) -> list[str]:
    """The components that the user named, or the whole graph."""
    return stack.select(names)


def _source_choice(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise InputError(
            f"--source cannot be {text!r}", kind="usage", hint="write NAME=PATH or NAME=REPO@REV"
        )
    return name, path
