from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rocstack.api.building import build, configure, junit_of
from rocstack.building.estimates import RunEstimate
from rocstack.building.results import BuildResult, RunMeasures
from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    repeated_options,
    stack_options,
)
from rocstack.cli.options.settings import keep_going_option, settings_options, show_failures
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import check_writable, deliver
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError
from rocstack.util.units import format_duration, format_size

if TYPE_CHECKING:
    from rocstack.api.deriving import MendRun

_MOST_REASONS = 5


@click.command("build")
@components_argument
@click.option(
    "-n", "--dry-run", is_flag=True, help="Say what would be built, why, and at what cost."
)
@click.option(
    "--configure-only",
    is_flag=True,
    help="Only configure each component, on --on or on the distribution's packages.",
)
@click.option("--test", is_flag=True, help="Run the named components' tests too.")
@click.option(
    "--mend", is_flag=True, help="Add what a failed build lacks to its manifest, and go on."
)
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, readable=False, path_type=Path),
    help="Write the results as JUnit XML.",
)
@keep_going_option
@stack_options
@settings_options
def command(
    stack: Stack,
    settings: Settings,
    names: tuple[str, ...],
    dry_run: bool,
    configure_only: bool,
    mend: bool,
    junit: Path | None,
    **options: bool,
) -> None:
    """Build components and what they need, each in a root of its own.

    \b
    Examples:
      rocstack build rocr-runtime
      rocstack build --graph sid --keep-going --mend
      rocstack build thunk --source thunk=../ROCT-Thunk-Interface --dry-run
    """
    if configure_only and (dry_run or options["test"] or mend):
        raise InputError("--configure-only goes with none of -n, --test and --mend", kind="usage")
    if junit and dry_run:
        raise InputError("--dry-run has no results for --junit", kind="usage")
    if mend and dry_run:
        raise InputError("--mend learns from failed builds, and --dry-run has none", kind="usage")
    if mend and repeated_options("define"):
        hint = "put the option into the manifest or the graph"
        raise InputError("--mend would store lists that hold only with -D", kind="usage", hint=hint)
    if junit:
        check_writable(junit)
    run = None
    with reporting() as reporter:
        if mend:
            # A build with nothing to do must not load all that deriving needs.
            from rocstack.api.deriving import build_and_mend

            run = build_and_mend(stack, names, catalog_files(), settings, reporter, **options)
            results = run.results
        elif configure_only:
            results = configure(stack, names, settings=settings, reporter=reporter)
        else:
            results = build(
                stack, names, settings=settings, reporter=reporter, dry_run=dry_run, **options
            )
    if junit:
        deliver(junit_of(stack, results), junit)
    document = results.to_json()
    if run:
        document["mended"] = {name: asdict(mend) for name, mend in run.mends.items()}
        document["report"] = run.report
    output.document(document)
    output.table(("component", "status", ""), [_row(*entry) for entry in results.items()])
    if results.estimate:
        _show_estimate(results.estimate)
    if results.measures and len(results.measures.critical_path.names) > 1:
        _show_measures(results.measures)
    status = show_failures((name, result.failure) for name, result in results.items())
    if run:
        _show_mends(run)
    output.finish(status)


def _show_estimate(estimate: RunEstimate) -> None:
    figures = [format_duration(estimate.seconds)] if estimate.seconds else []
    sizes = {"memory": estimate.peak_memory, "disk": estimate.disk}
    figures += [f"{format_size(size)} of {name}" for name, size in sizes.items() if size]
    if figures:
        output.say(f"estimate: {'at least' if estimate.unknown else 'about'} {', '.join(figures)}")
    if figures and estimate.unknown:
        output.say(f"never built here, and with no estimate: {', '.join(estimate.unknown)}")


def _show_measures(run: RunMeasures) -> None:
    path = run.critical_path
    if not output.wants_json():
        output.note(f"critical path: {format_duration(path.seconds)}: {' -> '.join(path.names)}")


def _row(name: str, result: BuildResult) -> tuple[str, str, str]:
    if reasons := result.reasons:
        more = f"; and {len(reasons) - _MOST_REASONS} more" if len(reasons) > _MOST_REASONS else ""
        return name, "would build", "; ".join(reasons[:_MOST_REASONS]) + more
    if result.failure:
        return name, result.status, result.failure.kind
    kinds = ", ".join(dict.fromkeys(warning.kind for warning in result.warnings))
    words = [str(result.built.package.path)] if result.built else []
    return name, result.status, "  ".join([*words, *([f"(warning: {kinds})"] if kinds else [])])


def _show_mends(run: "MendRun") -> None:
    for name, mend in sorted(run.mends.items()):
        output.say()
        output.say(f"{name}: changed {mend.manifest}", bold=True)
        rows = [(entry, "build-depends", why) for entry, why in mend.build_depends.items()]
        rows += [(entry, "needs", why) for entry, why in mend.needs.items()]
        output.wrapped_table(("added", "to", "because"), rows, indent="  ")
    if run.report:
        output.say()
        output.say(f"To have the shipped recipes mended too, send us {run.report}")
