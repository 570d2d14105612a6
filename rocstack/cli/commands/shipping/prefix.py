import os
import shlex
import signal
from dataclasses import asdict

import click

from rocstack.catalog.resolve import Choices, load_stack
from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    graph_option,
    invocation,
    stack_options,
)
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.shared_option import RARE, shared_option
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.generations import build_label, complete_prefix, show_current, show_needs
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.prefixes.generations import DEFAULT_NAME, Prefix, parse_choice, prefix_names
from rocstack.prefixes.loader import starting
from rocstack.prefixes.manage import rollback, select, select_graph, selection_of, uninstall
from rocstack.prefixes.runtime import run_in_root
from rocstack.prefixes.selection import applied
from rocstack.prefixes.which import which
from rocstack.session import open_session
from rocstack.util.errors import BuildError, InputError


@click.group("prefix")
def command() -> None:
    """Install builds without root, switch between them and roll back.

    A prefix is a named folder of your own. Each install makes a new generation of it.

    \b
    Examples:
      rocstack prefix install rocr-runtime --name trial
      rocstack prefix run trial -- rocminfo
    """


@command.command("install")
@components_argument
@click.option(
    "--name",
    metavar="NAME",
    default=DEFAULT_NAME,
    show_default=True,
    shell_complete=complete_prefix,
    help="The prefix to install into.",
)
@click.option(
    "--with-depends/--without-depends",
    default=None,
    help="Copy in the distribution's libraries that they need to run.  [default: as last time]",
)
@stack_options
@settings_options
def install_command(
    stack: Stack, settings: Settings, names: tuple[str, ...], name: str, with_depends: bool | None
) -> None:
    """Install components into a prefix of your own, without root.

    The components that they need to run come along, and what the prefix held stays for a rollback.

    \b
    Examples:
      rocstack prefix install rocr-runtime --name stable --with-depends
      rocstack prefix install thunk --source thunk=../ROCT-Thunk-Interface --name trial
    """
    from rocstack.api.shipping import install

    with reporting() as reporter:
        installed = install(stack, names, Prefix(name), with_depends, settings, reporter)
    generation, warnings = installed.generation, installed.warnings
    output.document({**generation.to_json(), "changed": installed.is_new, "warnings": warnings})
    show_current(generation)
    show_needs(generation)
    output.say(f'Select it with: eval "$(rocstack prefix env {name})"')
    if generation.brought is None and not installed.can_start:
        output.note("hint: add --with-depends to bring the distribution's libraries along")


@command.command("list")
def list_command() -> None:
    """List your prefixes and their generations.

    \b
    Examples:
      rocstack prefix list
    """
    listed, rows = [], []
    for prefix in map(Prefix, prefix_names()):
        for number in prefix.numbers():
            try:
                generation = prefix.generation(number)
            except InputError as error:
                output.note(f"warning: {error}", colour="yellow")
                continue
            is_current = number == prefix.current_number()
            listed.append({**generation.to_json(), "current": is_current})
            builds = (f"{n} {build_label(facts)}" for n, facts in generation.components.items())
            rows.append((str(generation), "yes" if is_current else "", ", ".join(builds)))
    output.document({"prefixes": listed})
    if rows:
        output.table(("prefix", "current", "components"), rows)
        if any(entry["older_method"] and entry["current"] for entry in listed):
            output.note("hint: an older method could store a wrong build; install it anew")
    else:
        output.say("there are no prefixes; 'rocstack prefix install' makes one")


@command.command("env")
@click.argument("name", metavar="[NAME[@NUMBER]]", required=False, shell_complete=complete_prefix)
@graph_option
def env_command(name: str | None, graph: str | None) -> None:
    """Print the shell commands that select a prefix.

    With --graph and no NAME, print what that graph's packages need once they are installed.

    \b
    Examples:
      eval "$(rocstack prefix env trial)"
      rocstack prefix env --graph nvidia
    """
    if name is None and graph:
        changes = select_graph(load_stack(catalog_files(), graph, Choices()))
    else:
        changes = select(DEFAULT_NAME if name is None else name, follow=True)
    env = {variable: value for variable, value in changes.items() if value is not None}
    unset = [variable for variable in changes if variable not in env]
    output.document({"env": env, "unset": unset})
    if not output.wants_json():
        lines = [f"unset {variable}\n" for variable in unset]
        lines += [f"export {variable}={shlex.quote(value)}\n" for variable, value in env.items()]
        # As bytes, because the shell must get each value exactly.
        click.echo(os.fsencode("".join(lines)), nl=False)


@command.command("run")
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
def run_command(name: str, argv: tuple[str, ...], in_root: bool, backend: str) -> None:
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
        with reporting() as reporter, open_session(Settings(backend=backend), reporter) as opened:
            output.finish(run_in_root(opened, catalog_files(), generation, argv, reporter.close))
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


@command.command("which")
@click.argument("binary")
@click.option(
    "--name",
    metavar="NAME[@NUMBER]",
    shell_complete=complete_prefix,
    help="Answer for this prefix.  [default: the environment as it is]",
)
def which_command(binary: str, name: str | None) -> None:
    """Show which copy of each ROCm library the loader picks for a program or a library.

    The exit status is 1 if it cannot start.

    \b
    Examples:
      rocstack prefix which ./benchmark
      rocstack prefix which rocminfo --name trial
    """
    loading = which(binary, name)
    output.document(asdict(loading))
    rows = [
        (lib.soname, lib.origin, f"{lib.component} {lib.version}" if lib.component else "", path)
        for lib in loading.libraries
        for path in [str(lib.path or "")]
    ]
    if rows:
        output.table(("library", "from", "component", "file"), rows)
    else:
        output.say(f"{loading.binary} links no ROCm library")
    for warning in (*loading.warnings, *loading.problems):
        output.note(f"warning: {warning}", colour="yellow")
    if loading.problems:
        output.note(f"{loading.binary} cannot start", colour="red")
        output.finish(BuildError.exit_status)


@command.command("rollback")
@click.argument(
    "name", metavar="[NAME[@NUMBER]]", default=DEFAULT_NAME, shell_complete=complete_prefix
)
def rollback_command(name: str) -> None:
    """Undo a prefix's last install, or go to any generation of it. Nothing is deleted.

    \b
    Examples:
      rocstack prefix rollback stable
      rocstack prefix rollback stable@3
    """
    generation = rollback(*parse_choice(name))
    output.document(generation.to_json())
    show_current(generation)


@command.command("uninstall")
@click.argument("name", metavar="NAME[@NUMBER]", shell_complete=complete_prefix)
def uninstall_command(name: str) -> None:
    """Delete a whole prefix, or one generation of it.

    \b
    Examples:
      rocstack prefix uninstall trial
      rocstack prefix uninstall stable@1
    """
    uninstall(*parse_choice(name))
    output.document({"removed": name})
    output.say(f"removed {name}")
