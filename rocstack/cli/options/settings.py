"""The options and the set-up of commands that use the cache or a sandbox."""

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from rocstack.catalog.lock import with_lock
from rocstack.cli.options.common import Command, catalog_files
from rocstack.cli.options.shared_option import MACHINE, RARE, shared_option
from rocstack.cli.options.verbose import verbose_option
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import BACKENDS, SHARED_CACHE_VARIABLE, Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Stack
from rocstack.session import open_session
from rocstack.util.errors import InputError, RocstackError
from rocstack.util.units import parse_duration, parse_size

_OPTIONS = (
    shared_option(
        MACHINE,
        "--backend",
        type=click.Choice(BACKENDS),
        default="namespace",
        envvar="ROCSTACK_BACKEND",
        show_default=True,
        help="The kind of sandbox.",
    ),
    shared_option(
        MACHINE,
        "-j",
        "--jobs",
        metavar="N",
        type=click.IntRange(1),
        help="Cores for all builds together.",
    ),
    shared_option(
        MACHINE, "--memory", metavar="SIZE", help="Memory for all builds together, such as 16G."
    ),
    shared_option(
        RARE, "--timeout", metavar="TIME", help="Give up on a build after this long, as in 6h."
    ),
    shared_option(
        RARE, "--offline/--online", default=False, help="Use nothing that is not in the cache."
    ),
    shared_option(
        RARE,
        "--shared-cache",
        metavar="DIR_OR_URL",
        envvar=SHARED_CACHE_VARIABLE,
        help="Take finished builds from this cache.",
    ),
    shared_option(
        RARE,
        "--no-reuse",
        is_flag=True,
        help="Run every compile, link and generator, and replay none.",
    ),
    shared_option(
        RARE, "--push/--no-push", default=False, help="Write results to the shared cache."
    ),
    shared_option(
        RARE, "--scheduler", metavar="ADDRESS", help="Run builds and trials on a dask cluster."
    ),
)
_UNLOCKED = shared_option(
    RARE, "--unlocked", is_flag=True, help="Go without the graph's lock file."
)
keep_going_option = shared_option(
    MACHINE,
    "-k",
    "--keep-going",
    is_flag=True,
    help="After a failure, go on with what does not need it.",
)


def settings_options(command: Command, *, locked: bool = True) -> Command:
    """Add the options on how to work; the command gets them as `settings`.

    Below `stack_options`, this also puts the command's `stack` under its lock, if `locked`.
    """

    @functools.wraps(command)
    def with_settings(**given: Any) -> Any:
        memory, timeout = given.pop("memory"), given.pop("timeout")
        settings = Settings(
            backend=given.pop("backend"),
            jobs=given.pop("jobs"),
            memory=parse_size(memory) if memory else None,
            timeout=parse_duration(timeout) if timeout else None,
            offline=given.pop("offline"),
            shared_cache=given.pop("shared_cache"),
            push=given.pop("push"),
            scheduler=given.pop("scheduler"),
            reuse=not given.pop("no_reuse"),
        )
        if locked and not given.pop("unlocked") and _is_about_graph(**given):
            given["stack"] = with_lock(catalog_files(), given["stack"])
        return command(settings=settings, **given)

    decorated: Command = with_settings
    for option in reversed([*_OPTIONS, verbose_option, *([_UNLOCKED] if locked else [])]):
        decorated = option(decorated)
    return decorated


def _is_about_graph(
    stack: Stack | None = None,
    names: Iterable[str] = (),
    **_: object,
) -> bool:
    """A path or a source package is derived outside the graph, and so outside its lock."""
    if stack is None:
        return False
    try:
        return all(map(stack.canonical, names))
    except InputError:
        return False


@contextmanager
def open_workspace(settings: Settings | None = None) -> Iterator[Workspace]:
    """A workspace that shows its progress. Print results after leaving it."""
    with reporting() as reporter, open_session(settings or Settings(), reporter) as opened:
        yield opened


def show_failures(failures: Iterable[tuple[str, RocstackError | None]]) -> int:
    """Print each component's error, the same one only once, and return the exit status."""
    shown: set[str] = set()
    status = 0
    for name, error in failures:
        if error and (error.exit_status != 3 or error.message not in shown):
            shown.add(error.message)
            output.show_error(error, name)
            status = max(status, error.exit_status)
    return status
