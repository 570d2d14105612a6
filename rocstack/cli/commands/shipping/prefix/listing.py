import click

from rocstack.cli.options.common import json_option
from rocstack.cli.terminal import output
from rocstack.cli.views.generations import build_label
from rocstack.prefixes.generations import Prefix, prefix_names
from rocstack.util.errors import InputError


@click.command("list")
@json_option
def command() -> None:
    """List your prefixes and their generations.

    \b
    Examples:
      rocstack prefix list
    """
    listed, rows = [], []
    for prefix in map(Prefix, prefix_names()):
        for number in prefix.numbers():
            try:
                generation = prefix.generation(number)
            except InputError as error:
                output.note(f"warning: {error}", colour="yellow")
                continue
            is_current = number == prefix.current_number()
            listed.append({**generation.to_json(), "current": is_current})
            builds = (f"{n} {build_label(facts)}" for n, facts in generation.components.items())
            rows.append((str(generation), "yes" if is_current else "", ", ".join(builds)))
    output.document({"prefixes": listed})
    if rows:
        output.table(("prefix", "current", "components"), rows)
        if any(entry["older_method"] and entry["current"] for entry in listed):
            output.note("hint: an older method could store a wrong build; install it anew")
    else:
        output.say("there are no prefixes; 'rocstack prefix install' makes one")
