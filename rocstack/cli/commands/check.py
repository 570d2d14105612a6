import click

from rocstack.catalog.check import find_problems
from rocstack.cli import output
from rocstack.cli.options import catalog_files, chosen_graph, graph_option, json_option
from rocstack.core.errors import InputError


@click.command("check")
@graph_option
@json_option
def command(graph: str | None) -> None:
    """Check every manifest, graph and container.

    \b
    Examples:
      rocstack check
      rocstack -C my-stack check --json
    """
    files = catalog_files()
    graphs = [graph] if (graph := chosen_graph(graph)) else []
    for name in graphs:
        files.path("graphs", name)
    problems = find_problems(files, graphs)
    output.document({"problems": [_problem_json(problem) for problem in problems]})
    for problem in problems:
        output.show_error(problem)
    if not problems:
        output.say("No problems found.")
    output.finish(InputError.exit_status if problems else 0)


def _problem_json(problem: InputError) -> dict[str, object]:
    return {
        "file": problem.location.file if problem.location else None,
        "line": problem.location.line if problem.location else None,
        "message": f"{problem.message}; {problem.hint}" if problem.hint else problem.message,
        "kind": problem.kind,
    }
