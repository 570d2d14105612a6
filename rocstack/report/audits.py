"""The page on a batch of audits of Debian source packages."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from rocstack.model.audit import Audit, AuditedEntry
from rocstack.report.entries import Folds, files_used
from rocstack.report.frame import alert, header, navigation, page
from rocstack.report.gather import Status
from rocstack.report.parts import (
    Completer,
    anchor,
    badge,
    caution,
    checklist,
    command,
    failure_notice,
    figures,
    icon,
    joined,
    link,
    moment,
    view,
)
from rocstack.util.errors import RocstackError
from rocstack.util.markup import Child, el

STATUS_WORDS: dict[Status, str] = {
    "failed": "failed",
    "mismatch": "should change",
    "verified": "no change",
    "built": "incomplete",
    "older": "outdated",
    "unbuilt": "not audited",
}
_OUTCOMES: dict[str, Status] = {
    "confirmed": "verified",
    "built": "built",
    "fails": "failed",
    "not-tried": "unbuilt",
}
_TONES = {"missing": "bad", "needed": "needed", "used": "implied"} | dict.fromkeys(
    ("unused", "likely-unused", "undecided"), "caution"
)


@dataclass(frozen=True)
class SourceReport:
    """What the page shows of one source package: its audit, its failure, or neither."""

    audit: Audit | None = None
    failure: RocstackError | None = None
    time: float | None = None
    # Why the audit no longer counts.
    outdated: str | None = None

    @property
    def status(self) -> Status:
        if self.audit is None:
            return "failed" if self.failure else "unbuilt"
        if self.outdated:
            return "older"
        if self.audit.changes:
            return "mismatch"
        return "built" if _unproved(self.audit) else "verified"

    @property
    def changes(self) -> list[AuditedEntry]:
        """The advice that still holds."""
        return self.audit.changes if self.audit and not self.outdated else []

    @property
    def badge(self) -> Element:
        return badge(self.status, STATUS_WORDS[self.status])

    def to_json(self) -> dict[str, object]:
        changes = [entry.change for entry in self.changes]
        return {"status": self.status, "changes": changes, "note": self.outdated}


def render_audits(sources: Mapping[str, SourceReport], written: float, complete: Completer) -> str:
    containers = sorted({each.audit.container for each in sources.values() if each.audit})
    about = ["Build-Depends of Debian source packages", *containers, moment(written)]
    nodes = [
        el(
            f"a.node.{source.status}",
            icon(source.status),
            name,
            href=f"#{anchor(name)}",
            aria_label=f"{name}: {STATUS_WORDS[source.status]}",
            data_name=name,
        )
        for name, source in sources.items()
    ]
    top = header("audits", about, (source.status for source in sources.values()), STATUS_WORDS)
    return page(
        "audits",
        [top, alert({name: each.failure for name, each in sources.items() if each.failure})],
        navigation(el("div.list", nodes, id="graph"), "source package", "Source packages"),
        [_overview(sources), (_view(name, each, complete) for name, each in sources.items())],
    )


def _unproved(audit: Audit) -> list[AuditedEntry]:
    return [entry for entry in audit.entries if entry.verdict in ("undecided", "likely-unused")]


def _overview(sources: Mapping[str, SourceReport]) -> Element:
    audited = sum(bool(source.audit and not source.outdated) for source in sources.values())
    changes = [entry for source in sources.values() for entry in source.changes]
    totals = [
        ("Audited", f"{audited} of {len(sources)}"),
        ("Should change", str(sum(bool(source.changes) for source in sources.values()))),
        ("Entries to drop", str(sum(entry.action == "remove" for entry in changes))),
        ("Entries to add", str(sum(entry.action == "add" for entry in changes))),
    ]
    urgency = ["failed", "mismatch", "older", "built", "unbuilt", "verified"]
    rows = [
        el("li", source.badge, el("div", link(name), _version(source), _advice(name, source)))
        for name, source in sorted(sources.items(), key=lambda item: urgency.index(item[1].status))
    ]
    shared = [
        el("li", el("strong", change), " in ", joined(map(link, names)))
        for change, names in _shared_changes(sources)
    ]
    return el(
        "section.view",
        el("h2", "Overview", tabindex=-1),
        figures(totals),
        [el("h3", "In several packages"), el("ul.shared", shared)] if shared else None,
        el("h3", "Source packages", id="components"),
        el("ul.problems.sources", rows),
        id="overview",
    )


def _shared_changes(sources: Mapping[str, SourceReport]) -> list[tuple[str, list[str]]]:
    found: dict[str, dict[str, None]] = {}
    for name, source in sources.items():
        for entry in source.changes:
            verb = {"remove": "Drop", "add": "Add", "move": "Move"}.get(entry.action, "Change")
            found.setdefault(f"{verb} {entry.name}", {})[name] = None
    several = [(change, list(names)) for change, names in found.items() if len(names) > 1]
    return sorted(several, key=lambda item: (-len(item[1]), item[0]))


def _version(source: SourceReport) -> Child:
    return [" ", el("span.version", source.audit.version)] if source.audit else None


def _advice(name: str, source: SourceReport) -> Iterator[Element]:
    audit = source.audit
    if source.failure:
        yield el("p", f"{source.failure.message} ({source.failure.kind})")
    elif source.outdated:
        yield el("p.quiet", f"Audit it again: {source.outdated}.")
    elif audit:
        links = [el("a", e.change, href=f"#{anchor(name, e.name)}") for e in audit.changes]
        notes = [f"not proved: {', '.join(e.name for e in _unproved(audit))}"]
        notes = notes if _unproved(audit) else []
        if links or notes:
            yield el("p", joined([*links, *notes], "; "))
        yield from (el("p.warning", check["message"]) for check in audit.derivation.checks)


def _view(name: str, source: SourceReport, complete: Completer) -> Element:
    body: Child = el("p", "The cache has no audit of it. Run ", command(f"audit {name}", complete))
    if source.audit:
        body = _audit(name, source.audit, source)
    elif source.failure:
        body = failure_notice(source.failure, complete)
    return view(name, source.audit.version if source.audit else None, source.badge, body)


def _audit(name: str, audit: Audit, source: SourceReport) -> Iterator[Child]:
    when = f", {moment(source.time)}" if source.time else ""
    profiles = f", under {' '.join(audit.choices.profiles)}" if audit.choices.profiles else ""
    yield el("p.summary", f"On {audit.container} for {audit.architecture}{profiles}{when}")
    if source.outdated:
        yield caution("Outdated", f"{source.outdated}.")
    if audit.choices.quick:
        yield caution("Not proved", "this is from the trace alone.")
    if source.changes:
        advice = [
            el("li", el("strong", e.change), f": {e.why_changed or e.reason}")
            for e in source.changes
        ]
        yield [el("h3", "What should change"), el("ul.shared", advice)]
    yield [el("h3", "Build dependencies", id=anchor(name, "", "list")), _entries(name, audit)]
    fields = audit.recommended.items()
    yield el("dl.facts.kept", ([el("dt", f), el("dd", el("pre.line", text))] for f, text in fields))
    yield [el("h3", "Builds and warnings", id=anchor(name, "", "checks")), _checks(audit)]
    if audit.patch and not source.outdated:
        yield [el("h3", "Patch", id=anchor(name, "", "patch")), _patch(name, audit.patch)]


def _patch(name: str, patch: str) -> Element:
    """The link holds its very bytes, since a page's text keeps neither a CR nor a last newline."""
    content = base64.b64encode(patch.encode(errors="surrogateescape")).decode()
    download = el(
        "a", "Download", href=f"data:text/x-diff;base64,{content}", download=f"{name}.patch"
    )
    tools = el("div.tools", el("button", "Copy", aria_live="polite"), download)
    return el("div.patch", tools, el("pre.line", patch))


def _entries(name: str, audit: Audit) -> Element:
    entries: Sequence[AuditedEntry] = sorted(audit.entries, key=lambda each: each.action == "keep")
    folds = Folds(name, audit.derivation)
    rows = []
    for entry in entries:
        tone = _TONES.get(entry.verdict, "untried")
        action = "drop" if entry.action == "remove" else entry.action
        cells = [
            el("span.name", entry.name),
            el("span.quiet" if action == "keep" else "strong", action),
            el("span", el(f"span.tag.{tone}", entry.verdict.replace("-", " "))),
            el("span.effect", entry.reason),
        ]
        listed = entry.declared
        body: list[Child] = [
            el("p", "In ", listed.field, ": ", el("code", listed.text)) if listed else None
        ]
        if entry.name in audit.derivation.witnesses:
            body.append(folds.witness(entry.name))
        elif used := audit.derivation.implied_files.get(entry.name):
            body.append(files_used({entry.name: used}, entry.name))
        rows.append(folds.row(entry.name, folds.id_once(entry.name), cells, body))
    return folds.table(("Entry", "Advice", "Verdict", "Why"), rows)


def _checks(audit: Audit) -> Element:
    items = [
        (
            _OUTCOMES[build.outcome],
            f"{build.kind}: {build.outcome.replace('-', ' ')}, {build.detail}",
        )
        for build in audit.builds
    ]
    # A build that fails has its line already.
    warnings = (c for c in audit.derivation.checks if c["check"] not in ("profile", "build-type"))
    items += [("mismatch", check["message"]) for check in warnings]
    return checklist(items)
