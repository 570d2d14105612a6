"""Builds on one time axis, though they may stem from runs that lie weeks apart."""

from collections.abc import Mapping

from rocstack.graph.ordering import Edges, order


def earliest_starts(edges: Edges, seconds: Mapping[str, float]) -> dict[str, float]:
    """When each build could start, given a machine for each. Unrecorded ones take no time."""
    starts: dict[str, float] = {}
    for name in order(edges).order:
        ends = (starts[need] + seconds.get(need, 0.0) for need in edges[name])
        starts[name] = max(ends, default=0.0)
    return {name: starts[name] for name in seconds}


def starts_without_pauses(
    started: Mapping[str, float], seconds: Mapping[str, float]
) -> dict[str, float]:
    """When each build did start, with the times cut out in which none was running."""
    starts: dict[str, float] = {}
    cut = busy_until = 0.0
    for name in sorted(started, key=started.__getitem__):
        cut += max(started[name] - busy_until, 0.0)
        busy_until = max(busy_until, started[name] + seconds[name])
        starts[name] = started[name] - cut
    return starts


def ticks(total: float) -> list[tuple[float, str]]:
    """At most six round times from 0 to `total`, each with its label."""
    units = ((1, "s", (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30)),)
    larger = ((60, "min", (1, 2, 5, 10, 15, 30)), (3600, "h", (1, 2, 4, 6, 12, 24, 48, 96)))
    for length, unit, steps in (*units, *larger):
        for step in steps:
            if (count := int(total / (step * length))) <= 5:
                return [(n * step * length, f"{n * step:g} {unit}") for n in range(count + 1)]
    return [(0.0, "0")]
