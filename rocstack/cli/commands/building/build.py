from pathlib import Path

import click

from rocstack.building.build_run import BuildResult, build_stack, checked_preview
from rocstack.building.builder import Builder
from rocstack.cli.options.common import components_argument, json_option, selected, stack_options
from rocstack.cli.options.settings import (
    keep_going_option,
    open_workspace,
    settings_options,
    show_failures,
)
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import check_writable, deliver
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError

_MOST_REASONS = 5


@click.command("build")
@components_argument
@click.option("-n", "--dry-run", is_flag=True, help="Say what would be built, and why.")
@click.option("--test", is_flag=True, help="Run the named components' tests too.")
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, readable=False, path_type=Path),
    help="Write the results as JUnit XML.",
)
@keep_going_option
@stack_options
@settings_options
@json_option
def command(
    stack: Stack,
    settings: Settings,
    names: tuple[str, ...],
    dry_run: bool,
    test: bool,
    junit: Path | None,
    keep_going: bool,
) -> None:
    """Build components and what they need, each in a root of its own.

    \b
    Examples:
      rocstack build rocr-runtime
      rocstack build --graph sid --keep-going
      rocstack build thunk --source thunk=../ROCT-Thunk-Interface --dry-run
    """
    wanted = selected(stack, names)
    if junit and dry_run:
        raise InputError("--dry-run has no results for --junit", kind="usage")
    if junit:
        check_writable(junit)
    with open_workspace(settings) as workspace:
        builder = Builder(workspace, stack, dry_run=dry_run)
        if dry_run:
            results = checked_preview(builder, wanted, test=test)
        else:
            results = build_stack(builder, wanted, keep_going=keep_going, test=test)
    if junit:
        _write_junit(stack, results, junit)
    output.document({"components": {name: result.to_json() for name, result in results.items()}})
    output.table(("component", "status", ""), [_row(*entry) for entry in results.items()])
    output.finish(show_failures((name, result.failure) for name, result in results.items()))


def _write_junit(stack: Stack, results: dict[str, BuildResult], destination: Path) -> None:
    from rocstack.verify.findings import Wording
    from rocstack.verify.formats import junit

    findings = list(Wording(stack, (), ()).on_builds(results))
    deliver(junit(stack.name, findings, "build"), destination)


def _row(name: str, result: BuildResult) -> tuple[str, str, str]:
    if reasons := result.reasons:
        more = f"; and {len(reasons) - _MOST_REASONS} more" if len(reasons) > _MOST_REASONS else ""
        return name, "would build", "; ".join(reasons[:_MOST_REASONS]) + more
    if result.failure:
        return name, result.status, result.failure.kind
    kinds = ", ".join(dict.fromkeys(warning.kind for warning in result.warnings))
    words = [str(result.built.package.path)] if result.built else []
    return name, result.status, "  ".join([*words, *([f"(warning: {kinds})"] if kinds else [])])
