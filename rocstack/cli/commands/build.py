import click

from rocstack.build.builder import Builder
from rocstack.build.machine import Settings
from rocstack.build.stack import BuildResult, build_stack, preview
from rocstack.cli import output
from rocstack.cli.options import components_argument, json_option, selected, stack_options
from rocstack.cli.session import keep_going_option, open_workspace, settings_options, show_failures
from rocstack.model.stack import Stack

_MOST_REASONS = 5


@click.command("build")
@components_argument
@click.option("-n", "--dry-run", is_flag=True, help="Say what would be built, and why.")
@click.option("--test", is_flag=True, help="Run the named components' tests too.")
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
    with open_workspace(settings) as workspace:
        builder = Builder(workspace, stack, dry_run=dry_run)
        if dry_run:
            results = preview(builder, wanted)
        else:
            results = build_stack(builder, wanted, keep_going=keep_going, test=test)
    output.document({"components": {name: result.to_json() for name, result in results.items()}})
    output.table(("component", "status", ""), [_row(*entry) for entry in results.items()])
    output.finish(show_failures((name, result.failure) for name, result in results.items()))


def _row(name: str, result: BuildResult) -> tuple[str, str, str]:
    if reasons := result.reasons:
        more = f"; and {len(reasons) - _MOST_REASONS} more" if len(reasons) > _MOST_REASONS else ""
        return name, "would build", "; ".join(reasons[:_MOST_REASONS]) + more
    if result.failure:
        return name, result.status, result.failure.kind
    return name, result.status, str(result.built.package.path) if result.built else ""
