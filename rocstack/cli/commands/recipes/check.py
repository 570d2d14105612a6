import click

from rocstack.building.preflight.resolvable import unresolvable
from rocstack.catalog.check import find_problems
from rocstack.catalog.resolve import DEFAULT_GRAPH, load_stack
from rocstack.cli.options.common import catalog_files, chosen_graph, graph_option, json_option
from rocstack.cli.options.settings import open_workspace, settings_options
from rocstack.cli.options.without import BUILDS, SHARING, without
from rocstack.cli.terminal import output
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
@json_option
def command(settings: Settings, graph: str | None, resolve: bool) -> None:
    """Check every manifest, graph and container.

    \b
    Examples:
      rocstack -C my-stack check
      rocstack check --resolve --graph rocm-7.2
    """
    files = catalog_files()
    if graph := chosen_graph(graph):
        files.path("graphs", graph)
    problems: list[RocstackError] = [*find_problems(files, [graph] if graph else [])]
    if resolve and not problems:
        with open_workspace(settings) as workspace:
            problems = unresolvable(workspace, load_stack(files, graph or DEFAULT_GRAPH))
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
