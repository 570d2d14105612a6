import json

import click

from rocstack.catalog.schema import BY_FOLDER
from rocstack.cli.options import json_option

_FOLDERS = {"manifest": "components", "graph": "graphs", "container": "containers"}


@click.command("schema")
@click.argument("kind", type=click.Choice(list(_FOLDERS)), default="manifest")
@json_option
def command(kind: str) -> None:
    """Print the JSON Schema of a kind of file, for editors and linters.

    \b
    Examples:
      rocstack schema > manifest.schema.json
      rocstack schema graph
    """
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"rocstack {kind}"}
    click.echo(json.dumps(header | BY_FOLDER[_FOLDERS[kind]].json_schema(), indent=2))
