from dataclasses import asdict

import click

from rocstack.catalog.resolve import DEFAULT_GRAPH, load_stack
from rocstack.cli.options.common import catalog_files, graph_option
from rocstack.cli.options.without import refuse
from rocstack.cli.terminal import output
from rocstack.graph.changes import Change, difference, origin


@click.command("diff")
@click.argument("first", metavar="[OLD]")
@click.argument("second", metavar="NEW", required=False)
@graph_option
def command(first: str, second: str | None, graph: str | None) -> None:
    """Show how two graphs differ. OLD defaults to the graph of --graph.

    \b
    Examples:
      rocstack diff trixie sid
      rocstack diff rocm-4.5 rocm-7.2 --json
    """
    if second:
        refuse("--graph", because="both graphs are named")
    names = (first, second) if second else (graph or DEFAULT_GRAPH, first)
    old, new = (load_stack(catalog_files(), name) for name in names)
    found = difference(old, new)
    output.document({"old": old.name, "new": new.name} | asdict(found))
    if not any(asdict(found).values()):
        output.say(f"'{old.name}' and '{new.name}' build the same.")
    _show_changes(found.settings, "")
    for name in found.removed:
        output.say(f"- {name} ({origin(old.nodes[name])})", colour="red")
    for name in found.added:
        output.say(f"+ {name} ({origin(new.nodes[name])})", colour="green")
    for name, changes in found.changed.items():
        output.say(f"~ {name}", bold=True)
        _show_changes(changes, "    ")


def _show_changes(changes: list[Change], indent: str) -> None:
    for change in changes:
        if len(change.old) == len(change.new) == 1 and len(change.old[0] + change.new[0]) < 70:
            output.say(f"{indent}{change.key}: {change.old[0]} -> {change.new[0]}")
            continue
        output.say(f"{indent}{change.key}:")
        for sign, colour, values in (("-", "red", change.old), ("+", "green", change.new)):
            for value in values:
                for line in value.splitlines():
                    output.say(f"{indent}  {sign} {line}", colour=colour)
