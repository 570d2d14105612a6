"""The entry point: finds the command, and turns every error into a message and an exit status."""

import errno
import gc
import os
import signal
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NoReturn

import click

from rocstack import __version__
from rocstack.catalog.settings import export_to_environment, load_settings
from rocstack.cli import subjects
from rocstack.cli.help import help_option, help_text, json_option, with_usual_options
from rocstack.cli.options.common import Invocation
from rocstack.cli.options.shared_option import SETTINGS_KEY
from rocstack.cli.options.verbose import verbose_option
from rocstack.cli.terminal import interrupts, output, streams
from rocstack.util.errors import InputError, MachineError, RocstackError, did_you_mean, disk_full

_INTERRUPTED = 130


class _LazyCommands(click.Group):
    """The group of all commands, each imported only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(subjects.command_names())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.list_commands(ctx):
            return with_usual_options(subjects.load_command(cmd_name))
        if ctx.resilient_parsing:
            return None
        raise InputError(
            f"there is no command '{cmd_name}'",
            kind="usage",
            hint=did_you_mean(cmd_name, self.list_commands(ctx)),
        )


@click.group(
    cls=_LazyCommands,
    add_help_option=False,
    epilog="See 'rocstack COMMAND --help' for a command's options, and 'man rocstack' for all.",
)
@click.option(
    "-C",
    "project",
    metavar="DIR",
    default=".",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Your project: its components/, graphs/ and containers/ are laid over the shipped ones, "
    "and its rocstack.yaml gives defaults for options.",
)
@click.option("--graph", metavar="NAME", help="The stack to work on.  [default: trixie]")
@json_option
@verbose_option
@help_option
@click.version_option(__version__, prog_name="rocstack")
@click.pass_context
def cli(ctx: click.Context, project: Path, graph: str | None) -> None:
    """Build ROCm in isolated roots, and derive each component's minimal Build-Depends.

    \b
    Examples:
      rocstack derive rocr-runtime
      rocstack order --graph rocm-7.2 --waves
    """
    # File modes end up in roots and packages, so they must not follow the user's umask.
    ctx.meta[Invocation.KEY] = Invocation(project, users_umask=os.umask(0o022))
    settings = load_settings(project)
    export_to_environment(settings)
    suggestions = ctx.ensure_object(output.Printer).suggestions
    suggestions.root = ctx
    if project != Path():
        suggestions.project = str(project)
    if graph:
        settings["graph"] = suggestions.given["--graph"] = graph
    ctx.meta[SETTINGS_KEY] = settings


def run(arguments: list[str], around: AbstractContextManager[None] | None = None) -> int:
    """Run one command line, inside `around`, and return its exit status."""
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    printer = output.Printer(as_json="--json" in own)
    try:
        with around or nullcontext():
            status = cli.main(arguments, "rocstack", standalone_mode=False, obj=printer)
            sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as usage:
        click.echo(help_text(usage.ctx), err=True)
        return InputError.exit_status
    except click.ClickException as usage:
        context = getattr(usage, "ctx", None)
        hint = f"see '{context.command_path} --help'" if context else None
        return printer.fail(InputError(usage.format_message(), kind="usage", hint=hint))
    except RocstackError as error:
        return printer.fail(error)
    except (click.Abort, KeyboardInterrupt):
        hint = "finished work is kept; run the same command to go on"
        printer.fail(RocstackError("interrupted", kind="interrupted", hint=hint))
        return _INTERRUPTED
    except OSError as error:
        return printer.fail(_explained(error))
    return status if isinstance(status, int) else 0


def _explained(error: OSError) -> RocstackError:
    from rocstack.store.cache import default_cache_dir, unusable_cache

    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full()
    cache = default_cache_dir().resolve()
    is_refusal = error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
    if is_refusal and Path(str(error.filename)).is_relative_to(cache):
        return unusable_cache(cache, error)
    return MachineError(str(error))


def main() -> NoReturn:
    streams.guard()
    try:
        status = run(sys.argv[1:], interrupts.answered())
    except streams.OutputClosed:
        status = 128 + signal.SIGPIPE
    except MachineError as error:
        # Standard output failed while it took the document of another error.
        output.show_error(error)
        status = error.exit_status
    gc.freeze()
    sys.exit(status)
