from collections import Counter

import click

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.stack import load_container, load_stack
from rocstack.catalog.status import graph_status, recorded_statuses
from rocstack.cli import output
from rocstack.cli.options import catalog_files, json_option, stack_options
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
        rows = _components(files, stack)
    else:
        rows = _graphs(files) if kind == "graphs" else _containers(files)
    output.document({kind: rows})
    if rows:
        output.table(list(rows[0]), [list(row.values()) for row in rows])


def _components(files: CatalogFiles, stack: Stack) -> Rows:
    statuses = recorded_statuses(files, stack)
    return [
        {
            "name": name,
            "version": node.version if isinstance(node, Component) else "",
            "status": statuses[name],
            "summary": node.summary,
        }
        for name, node in stack.nodes.items()
    ]


def _graphs(files: CatalogFiles) -> Rows:
    rows = []
    for stack in (load_stack(files, name) for name in files.paths("graphs")):
        statuses = recorded_statuses(files, stack)
        counts = sorted(Counter(statuses.values()).items())
        rows.append(
            {
                "name": stack.name,
                "container": stack.container.name,
                "status": graph_status(statuses),
                "components": ", ".join(f"{count} {status}" for status, count in counts),
            }
        )
    return rows


def _containers(files: CatalogFiles) -> Rows:
    containers = (load_container(files, name) for name in files.paths("containers"))
    return [{"name": c.name, "suite": c.suite, "summary": c.summary} for c in containers]
