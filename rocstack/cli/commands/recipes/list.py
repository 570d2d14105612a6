from collections import Counter

import click

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container, load_stack
from rocstack.catalog.status import NOT_BUILT, graph_status, other_builds, recorded_statuses
from rocstack.cli.options.common import catalog_files, json_option, stack_options
from rocstack.cli.terminal import output
from rocstack.cli.views.statuses import status_fields, status_words
from rocstack.model.stack import Component, Stack

Rows = list[dict[str, str]]


@click.command("list")
@click.argument(
    "kind", type=click.Choice(["components", "graphs", "containers"]), default="components"
)
@stack_options
@json_option
def command(stack: Stack, kind: str) -> None:
    """List a graph's components, or all graphs or containers, with their recorded status.

    \b
    Examples:
      rocstack list --graph rocm-7.2
      rocstack list graphs
    """
    files = catalog_files()
    if kind == "components":
        rows, fields = _components(files, stack)
        output.document({kind: [row | more for row, more in zip(rows, fields, strict=True)]})
    else:
        rows = _graphs(files) if kind == "graphs" else _containers(files)
        output.document({kind: rows})
    if rows:
        output.table(list(rows[0]), [list(row.values()) for row in rows])


def _components(files: CatalogFiles, stack: Stack) -> tuple[Rows, list[dict[str, object]]]:
    """The table, and for each row the fields that JSON has in place of its words."""
    statuses = recorded_statuses(files, stack)
    others = other_builds(files, stack, [n for n, s in statuses.items() if s.level == NOT_BUILT])
    rows = [
        {
            "name": name,
            "version": node.version if isinstance(node, Component) else "",
            "status": status_words(statuses[name], others.get(name, ())),
            "summary": node.summary,
        }
        for name, node in stack.nodes.items()
    ]
    return rows, [status_fields(statuses[name], others.get(name, ())) for name in stack.nodes]


def _graphs(files: CatalogFiles) -> Rows:
    rows = []
    for stack in (load_stack(files, name) for name in files.paths("graphs")):
        statuses = recorded_statuses(files, stack)
        counts = sorted(Counter(map(str, statuses.values())).items())
        rows.append(
            {
                "name": stack.name,
                "container": stack.container.name,
                "status": str(graph_status(statuses)),
                "components": ", ".join(f"{count} {status}" for status, count in counts),
            }
        )
    return rows


def _containers(files: CatalogFiles) -> Rows:
    containers = (load_container(files, name) for name in files.paths("containers"))
    return [{"name": c.name, "suite": c.suite, "summary": c.summary} for c in containers]
