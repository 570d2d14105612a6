import click

from rocstack.api import recipes
from rocstack.cli.options.common import catalog_files, stack_options
from rocstack.cli.options.without import CHOICES, refuse
from rocstack.cli.terminal import output
from rocstack.cli.views.statuses import status_words
from rocstack.model.stack import Stack


@click.command("list")
@click.argument(
    "kind", type=click.Choice(["components", "graphs", "containers"]), default="components"
)
@stack_options
def command(stack: Stack, kind: str) -> None:
    """List a graph's components, or all graphs or containers, with their recorded status.

    \b
    Examples:
      rocstack list --graph rocm-7.2
      rocstack list graphs
    """
    if kind == "components":
        found = recipes.components(catalog_files(), stack)
        columns = ["name", "version", "status", "summary"]
        rows = [each | {"status": status_words(each)} for each in found]
    else:
        refuse("--graph", "--container", *CHOICES, because=f"'list {kind}' lists them all")
        rows = found = (recipes.graphs if kind == "graphs" else recipes.containers)(catalog_files())
        columns = list(found[0])
    output.document({kind: found})
    output.table(columns, [[row[column] for column in columns] for row in rows])
