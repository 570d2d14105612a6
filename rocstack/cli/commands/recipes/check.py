import click

from rocstack.api import recipes
from rocstack.catalog.resolve import DEFAULT_GRAPH, load_stack
from rocstack.cli.options.common import catalog_files, graph_option
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.without import BUILDS, SHARING, refuse, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.util.errors import RocstackError


@click.command("check")
@click.option(
    "--resolve",
    is_flag=True,
    help="Also ask apt whether each component's system packages exist and install together.",
)
@graph_option
@without(*BUILDS, *SHARING)
@settings_options
def command(settings: Settings, graph: str | None, resolve: bool) -> None:
    """Check every manifest, graph and container, and whether each lock still fits.

    \b
    Examples:
      rocstack -C my-stack check
      rocstack check --resolve --graph rocm-7.2
    """
    if not resolve:
        refuse("--backend", "--offline", because="only --resolve uses a sandbox")
    unlocked = click.get_current_context().params["unlocked"]
    problems = recipes.check(catalog_files(), graph, locked=not unlocked)
    if resolve and not problems:
        with reporting() as reporter:
            stack = load_stack(catalog_files(), graph or DEFAULT_GRAPH)
            problems = recipes.check_packages(stack, settings, reporter)
    output.document({"problems": [_problem_json(problem) for problem in problems]})
    for problem in problems:
        output.show_error(problem)
    if not problems:
        output.say("No problems found.")
    output.finish(max((problem.exit_status for problem in problems), default=0))


def _problem_json(problem: RocstackError) -> dict[str, object]:
    return {
        "file": problem.location.file if problem.location else None,
        "line": problem.location.line if problem.location else None,
        "message": f"{problem.message}; {problem.hint}" if problem.hint else problem.message,
        "kind": problem.kind,
    }
