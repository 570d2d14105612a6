"""The options and the set-up of commands that use the cache or a sandbox."""

from collections.abc import Iterable

import click

from rocstack.catalog.lock import with_lock
from rocstack.cli.options.common import catalog_files, components_named
from rocstack.cli.options.shared_option import (
    MACHINE,
    RARE,
    Command,
    Given,
    option_set,
    shared_option,
)
from rocstack.cli.options.verbose import verbose_option
from rocstack.cli.terminal import output
from rocstack.execution.machine import BACKENDS, SHARED_CACHE_VARIABLE, Settings
from rocstack.util.errors import RocstackError
from rocstack.util.units import parse_duration, parse_size

keep_going_option = shared_option(
    MACHINE,
    "-k",
    "--keep-going",
    is_flag=True,
    help="After a failure, go on with what does not need it.",
)


@option_set(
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
    verbose_option,
)
def lockless_settings_options(given: Given) -> None:
    """The options on how to work; the command gets them as `settings`."""
    memory, timeout = given.pop("memory"), given.pop("timeout")
    given["settings"] = Settings(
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


@option_set(
    shared_option(RARE, "--unlocked", is_flag=True, help="Go without the graph's lock file.")
)
def _lock_option(given: Given) -> None:
    # A path or a source package is derived outside the graph, and so outside its lock.
    stack, is_locked = given.get("stack"), not given.pop("unlocked")
    if stack and is_locked and components_named(stack, given.get("names", ())) is not None:
        given["stack"] = with_lock(catalog_files(), stack)


def settings_options(command: Command) -> Command:
    """Below `stack_options`, this also puts the command's `stack` under its lock."""
    return lockless_settings_options(_lock_option(command))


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
