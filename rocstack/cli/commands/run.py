import os
import signal

import click

from rocstack.cli.generations import complete_prefix
from rocstack.cli.options import invocation
from rocstack.prefixes.manage import select
from rocstack.prefixes.selection import applied
from rocstack.util.errors import InputError


@click.command("run")
@click.argument("name", metavar="NAME[@NUMBER]", shell_complete=complete_prefix)
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, required=True)
def command(name: str, argv: tuple[str, ...]) -> None:
    """Run a command with a prefix selected. The output and the exit status are the command's.

    \b
    Examples:
      rocstack run trial -- rocminfo
      rocstack run stable@2 -- ./benchmark --size 4096
    """
    env = applied(os.environ, select(name))
    os.umask(invocation().users_umask)
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvpe(argv[0], argv, env)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot run {argv[0]!r}: {getattr(error, 'strerror', error)}",
            hint="name a program in the prefix's bin or on PATH, or give its path",
        ) from None
