import os
import signal

import click

from rocstack.cli.options.common import catalog_files, invocation
from rocstack.cli.options.shared_option import RARE, shared_option
from rocstack.cli.terminal import output
from rocstack.cli.views.generations import complete_prefix
from rocstack.prefixes.generations import Generation, parse_choice
from rocstack.prefixes.loader import starting
from rocstack.prefixes.manage import selection_of
from rocstack.prefixes.selection import applied
from rocstack.util.errors import InputError


@click.command("run")
@click.argument("name", metavar="NAME[@NUMBER]", shell_complete=complete_prefix)
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option(
    "--in-root",
    is_flag=True,
    help="Run it in a root of the build's distribution that has all the packages which the "
    "prefix needs, and a compiler. It sees the working folder and the GPU, and no network.",
)
@shared_option(
    RARE,
    "--backend",
    metavar="namespace|docker",
    default="namespace",
    envvar="ROCSTACK_BACKEND",
    help="The kind of sandbox for --in-root.",
)
def command(name: str, argv: tuple[str, ...], in_root: bool, backend: str) -> None:
    """Run a command with a prefix selected. The output and the exit status are the command's.

    \b
    Examples:
      rocstack prefix run trial -- rocminfo
      rocstack prefix run stable@2 -- ./benchmark --size 4096
      rocstack prefix run trial --in-root -- cc -o probe probe.c -lhsakmt
    """
    prefix, number = parse_choice(name)
    generation = prefix.generation(number)
    if in_root:
        output.finish(_run_in_root(generation, argv, backend))
    env = applied(os.environ, selection_of(generation, os.environ))
    started = starting(generation, argv, env)
    os.umask(invocation().users_umask)
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvpe(started[0], started, env)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot run {argv[0]!r}: {getattr(error, 'strerror', error)}",
            hint="name a program in the prefix's bin or on PATH, or give its path",
        ) from None


def _run_in_root(generation: Generation, argv: tuple[str, ...], backend: str) -> int:
    from rocstack.catalog.resolve import load_container
    from rocstack.cli.terminal.progress import reporting
    from rocstack.execution.machine import Settings
    from rocstack.execution.workspace import workspace
    from rocstack.prefixes.runtime import needs_of, run_in_root

    needs = needs_of(generation.components)
    container = load_container(catalog_files(), needs.container)
    with reporting() as reporter, workspace(Settings(backend=backend), reporter) as opened:
        root = opened.roots(container).root(opened.roots(container).resolve(needs.packages))
        reporter.close()
        return run_in_root(opened.sandbox, root, generation, needs, argv)
