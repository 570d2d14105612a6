"""What `affected --binnmu` prints and writes."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver
from rocstack.debian.transition import Transition


def show_transition(
    transition: Transition, suites: Sequence[str], ben: Path | None, nmu: Path | None
) -> None:
    suite = suites[0] if suites and suites[0] not in ("sid", "experimental") else "unstable"
    files = [(transition.ben_file(), ben)] if ben else []
    files += [(transition.nmu_lines(suite), nmu)] if nmu else []
    dependents = transition.dependents
    reasons = {
        name: each.reason or f"through {', '.join(each.binaries)}"
        for name, each in dependents.items()
    }
    due = [name for name, each in dependents.items() if each.status != "done"]
    output.document({"rebuild": due, "reasons": {n: reasons[n] for n in due}} | asdict(transition))
    # Standard output is the file's, if one goes there.
    if "-" not in map(str, (ben, nmu)):
        rows = [
            (str(number), name, dependents[name].status.replace("-", " "), reasons[name])
            for number, level in enumerate(transition.levels, 1)
            for name in level
        ]
        if rows:
            output.table(("level", "source", "status", "reason"), rows)
        change = transition.old + (f" -> {transition.new}" if transition.new else "")
        output.say(f"{change}: {len(due)} of {len(rows)} sources are still to be rebuilt.")
    for text, destination in files:
        deliver(text, destination)
