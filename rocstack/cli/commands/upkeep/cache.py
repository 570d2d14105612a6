from collections.abc import Iterable
from dataclasses import asdict

import click

from rocstack.api import upkeep
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.store.areas import Area
from rocstack.store.survey import CacheEntry
from rocstack.upkeep.cache_maintenance import Policy
from rocstack.util.units import format_size, parse_duration, parse_size

_DEFAULT_AGE = "30d"
_HOLDS = {str(area): area.holds for area in Area}
_wait_option = click.option("--wait", is_flag=True, help="Wait for running builds to finish.")


@click.group("cache", invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """Show what the cache holds, verify it, or free space.

    \b
    Examples:
      rocstack cache
      rocstack cache verify --drop
      rocstack cache prune --max-size 20G
    """
    if ctx.invoked_subcommand:
        return
    usage = upkeep.cache_usage()
    areas, total = _by_area(usage.entries), sum(entry.size for entry in usage.entries)
    sizes = {"bytes": total, "limit": usage.limit, "areas": areas}
    output.document({"folder": usage.folder, **sizes, "linked": _linked(usage.linked)})
    _show(areas)
    limit = "no limit" if usage.limit is None else f"a limit of {format_size(usage.limit)}"
    output.say(f"{format_size(total)} in {usage.folder}, which has {limit}")


@command.command("verify")
@click.option("--drop", is_flag=True, help="Remove what is damaged; it is made anew when needed.")
@_wait_option
def verify(drop: bool, wait: bool) -> None:
    """Read downloads, sources, builds, packages, references and reusable work; name the damaged.

    \b
    Examples:
      rocstack cache verify
      rocstack cache verify --drop
    """
    with reporting() as reporter:
        result = upkeep.verify_cache(drop=drop, wait=wait, reporter=reporter)
    count, found = result.count, result.damaged
    damaged = [asdict(damage) for damage in found]
    output.document(
        {"verified": count, "damaged": damaged, "dropped": drop, "linked": _linked(result.linked)}
    )
    for damage in found:
        output.say(f"{damage.area}/{damage.key}: {damage.reason}")
    output.say(
        f"{count} entries, {len(found)} damaged" + (" and dropped" if drop and found else "")
    )
    if found and not drop:
        output.note("hint: 'rocstack cache verify --drop' removes them")
        output.finish(1)


@command.command("prune")
@click.option(
    "--older-than",
    metavar="TIME",
    help=f"Remove what is unused this long.  [default: {_DEFAULT_AGE}]",
)
@click.option("--max-size", metavar="SIZE", help="Remove the longest unused, down to this size.")
@click.option("--outdated", is_flag=True, help="Remove what only an older method could use.")
@click.option("--all", "everything", is_flag=True, help="Remove everything but your unsaved edits.")
@click.option("-n", "--dry-run", is_flag=True, help="Say what would go.")
@_wait_option
def prune(
    older_than: str | None,
    max_size: str | None,
    outdated: bool,
    everything: bool,
    dry_run: bool,
    wait: bool,
) -> None:
    """Free space. Installed prefixes, and edits that have no patch yet, stay.

    \b
    Examples:
      rocstack cache prune --older-than 7d --dry-run
      rocstack cache prune --max-size 20G --wait
    """
    age = _DEFAULT_AGE if older_than is None and max_size is None and not outdated else older_than
    policy = Policy(
        None if age is None else parse_duration(age),
        None if max_size is None else parse_size(max_size),
        everything,
        outdated,
    )
    with reporting() as reporter:
        result = upkeep.prune_cache(policy, dry_run=dry_run, wait=wait, reporter=reporter)
    chosen = result.removed
    freed = sum(entry.size for entry in chosen)
    names = [entry.name for entry in chosen if entry.unused_for is None]
    trimmed = sorted({entry.name for entry in chosen} - set(names))
    output.document(
        {
            "removed": names,
            "trimmed": trimmed,
            "spared": result.spared,
            "bytes": freed,
            "dry_run": dry_run,
            "linked": _linked(result.linked),
        }
    )
    for name in result.spared:
        output.note(f"kept {name}: it holds edits from 'shell --failed' that have no patch yet")
    _show(_by_area(chosen))
    output.say(f"{'would free' if dry_run else 'freed'} {format_size(freed)}")


def _by_area(entries: Iterable[CacheEntry]) -> dict[str, dict[str, int]]:
    areas: dict[str, dict[str, int]] = {}
    for entry in entries:
        area = areas.setdefault(entry.area, {"entries": 0, "bytes": 0})
        area["entries"] += entry.unused_for is None
        area["bytes"] += entry.size
    return dict(sorted(areas.items(), key=lambda item: -item[1]["bytes"]))


def _show(areas: dict[str, dict[str, int]]) -> None:
    rows = [
        (name, str(area["entries"]), format_size(area["bytes"]), _HOLDS.get(name, ""))
        for name, area in areas.items()
        if area["bytes"]
    ]
    if rows:
        output.table(("area", "entries", "size", "holds"), rows)


def _linked(linked: list[str]) -> list[str]:
    if linked:
        output.note(f"left out, since they are links to other folders: {', '.join(linked)}")
    return linked
