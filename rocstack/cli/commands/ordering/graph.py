import json
import subprocess
from pathlib import Path

import click

from rocstack.api.ordering import edges_to_draw
from rocstack.cli.options.common import components_argument, stack_options
from rocstack.cli.options.without import RECIPE, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver, output_option
from rocstack.cli.views.relatives import tests_option
from rocstack.graph import drawing
from rocstack.model.stack import Stack
from rocstack.sandbox.host import require_program
from rocstack.util.errors import MachineError

_BY_SUFFIX = {".svg": "svg", ".mmd": "mermaid", ".mermaid": "mermaid", ".json": "json"}


@click.command("graph")
@components_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["svg", "dot", "mermaid", "json"], case_sensitive=False),
    help="[default: by the suffix of --output, else dot]",
)
@click.option("--all-edges", is_flag=True, help="Keep the edges that a longer path implies.")
@tests_option
@output_option
@without("--container", *RECIPE)
@stack_options
def command(
    stack: Stack,
    names: tuple[str, ...],
    form: str | None,
    all_edges: bool,
    tests: bool,
    destination: Path | None,
) -> None:
    """Draw components and what they need.

    \b
    Examples:
      rocstack graph --graph rocm-7.2 -o rocm.svg
      rocstack graph rocr-runtime --format mermaid
    """
    edges = edges_to_draw(stack, names, tests=tests, all_edges=all_edges)
    form = form or _BY_SUFFIX.get(destination.suffix.lower() if destination else "")
    document = drawing.to_json(stack, edges)
    if form == "json":
        text = json.dumps(document, indent=2) + "\n"
    elif form == "mermaid":
        text = drawing.to_mermaid(stack, edges)
    else:
        text = drawing.to_dot(stack, edges)
        text = _render_svg(text) if form == "svg" else text
    deliver(text, destination)
    output.document(document if form in (None, "json") else document | {"text": text})


def _render_svg(dot: str) -> str:
    program = require_program("dot", kind="missing-program")
    done = subprocess.run([program, "-Tsvg"], input=dot, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise MachineError("dot could not draw the graph", evidence=done.stderr.splitlines()[-5:])
    return done.stdout
