from dataclasses import asdict
from typing import Any

import click

from rocstack.api.versions import Bump, bump
from rocstack.cli.options.common import complete_component, stack_options
from rocstack.cli.options.settings import lockless_settings_options, show_failures
from rocstack.cli.options.without import BUILDS, refuse, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.derivations import derived_json, show_derivation
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Stack
from rocstack.util.errors import RocstackError


@click.command("bump")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.argument("target", metavar="VERSION|URL|PATH|[REPO]@REV")
@click.option("--version", metavar="VERSION", help="What to call it.  [default: from its name]")
@click.option("--like", metavar="VERSION", help="Copy this version's recipe, not the graph's.")
@click.option("--no-derive", is_flag=True, help="Stop before anything is built.")
@without("--source", "-D")
@stack_options
@lockless_settings_options
def command(stack: Stack, name: str, target: str, no_derive: bool, **options: Any) -> None:
    """Move a component to another version or commit, and show how its list changes.

    The source is fetched and added to the manifest with its checksum. The graph and its lock
    follow. Then the new version is derived, and its list is stored. Shipped files stay as they
    are: the project gets its own.

    \b
    Examples:
      rocstack bump rocr-runtime 6.4.3
      rocstack bump rocrand --graph rocm-7.2 @develop --no-derive
      rocstack bump thunk https://example.org/thunk.tar.gz --version 6.2.0
    """
    if no_derive:
        refuse(*BUILDS, "--push", because="--no-derive builds nothing")
    with reporting() as reporter:
        done = bump(stack, name, target, derive=not no_derive, reporter=reporter, **options)
    _show(done)
    failures = [(n, each) for n, each in done.results.items() if isinstance(each, RocstackError)]
    status = show_failures([*failures, (done.old.name, done.failure)])
    if status or no_derive:
        when = "once it is mended" if status else "to check its lists"
        command = f"rocstack derive {name} --write"
        output.note(f"the graph now has {done.new.version}; {when}, run '{command}'")
    output.finish(status)


def _show(done: Bump) -> None:
    name, old, new, change = done.old.name, done.old.version, done.new.version, done.change
    if isinstance(result := done.results.get(name), Derivation):
        show_derivation(name, result)
    output.document(
        {"component": name, "old": old, "new": new, "source": done.source}
        | {"written": done.written, "change": change and asdict(change)}
        | derived_json(done.results)
        | ({"error": done.failure.to_json()} if done.failure else {})
    )
    output.say(f"{name}: {old} -> {new}", bold=True)
    for key in done.source.keys() & {"sha256", "commit"}:
        output.say(f"  {key} {done.source[key]}")
    if change:
        words = [*(f"+{each}" for each in change.added), *(f"-{each}" for each in change.removed)]
        output.say(f"  against the {change.since} list: {' '.join(words) or 'no change'}")
    for path in done.written:
        output.say(f"  wrote {path}")
