import click

from rocstack.api import upkeep
from rocstack.catalog.lock import lock_path
from rocstack.cli.options.common import catalog_files, stack_options
from rocstack.cli.options.settings import lockless_settings_options
from rocstack.cli.options.without import BUILDS, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack


@click.command("lock")
@click.option("--update", is_flag=True, help="Fetch the index anew, and let git refs move.")
@without(*BUILDS)
@stack_options
@lockless_settings_options
def command(stack: Stack, settings: Settings, update: bool) -> None:
    """Pin every source and package version of a graph, in graphs/NAME.lock.

    \b
    Examples:
      rocstack lock
      rocstack lock --graph sid --update
    """
    path = lock_path(catalog_files(), stack)
    with reporting() as reporter:
        result = upkeep.lock(stack, path, update=update, settings=settings, reporter=reporter)
    lock, written, moved = result.lock, result.written, result.changes
    counts = {"sources": len(lock.sources), "base": len(lock.base), "packages": len(lock.packages)}
    listed = [{"name": name, "old": was, "new": now} for name, was, now in moved]
    output.document({"lock": path, "written": written, **counts, "changes": listed})
    if moved:
        output.table(("pin", "was", "is"), [(n, was or "-", now or "-") for n, was, now in moved])
    local = [name for name, pin in lock.sources.items() if "local" in pin]
    pinned = len(lock.sources) - len(local)
    output.say(
        f"{'wrote' if written else 'no change to'} {path}: {pinned} source{'s' * (pinned != 1)}, "
        f"{len(lock.base)} packages in the base and {len(lock.packages)} beyond it"
    )
    if local:
        output.note(f"local sources are not pinned: {', '.join(local)}")
