"""The first view: what needs attention, and the timeline."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from rocstack.graph.ordering import Edges, order
from rocstack.graph.paths import CriticalPath
from rocstack.model.declared import faults_of
from rocstack.model.stack import Component
from rocstack.report.gather import ComponentReport
from rocstack.report.parts import (
    Completer,
    anchor,
    badge,
    command,
    counted,
    figures,
    icon,
    joined,
    link,
    memory_of,
    moment,
)
from rocstack.store.results import Measures
from rocstack.util.markup import Child, el
from rocstack.util.units import format_duration


def overview(
    records: Mapping[str, ComponentReport], edges: Edges, path: CriticalPath, complete: Completer
) -> Element:
    measured = {name: record.measures for name, record in records.items() if record.measures}
    problems = [el("li", badge(r.status), el("div", words)) for r, words in _problems(records)]
    return el(
        "section.view",
        el("h2", "Overview", tabindex=-1),
        _totals(records, measured, path),
        [el("h3", "Needs attention"), el("ul.problems", problems)] if problems else None,
        el("h3", "Timeline", id="timeline"),
        _timeline(records, edges, measured, path)
        if measured
        else el("p.quiet", "Nothing is built yet. Run ", command("derive", complete), " first."),
        el("h3", "Components", id="components"),
        _table(records),
        id="overview",
    )


def _totals(
    records: Mapping[str, ComponentReport], measured: Mapping[str, Measures], path: CriticalPath
) -> Element:
    own = [record for record in records.values() if record.status != "provided"]
    built = sum(record.status in ("built", "verified", "mismatch") for record in own)
    verified = sum(record.status == "verified" for record in own)
    values = [("Built", f"{built} of {len(own)}"), ("Lists verified", f"{verified} of {len(own)}")]
    if measured:
        bound = "≥ " if path.unrecorded else ""
        values.append(("Critical path", bound + format_duration(path.seconds)))
        values.append(("All builds together", bound + format_duration(path.total_seconds)))
    return figures(values)


def _problems(
    records: Mapping[str, ComponentReport],
) -> Iterator[tuple[ComponentReport, list[Child]]]:
    for name, record in sorted(records.items(), key=lambda item: item[1].status != "failed"):
        words = []
        if failure := record.failure:
            words.append(f"{failure.message} ({failure.kind}), at {moment(failure.time)}")
        if record.older_method:
            words.append("its result comes from an older method, and has to be made again")
        elif derivation := record.derivation:
            words += faults_of(record.entries)
            if derivation.undecided:
                words.append(f"undecided: {', '.join(derivation.undecided)}")
            if any(check.get("check") == "crashed" for check in derivation.checks):
                words.append("its result was not checked")
        if warnings := _warnings(record):
            words.append(counted(len(warnings), "warning"))
        if record.differs:
            words.append(f"two builds differ in {counted(len(record.differs), 'file')}")
        if words:
            yield record, [link(name), ": ", "; ".join(words), *_cause_and_effect(record)]


def _warnings(record: ComponentReport) -> list[str]:
    checks = record.derivation.checks if record.derivation and not record.older_method else []
    return [*(each.message for each in record.warnings), *(check["message"] for check in checks)]


def _cause_and_effect(record: ComponentReport) -> Iterator[Element]:
    yield from (el("p.warning", words) for words in _warnings(record))
    if record.failure and record.failure.evidence:
        yield el("p", el("code", record.failure.evidence[0]))
    if record.blocks:
        words = f"It blocks {counted(len(record.blocks), 'component')}: "
        yield el("p.blocks", words, joined(map(link, record.blocks)))


def _timeline(
    records: Mapping[str, ComponentReport],
    edges: Edges,
    measured: Mapping[str, Measures],
    path: CriticalPath,
) -> Element:
    seconds = {name: measures.seconds for name, measures in measured.items()}
    busy = {name: seconds[name] - each.waited_seconds for name, each in measured.items()}
    started = {name: measures.started for name, measures in measured.items()}
    charts = {
        "earliest": (
            "Earliest possible",
            (earliest_starts(edges, busy), busy),
            "Each build starts as soon as its needs are done, as if it had a machine to itself.",
        ),
        "recorded": (
            "As it ran",
            (starts_without_pauses(started, seconds), seconds),
            "The last build of each component, with the pauses between builds and runs cut out.",
        ),
    }
    choices = [
        el(
            "label",
            el("input", type="radio", name="axis", id=key, checked=None if number else ""),
            title,
        )
        for number, (key, (title, _, _)) in enumerate(charts.items())
    ]
    unrecorded = f" No time is known for {counted(len(path.unrecorded), 'component')}."
    return el(
        "div.timeline",
        el("div.switch", choices, role="radiogroup", aria_label="Time axis"),
        (
            el(f"div.chart.{key}", _chart(records, *bars, path), el("p.quiet", words))
            for key, (_, bars, words) in charts.items()
        ),
        el(
            "p.path",
            el("span.swatch"),
            "Critical path: ",
            joined(map(link, path.names), " → "),
            el("span.quiet", "." + unrecorded) if path.unrecorded else None,
        ),
    )


def _chart(
    records: Mapping[str, ComponentReport],
    starts: Mapping[str, float],
    seconds: Mapping[str, float],
    path: CriticalPath,
) -> Element:
    total = max(starts[name] + seconds[name] for name in starts) or 1.0

    def share(time: float) -> str:
        return f"{100 * time / total:.2f}%"

    marks = ticks(total)
    axis = [el("text", label, x=share(time), y=13) for time, label in marks]
    rows = [el("div.row", el("svg.axis", axis, aria_hidden="true"))]
    for name in sorted(starts, key=lambda name: (starts[name], -seconds[name])):
        bar = el(
            "rect.bar.critical" if name in path.names else "rect.bar",
            x=share(starts[name]),
            width=share(max(seconds[name], total / 200)),
            y=6,
            height=14,
            rx=3,
        )
        grid = [el("line", x1=share(time), x2=share(time), y2="100%") for time, _ in marks]
        cells = [
            el("span.name", icon(records[name].status), el("span", name)),
            el("svg", grid, bar, aria_hidden="true"),
            el("span.number", format_duration(seconds[name])),
        ]
        rows.append(el("a.row", cells, href=f"#{anchor(name)}", tabindex=-1))
    return el("div.rows", rows)


def _took(measures: Measures | None) -> list[str]:
    if not measures:
        return [""] * 4
    wall, cpu = format_duration(measures.seconds), format_duration(measures.cpu_seconds)
    return [wall, cpu, memory_of(measures), format_duration(measures.waited_seconds)]


def _table(records: Mapping[str, ComponentReport]) -> Element:
    headings = (
        "Component",
        "Version",
        "Status",
        "Declared",
        "Minimal",
        "Time",
        "CPU",
        "Memory",
        "Waiting",
    )
    rows = []
    for name, record in sorted(records.items(), key=lambda item: item[1].status == "provided"):
        node = record.node
        own = isinstance(node, Component)
        declared = sum(entry.listed for entry in record.entries)
        minimal = sum(
            entry.standing in ("needed", "missing", "undecided") for entry in record.entries
        )
        version: list[Child] = [node.version] if isinstance(node, Component) else []
        if isinstance(node, Component) and node.stand_in:
            version += [" ", el("span.tag.caution", "stand-in")]
        cells = [
            el("th", link(name), scope="row"),
            el("td", version),
            el("td", badge(record.status)),
            el("td.number", str(declared) if own else ""),
            el("td.number", str(minimal) if record.derivation and not record.older_method else ""),
        ]
        rows.append(el("tr", cells, (el("td.number", text) for text in _took(record.measures))))
    head = [el("th.number" if n > 2 else "th", t, scope="col") for n, t in enumerate(headings)]
    return el("div.scrolls", el("table", el("thead", el("tr", head)), el("tbody", rows)))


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
