"""The view of one component."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from rocstack.model.derivation import Derivation, confirmation_words
from rocstack.model.relations import format_relations
from rocstack.model.stack import Component, Provided
from rocstack.report.entries import entry_table
from rocstack.report.gather import ComponentReport, Status
from rocstack.report.log_digest import LogDigest
from rocstack.report.parts import (
    Completer,
    anchor,
    badge,
    caution,
    checklist,
    command,
    counted,
    failure_notice,
    figures,
    icon,
    joined,
    link,
    memory_of,
    moment,
    view,
)
from rocstack.util.markup import Child, el
from rocstack.util.units import format_duration

_MOST_PATHS = 50


def component_view(
    record: ComponentReport,
    needs: Sequence[ComponentReport],
    users: Sequence[ComponentReport],
    complete: Completer,
) -> Element:
    node = record.node
    return view(
        node.name,
        node.version if isinstance(node, Component) else None,
        badge(record.status),
        el("p.summary", node.summary) if node.summary else None,
        _notices(record, complete),
        _measures(record),
        _provided(node, users) if isinstance(node, Provided) else _lists(record, complete),
        el("h3", "In the graph") if needs or users else None,
        el("dl.facts", _neighbours("Needs", needs), _neighbours("Needed by", users)),
        el("h3", "From the log", id=anchor(node.name, "", "log")) if record.log else None,
        _log(record.log, str(record.log_path)) if record.log else None,
    )


def _notices(record: ComponentReport, complete: Completer) -> Iterator[Element]:
    if isinstance(record.node, Component) and record.node.stand_in:
        yield caution("Stand-in", record.node.stand_in)
    if record.older_method:
        what = "What this view shows" if record.status == "older" else "The derivation below"
        words = f"{what} comes from {record.older_method}. Derive it again before you rely on it."
        yield caution("Older method", words)
    if record.failure:
        yield failure_notice(record.failure, complete)
    yield from (caution("Warning", warning.message) for warning in record.warnings)
    if record.blocks:
        words = f"This failure blocks {counted(len(record.blocks), 'component')}: "
        yield el("p.notice.blocks", words, joined(map(link, record.blocks)))
    if record.blocked_by:
        yield el("p.notice", "Blocked by the failure of ", joined(map(link, record.blocked_by)))
        if record.measures:
            yield el("p.notice", "What follows is from its last build.")
    if record.note:
        yield el("p.notice", record.note)


def _measures(record: ComponentReport) -> Element | None:
    if (measures := record.measures) is None:
        return None
    day, _, hour = moment(measures.started).partition(" ")
    return figures(
        [
            ("Build time", format_duration(measures.seconds)),
            ("CPU time", format_duration(measures.cpu_seconds)),
            ("Peak memory", memory_of(measures)),
            ("Waiting", format_duration(measures.waited_seconds)),
            (f"Built on {day}", hour),
        ]
    )


def _neighbours(title: str, records: Sequence[ComponentReport]) -> Child:
    chips = [el("li", link(r.node.name, icon(r.status), r.node.name)) for r in records]
    return [el("dt", title), el("dd", el("ul.chips", chips))] if chips else None


def _provided(node: Provided, users: Sequence[ComponentReport]) -> Iterator[Child]:
    if node.folder:
        yield [el("h3", "An installed folder"), el("pre", str(node.folder.path))]
    if node.packages:
        yield [el("h3", "The distribution's packages"), el("pre", format_relations(node.packages))]
    rows = [
        [
            el("dt", user.node.name),
            el("dd", joined(el("a", p, href=f"#{anchor(user.node.name, p)}") for p in packages)),
        ]
        for user in users
        if user.derivation and (packages := user.derivation.stand_ins.get(node.name))
    ]
    if rows:
        yield [el("h3", "Which of them each build keeps"), el("dl.facts.kept", rows)]


def _lists(record: ComponentReport, complete: Completer) -> Iterator[Child]:
    name, derivation = record.node.name, record.derivation
    title = "Build dependencies" if derivation else "Declared build dependencies"
    yield el("h3", title, id=anchor(name, "", "list"))
    if derivation:
        yield entry_table(name, record.entries, derivation)
        if record.status == "mismatch":
            yield el("p.quiet", command(f"derive {name} --write", complete), " mends the manifest.")
        yield el("dl.facts", _lines(derivation))
        yield el("h3", "Checks of the result", id=anchor(name, "", "checks"))
        yield _checks(record, derivation)
    else:
        if record.entries:
            yield el("pre", ", ".join(entry.name for entry in record.entries))
        yield el("p.quiet", command(f"derive {name}", complete), " finds the minimal list.")


def _lines(derivation: Derivation) -> Iterator[Element]:
    lines = {
        "Build-Depends": derivation.control,
        "Depends": ", ".join(derivation.depends),
        "Looked for, not found": ", ".join(derivation.hints),
    }
    for title, text in lines.items():
        if text:
            yield from (el("dt", title), el("dd", el("pre.line", text)))


def _checks(record: ComponentReport, derivation: Derivation) -> Element:
    varying: list[Child] = [" Files that vary:", _paths(derivation.unreproducible)]
    confirmation = [confirmation_words(derivation), *(varying if derivation.unreproducible else ())]
    items: list[tuple[Status, Child]] = []
    if not record.older_method:
        items.append(("unbuilt" if derivation.confirmation == "none" else "verified", confirmation))
    if record.differs:
        lines = [f"{how}: {path}" for path, how in record.differs.items()]
        items.append(("mismatch", ["Two builds differ:", _paths(lines)]))
    elif record.differs is not None:
        mark: Status = "older" if record.status == "older" else "verified"
        items.append((mark, "A second build, with nothing reused, gave identical files."))
    items += [("mismatch", check.get("message")) for check in derivation.checks]
    return checklist(items)


def _paths(paths: Sequence[str]) -> Element:
    more = [f"and {len(paths) - _MOST_PATHS} more"] if len(paths) > _MOST_PATHS else []
    return el("pre", "\n".join([*paths[:_MOST_PATHS], *more]))


def _log(log: LogDigest, path: str) -> Child:
    lines = [
        el(
            f"div.{line.kind}",
            el(
                "span", line.text, el("small", f" ({line.times} times)") if line.times > 1 else None
            ),
            data_line=line.number,
        )
        for line in log.lines
    ]
    words = f"Shown: {len(lines)} of {counted(log.total, 'line')}."
    words += f" Similar lines left out: {log.left_out}." if log.left_out else ""
    where = el("p.quiet", f"{words} The whole log is in the cache, at ", el("code", path))
    return [el("div.log", lines) if lines else None, where]
