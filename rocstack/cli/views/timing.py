"""What recorded build times say about a set of components."""

from rocstack.cli.terminal import output
from rocstack.graph.ordering import Edges, restrict
from rocstack.graph.paths import CriticalPath, critical_path
from rocstack.model.stack import Component, Stack
from rocstack.store.cache import Cache, default_cache_dir
from rocstack.store.legacy import latest_build
from rocstack.util.errors import RocstackError
from rocstack.util.units import format_duration


def report_times(stack: Stack, edges: Edges) -> dict[str, object]:
    """Print the critical path through what is built of `edges`, and return it as JSON fields."""
    built = restrict(edges, [name for name in edges if isinstance(stack.nodes[name], Component)])
    seconds = {name: time for name, time in _recorded(stack).items() if name in built}
    path = critical_path(built, seconds)
    for line in [] if output.wants_json() or not built else _lines(path, seconds):
        output.note(line)
    found = {"components": path.names, "seconds": path.seconds} if seconds else None
    return {"critical_path": found, "seconds": seconds, "unrecorded": path.unrecorded}


def _recorded(stack: Stack) -> dict[str, float]:
    """A question about order neither needs a cache folder nor makes one."""
    try:
        return _seconds(Cache(), stack) if default_cache_dir().is_dir() else {}
    except (RocstackError, OSError) as error:
        output.note(f"warning: build times are left out: {error}", colour="yellow")
        return {}


def _lines(path: CriticalPath, seconds: dict[str, float]) -> list[str]:
    if not seconds:
        return ["critical path: unknown, because none of these has been built here"]
    steps = " -> ".join(
        f"{name} ({format_duration(seconds[name]) if name in seconds else 'no record'})"
        for name in path.names
    )
    bound = "at least " if path.unrecorded else ""
    lines = [
        f"critical path: {bound}{format_duration(path.seconds)}: {steps}",
        f"one after another: {bound}{format_duration(path.total_seconds)}",
    ]
    if path.unrecorded:
        lines.append("no recorded time: " + ", ".join(path.unrecorded))
    return lines


def _seconds(cache: Cache, stack: Stack) -> dict[str, float]:
    known = {name: latest_build(cache, stack, name).measures for name in stack.nodes}
    return {name: measures.seconds for name, measures in known.items() if measures}
