"""A list's entries, each with its witness.

Every fold is written open, so that the page is whole without its script, which closes them.
"""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from rocstack.derive.experiment import MOST_FILES
from rocstack.model.declared import Entry
from rocstack.model.derivation import Derivation, headline
from rocstack.model.wording import EFFECTS, cause_words, undecided_words, unused_words
from rocstack.report.parts import anchor
from rocstack.util.markup import Child, el

_MORE = f"Only the first {MOST_FILES} are recorded, so there may be more."


class Folds:
    """The rows of one table that open to show a witness. `owner` names the view."""

    def __init__(self, owner: str, derivation: Derivation) -> None:
        self._owner = owner
        self._derivation = derivation
        self._named: set[str] = set()

    def id_once(self, name: str) -> str | None:
        """A package and a component may share a name, and two components a package."""
        if name in self._named:
            return None
        self._named.add(name)
        return anchor(self._owner, name)

    def table(self, headings: Sequence[str], rows: Sequence[Element]) -> Element:
        if not rows:
            return el("p.quiet", "Nothing is declared, and the base system is enough.")
        head = el("div.head", (el("span", word) for word in headings), aria_hidden="true")
        return el("div.entries", head, rows)

    def row(self, name: str, row_id: str | None, cells: Child, body: Child) -> Element:
        content = el("div.body", self._copy_button(name), body)
        return el("details.entry", el("summary", cells), content, id=row_id, open="")

    def package(self, name: str) -> Element:
        parts = [self._copy_button(name), el("h4", name), self.witness(name)]
        return el("div.package", parts, id=self.id_once(name))

    def _copy_button(self, name: str) -> Element:
        return el(
            "button.copy",
            "Copy link",
            data_link=anchor(self._owner, name),
            title=f"Copy the link to {name}",
            aria_live="polite",
        )

    def witness(self, name: str) -> Child:
        if (witness := self._derivation.witnesses.get(name)) is None:
            return el("p", f"It is undecided, and stays: {undecided_words(name, self._derivation)}")
        return [
            el("p", f"Without it {EFFECTS[witness.kind]}:"),
            el("pre", witness.evidence),
            el("p.quiet", cause_words(witness)),
            files_used(witness.files, name),
        ]


def entry_table(owner: str, entries: Sequence[Entry], derivation: Derivation) -> Element:
    folds = Folds(owner, derivation)
    entries = sorted(entries, key=lambda entry: not entry.is_wrong)
    # Rows get their ids first: a provided component's package may have a row of its own.
    ids = [folds.id_once(entry.name) for entry in entries]
    rows = []
    for entry, row_id in zip(entries, ids, strict=True):
        reason, body = _explained(entry, derivation, folds)
        standing = "needed" if entry.standing == "missing" else entry.standing
        declared = el("span.quiet", "listed") if entry.listed else el("span.tag.bad", "missing")
        kind = el("small", " component") if entry.key == "needs" else None
        cells = [
            el("span.name", entry.name, kind),
            el("span", declared),
            el("span", el(f"span.tag.{entry.standing}", standing)),
            el("span.effect", reason),
        ]
        rows.append(folds.row(entry.name, row_id, cells, body))
    return folds.table(("Entry", "Declared", "Derived", "Why"), rows)


def _explained(entry: Entry, derivation: Derivation, folds: Folds) -> tuple[str, Child]:
    """The reason in a line, and all that there is to say."""
    name = entry.name
    packages = derivation.stand_ins.get(name) if entry.key == "needs" else None
    if packages and packages != [name]:
        reason = f"provided by {', '.join(packages)}"
        return reason, [el("p", "Of its packages, these stay:"), map(folds.package, packages)]
    if witness := derivation.witnesses.get(name):
        return f"without it {EFFECTS[witness.kind]}: {headline(witness)}", folds.witness(name)
    if entry.standing == "undecided":
        return undecided_words(name, derivation), folds.witness(name)
    if entry.standing == "implied":
        used = {p: files for p, files in derivation.implied_files.items() if p == name}
        advice = el("p", "The build uses it directly, so Debian Policy asks you to list it.")
        return "another entry pulls it in", [advice, files_used(used, name)]
    if entry.standing == "unused":
        return unused_words(name, derivation), el("p", "It can be taken off the list.")
    if entry.standing == "test-only":
        advice = el("p", "It belongs in ", el("code", entry.key_for_tests), ".")
        return "only the tests use it", advice
    return "", el("p", "It was not tried when the list was derived.")


def files_used(by_package: Mapping[str, Sequence[str]], entry: str) -> Child:
    """The entry's own files stay open, and those of what it pulls in are a click away."""
    lists = [
        el(
            "details",
            el("summary", package),
            el("pre", "\n".join(files)),
            el("p.quiet.more", _MORE) if len(files) >= MOST_FILES else None,
            open="",
        )
        for package, files in sorted(by_package.items(), key=lambda item: item[0] != entry)
    ]
    if len(lists) == 1 or entry in by_package:
        lists[0].set("class", "own")
    return [el("p", "Files that the build used:"), el("div.files", lists)] if lists else None
