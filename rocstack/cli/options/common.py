"""Options that several commands share."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import click

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import DEFAULT_GRAPH, Choices, load_stack, split_words
from rocstack.cli.options.definitions import by_component
from rocstack.cli.options.shared_option import RARE, STACK, Given, option_set, shared_option
from rocstack.cli.terminal.output import note, remember
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError
from rocstack.util.urls import public_url


class Invocation:
    """What was there before the command's name."""

    KEY = "rocstack.invocation"

    def __init__(self, project: Path, users_umask: int) -> None:
        self.files = CatalogFiles(project)
        self.users_umask = users_umask


def invocation() -> Invocation:
    found: Invocation = click.get_current_context().meta[Invocation.KEY]
    return found


def catalog_files() -> CatalogFiles:
    return invocation().files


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
extra_package_option = click.option(
    "--extra-package",
    "extra_packages",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A .deb, or a folder of them, to use in place of the suite's, whatever the version.",
)
graph_option = shared_option(
    STACK,
    "--graph",
    callback=remember,
    metavar="NAME",
    shell_complete=_completer("graphs"),
    help=f"The stack to work on.  [default: {DEFAULT_GRAPH}]",
)


@option_set(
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
        help="Build on an installed ROCm such as /opt/rocm. It provides the needed "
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
def stack_options(given: Given) -> None:
    """The options that pick and adjust a graph; the command gets the result as `stack`."""
    graph = given.pop("graph") or DEFAULT_GRAPH
    choices = Choices.given(
        given.pop("container"),
        given.pop("build"),
        given.pop("provide"),
        dict(map(_source_choice, given.pop("source"))),
        given.pop("gpu") or (),
        given.pop("prefix"),
    )
    choices = replace(choices, offline=given.get("offline", False))
    # Where a command has both, `name` is no component's.
    names = tuple(given["names"] if "names" in given else filter(None, [given.get("name")]))
    choices = replace(choices, folders=given.pop("on"), named=names)
    if defined := given.pop("define"):
        plain = load_stack(catalog_files(), graph, replace(choices, sources={}))
        options = by_component(plain, defined, components_named(plain, names))
        choices = replace(choices, options=options)
    stack = given["stack"] = load_stack(catalog_files(), graph, choices)
    if (stack.left_out or stack.goes_without) and "names" in given:
        _tell_what_the_targets_cost(stack, components_named(stack, names))


def _tell_what_the_targets_cost(stack: Stack, names: list[str] | None) -> None:
    from rocstack.graph.ordering import closure

    for name in closure(stack.edges(), stack.select(names)) if names is not None else ():
        if lacking := stack.goes_without.get(name):
            note(f"{name} is built without {', '.join(lacking)}", colour="yellow")
    for name, reason in stack.left_out.items() if names == [] else ():
        note(f"{name} is left out: {reason}", colour="yellow")


def components_named(stack: Stack, names: Iterable[str]) -> list[str] | None:
    """The components that a command is about. None if it is about something else, like a path."""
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


def graph_choices() -> Choices:
    """Those of the user's choices that also hold for an earlier commit and on another machine."""
    given = click.get_current_context().params
    return Choices(given["container"], split_words(given["build"]), split_words(given["provide"]))


def _source_choice(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise InputError(
            f"--source cannot be {text!r}", kind="usage", hint="write NAME=PATH or NAME=REPO@REV"
        )
    return name, path
