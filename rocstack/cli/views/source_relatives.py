"""What `deps`, `rdeps`, `affected` and `why` say of Debian's source packages."""

from rocstack.cli.options.archive import Archive
from rocstack.cli.terminal import output
from rocstack.cli.views.source_order import entry_json
from rocstack.debian.source_relatives import Relatives
from rocstack.model.stack import Container

_TOO_MANY = 1000


def show_why(archive: Archive, container: Container, name: str, needed: str, limit: int) -> None:
    opened = archive.read(container)
    name, needed, steps = opened.why(name, needed)
    for step in steps:
        output.say(f"{step.source} -> {step.need}")
        for entry in sorted(step.entries, key=lambda entry: len(entry.chain))[:limit]:
            output.say(f"  {entry}")
        if len(step.entries) > limit:
            output.say(f"  and {len(step.entries) - limit} more; raise --limit to see them")
    if not steps:
        output.say(f"{name} does not need {needed}.")
        if not opened.graph.binaries.packages:
            output.say("What the binary packages depend on was not seen: add --packages FILE.")
    output.document(
        {
            "component": name,
            "needed": needed,
            "chains": [[name, *(step.need for step in steps)]] if steps else [],
            "edges": [
                {"source": s.source, "needs": s.need, "entries": [*map(entry_json, s.entries)]}
                for s in steps
            ],
        }
    )


def offer_fewer(found: Relatives) -> None:
    if len(found.order) - len(found.direct) > _TOO_MANY:
        output.note(
            f"{len(found.direct):,} of these {len(found.order):,} sources are one edge away: "
            "--direct lists those, and --maintainer stays among one team's"
        )
