import json

import click

from rocstack.catalog.schema import CONTAINER, GRAPH, MANIFEST, SETTINGS
from rocstack.cli import json_fields

_SHAPES = {"manifest": MANIFEST, "graph": GRAPH, "container": CONTAINER, "settings": SETTINGS}


@click.command("schema")
@click.argument("kind", type=click.Choice(list(_SHAPES)), default="manifest")
@click.option("--of", "of", metavar="COMMAND", help="Give that of a command's --json instead.")
def command(kind: str, of: str | None) -> None:
    """Print the JSON Schema of a kind of file, or of a command's output.

    \b
    Examples:
      rocstack schema > manifest.schema.json
      rocstack schema graph
      rocstack schema --of derive
    """
    title = f"rocstack {of} --json" if of else f"rocstack {kind}"
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": title}
    schema = json_fields.schema_of(of) if of else _SHAPES[kind].json_schema()
    click.echo(json.dumps(header | schema, indent=2))
