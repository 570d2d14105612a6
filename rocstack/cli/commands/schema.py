import json

import click

from rocstack.catalog.schema import CONTAINER, GRAPH, MANIFEST, SETTINGS
from rocstack.cli.options import json_option

_SHAPES = {"manifest": MANIFEST, "graph": GRAPH, "container": CONTAINER, "settings": SETTINGS}


@click.command("schema")
@click.argument("kind", type=click.Choice(list(_SHAPES)), default="manifest")
@json_option
def command(kind: str) -> None:
    """Print the JSON Schema of a kind of file, for editors and linters.

    \b
    Examples:
      rocstack schema > manifest.schema.json
      rocstack schema graph
    """
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"rocstack {kind}"}
    click.echo(json.dumps(header | _SHAPES[kind].json_schema(), indent=2))
