from pathlib import Path

import click

from rocstack.api.shipping import inspect
from rocstack.binaries.gpu_files import Family
from rocstack.binaries.gpu_verdict import GpuFit, GpuMismatch, spell
from rocstack.cli.terminal import output
from rocstack.model.gpu import Target
from rocstack.util.errors import BuildError, InputError


@click.command("inspect")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--gpu", metavar="TARGET", help="Say what cannot run on this GPU, and what helps.")
def command(paths: tuple[Path, ...], gpu: str | None) -> None:
    """List the GPU targets in binaries, folders and packages.

    Needs neither a GPU nor ROCm, and runs nothing that it reads.

    \b
    Examples:
      rocstack inspect /opt/rocm/lib
      rocstack inspect librocblas0_*.deb --gpu gfx90c:xnack+
    """
    result = inspect(paths, gpu)
    output.document(result.to_json())
    for family, verdict in result.verdicts:
        _show(family, verdict, result.gpu)
    failures = [verdict.failure for _, verdict in result.verdicts if verdict.failure]
    if failures and result.gpu:
        _advise(failures, len(result.verdicts), result.gpu, result.override)
    elif not result.verdicts and not result.problems:
        output.say("no AMD GPU code found")
    for problem in result.problems:
        output.show_error(InputError(problem.message, hint=problem.hint), subject=problem.path)
    if result.problems or failures:
        output.finish((InputError if result.problems else BuildError).exit_status)


def _show(family: Family, verdict: GpuFit, gpu: Target | None) -> None:
    count = len(family.members)
    output.say(family.name + (f" ({count} files)" if count > 1 else ""), bold=True)
    output.say("  targets: " + (" ".join(spell(family.targets)) or "none found"))
    if failure := verdict.failure:
        output.say(f"  fails:   it {failure.reason}", colour="red")
        output.say(f"  error:   {failure.error}")
        output.say("  remedy:  " + ", or ".join(failure.remedies))
    elif gpu and family.targets:
        condition = f", {verdict.condition}" if verdict.condition else ""
        output.say(f"  runs:    on {gpu}{condition}", colour="yellow" if condition else "green")


def _advise(failures: list[GpuMismatch], total: int, gpu: Target, override: str | None) -> None:
    output.say()
    output.say(f"{len(failures)} of {total} cannot run on {gpu}.", bold=True)
    if override:
        output.say(f"With HSA_OVERRIDE_GFX_VERSION={override}, each has code that this GPU runs.")
    else:
        output.say("No value of HSA_OVERRIDE_GFX_VERSION is known to make everything run.")
