from dataclasses import asdict

import click

from rocstack.cli.options.common import json_option
from rocstack.cli.terminal import output
from rocstack.cli.views.generations import complete_prefix
from rocstack.util.errors import BuildError


@click.command("which")
@click.argument("binary")
@click.option(
    "--name",
    metavar="NAME[@NUMBER]",
    shell_complete=complete_prefix,
    help="Answer for this prefix.  [default: the environment as it is]",
)
@json_option
def command(binary: str, name: str | None) -> None:
    """Show which copy of each ROCm library the loader picks for a program or a library.

    The exit status is 1 if it cannot start.

    \b
    Examples:
      rocstack prefix which ./benchmark
      rocstack prefix which rocminfo --name trial
    """
    from rocstack.prefixes.which import which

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
