"""The view of one component."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from rocstack.model.declared import Entry
from rocstack.model.derivation import Derivation, confirmation_words, headline
from rocstack.model.relations import format_relations
from rocstack.model.stack import Component, Provided
from rocstack.model.wording import EFFECTS, cause_words, undecided_words, unused_words
from rocstack.report.gather import ComponentReport, Status
from rocstack.report.log_digest import LogDigest
from rocstack.report.parts import anchor, badge, counted, figures, icon, joined, link, moment
from rocstack.store.legacy import OLDER_METHOD
from rocstack.store.results import Failure
from rocstack.util.markup import Child, el
from rocstack.util.units import format_duration, format_size

_MOST_PATHS = 50


def component_view(
    record: ComponentReport,
    needs: Sequence[ComponentReport],
    users: Sequence[ComponentReport],
    graph: str,
) -> Element:
    node = record.node
    version = el("span.version", node.version) if isinstance(node, Component) else None
    return el(
        "section.view",
        el("a.back", "← Overview", href="#overview"),
        el("div.title", el("h2", node.name, " ", version, tabindex=-1), badge(record.status)),
        el("p.summary", node.summary) if node.summary else None,
        _notices(record),
        _measures(record),
        _provided(node) if isinstance(node, Provided) else _lists(record, graph),
        el("h3", "In the graph") if needs or users else None,
        el("dl.facts", _neighbours("Needs", needs), _neighbours("Needed by", users)),
        el("h3", "From the log", id=anchor(node.name, "", "log")) if record.log else None,
        _log(record.log, str(record.log_path)) if record.log else None,
        id=anchor(node.name),
        data_name=node.name,
    )


def _notices(record: ComponentReport) -> Iterator[Element]:
    if isinstance(record.node, Component) and record.node.stand_in:
        yield el("p.notice.caution", el("strong", "Stand-in: "), record.node.stand_in)
    if record.is_older:
        what = "What this view shows" if record.status == "older" else "The derivation below"
        words = f"{what} comes from {OLDER_METHOD}. Derive it again before you rely on it."
        yield el("p.notice.caution", el("strong", "Older method: "), words)
    if record.failure:
        yield _failure(record.failure)
    if record.blocked_by:
        yield el("p.notice", "It needs what has failed: ", joined(map(link, record.blocked_by)))
        if record.measures:
            yield el("p.notice", "What follows is from its last build.")
    if record.note:
        yield el("p.notice", record.note)


def _failure(failure: Failure) -> Element:
    return el(
        "div.notice.bad",
        el("p", el("strong", failure.message), " ", el("span.tag", failure.kind)),
        el("p.quiet", f"It failed at {moment(failure.time)}."),
        el("pre", "\n".join(failure.evidence)) if failure.evidence else None,
        el("p", "Hint: ", failure.hint) if failure.hint else None,
    )


def _measures(record: ComponentReport) -> Element | None:
    if (measures := record.measures) is None:
        return None
    day, _, hour = moment(measures.started).partition(" ")
    return figures(
        [
            ("Build time", format_duration(measures.seconds)),
            ("CPU time", format_duration(measures.cpu_seconds)),
            ("Peak memory", format_size(measures.peak_memory)),
            (f"Built on {day}", hour),
        ]
    )


def _neighbours(title: str, records: Sequence[ComponentReport]) -> Child:
    chips = [el("li", link(r.node.name, icon(r.status), r.node.name)) for r in records]
    return [el("dt", title), el("dd", el("ul.chips", chips))] if chips else None


def _provided(node: Provided) -> Child:
    return [el("h3", "The distribution's packages"), el("pre", format_relations(node.packages))]


def _lists(record: ComponentReport, graph: str) -> Iterator[Child]:
    name, derivation = record.node.name, record.derivation
    command = f"rocstack derive {name} --graph {graph}"
    title = "Declared against derived" if derivation else "Declared"
    yield el("h3", title, id=anchor(name, "", "list"))
    if derivation:
        yield _entries(name, record.entries, derivation)
        if record.status == "mismatch":
            yield el("p.quiet", el("code", f"{command} --write"), " mends the manifest.")
        yield el("dl.facts", _lines(derivation))
        yield [
            el("h3", "Result checks", id=anchor(name, "", "checks")),
            _checks(record, derivation),
        ]
    else:
        if record.entries:
            yield el("pre", ", ".join(entry.name for entry in record.entries))
        yield el("p.quiet", el("code", command), " finds the minimal list.")


def _entries(name: str, entries: Sequence[Entry], derivation: Derivation) -> Element:
    if not entries:
        return el("p.quiet", "Nothing is declared, and the base is enough.")
    head = [el("span", word) for word in ("Entry", "Declared", "Derived", "Without it")]
    taken: set[str] = set()
    rows = []
    for entry in sorted(entries, key=lambda entry: not entry.is_wrong):
        # A package and a component may share a name.
        rows.append(_entry(entry, derivation, None if entry.name in taken else name))
        taken.add(entry.name)
    return el("div.entries", el("div.head", head, aria_hidden="true"), rows)


def _entry(entry: Entry, derivation: Derivation, owner: str | None) -> Element:
    witness = derivation.witnesses.get(entry.name)
    body: Child
    if packages := derivation.stand_ins.get(entry.name):
        effect = "it takes " + ", ".join(packages)
        # One that the manifest lists itself, or that is named as its component, has a row.
        ids = {n: anchor(owner, n) for n in packages if owner and n not in derivation.declared}
        body = [[el("h4", n, id=ids.get(n)), _witness(n, derivation)] for n in packages]
    elif witness:
        effect = f"{EFFECTS[witness.kind]}: {headline(witness)}"
        body = _witness(entry.name, derivation)
    elif entry.standing == "undecided":
        effect, body = "it could not be told", _witness(entry.name, derivation)
    elif entry.standing == "implied":
        effect = "another entry pulls it in"
        used = {p: files for p, files in derivation.implied_files.items() if p == entry.name}
        body = [
            el("p", "The build uses it directly, so Debian Policy lists it."),
            _files(used, entry.name),
        ]
    elif entry.standing == "unused":
        effect, body = (
            unused_words(entry.name, derivation),
            el("p", "It can be taken off the list."),
        )
    elif entry.standing == "test-only":
        effect = "only the tests use it"
        body = el("p", "It belongs in ", el("code", entry.key_for_tests), ".")
    else:
        effect, body = "", el("p", "It was no candidate when the list was derived.")
    missing = entry.standing == "missing"
    cells = [
        el("span.name", entry.name, el("small", " component") if entry.key == "needs" else None),
        el("span", el("span.quiet", "listed") if entry.listed else el("span.tag.bad", "missing")),
        el("span", el(f"span.tag.{entry.standing}", "needed" if missing else entry.standing)),
        el("span.effect", effect),
    ]
    return el(
        "details.entry",
        el("summary", cells),
        el("div.body", body),
        id=anchor(owner, entry.name) if owner else None,
    )


def _witness(name: str, derivation: Derivation) -> Child:
    if (witness := derivation.witnesses.get(name)) is None:
        return el("p", f"It is undecided, and stays: {undecided_words(name, derivation)}")
    return [
        el("p", f"Without it {EFFECTS[witness.kind]}:"),
        el("pre", witness.evidence),
        el("p.quiet", cause_words(witness)),
        _files(witness.files, name),
    ]


def _files(by_package: Mapping[str, Sequence[str]], entry: str) -> Child:
    """The entry's own files lie open, and those of what it pulls in are a click away."""
    lists = [
        el("details", el("summary", package), el("pre", "\n".join(files)))
        for package, files in sorted(by_package.items(), key=lambda item: item[0] != entry)
    ]
    if len(lists) == 1 or entry in by_package:
        lists[0].set("open", "")
    return [el("p", "Files that the build used:"), el("div.files", lists)] if lists else None


def _lines(derivation: Derivation) -> Iterator[Element]:
    lines = {
        "Build-Depends": derivation.control,
        "Depends": ", ".join(derivation.depends),
        "Sought in vain": ", ".join(derivation.hints),
    }
    for title, text in lines.items():
        if text:
            yield from (el("dt", title), el("dd", el("pre.line", text)))


def _checks(record: ComponentReport, derivation: Derivation) -> Element:
    marks: dict[str | None, Status] = {None: "older", "none": "unbuilt"}
    varying: list[Child] = [" Files that vary:", _paths(derivation.unreproducible)]
    confirmation = [confirmation_words(derivation), *(varying if derivation.unreproducible else ())]
    items: list[tuple[Status, Child]] = [
        (marks.get(derivation.confirmation, "verified"), confirmation)
    ]
    if record.differs:
        lines = [f"{how}: {path}" for path, how in record.differs.items()]
        items.append(("mismatch", ["Two builds differ:", _paths(lines)]))
    elif record.differs is not None:
        mark: Status = "older" if record.status == "older" else "verified"
        items.append((mark, "A second build, with nothing reused, gave identical files."))
    items += [("mismatch", check.get("message")) for check in derivation.checks]
    return el("ul.checks", (el("li", icon(mark), el("div", words)) for mark, words in items))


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
    words = f"{len(lines)} of {counted(log.total, 'line')}"
    words += f", and {log.left_out} more of interest," if log.left_out else ""
    where = el("p.quiet", f"{words} in the cache's ", el("code", path))
    return [el("div.log", lines) if lines else None, where]
