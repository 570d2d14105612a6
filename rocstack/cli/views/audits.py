"""Audits, as people and scripts read them."""

import shutil
import textwrap
from collections.abc import Mapping

from rocstack.cli.terminal import output
from rocstack.debian.audit.wording import is_partial, without_changes
from rocstack.model.audit import Audit, AuditedEntry
from rocstack.util.errors import RocstackError
from rocstack.util.text import some


def show_audit(audit: Audit) -> None:
    width = max(shutil.get_terminal_size((120, 0)).columns, 80)

    def item(text: str, colour: str | None = None) -> None:
        lines = textwrap.wrap(text, width - 4, break_long_words=False, break_on_hyphens=False)
        output.say("  " + "\n    ".join(lines), colour=colour)

    output.say(f"{audit.source} {audit.version} on {audit.container}", bold=True)
    rows = [(each.name, verdict_words(each), each.reason) for each in audit.entries]
    if rows:
        output.wrapped_table(("entry", "verdict", "reason"), rows, indent="  ")
        output.say()
    for entry in audit.changes:
        item(change_words(entry), "yellow")
    if audit.choices.quick:
        item(
            "Unproved: this comes from the trace alone. Leave out --quick for the trials.", "yellow"
        )
    elif not audit.changes:
        item(without_changes(audit))
    for field, line in audit.recommended.items():
        item(f"{field}: {line}")
    output.say()
    for build in audit.builds:
        item(f"{build.kind}: {build.outcome.replace('-', ' ')}, {build.detail}")
    for check in audit.derivation.checks:
        if check["check"] not in ("profile", "build-type"):
            item(f"warning: {check['message']}", "yellow")
    output.say()


def show_summary(results: Mapping[str, Audit | RocstackError]) -> None:
    def row(name: str, result: Audit | RocstackError) -> tuple[str, ...]:
        if not isinstance(result, Audit):
            return name, "", "", f"failed: {result.kind}"
        groups: dict[str, list[str]] = {}
        for entry in result.entries:
            if entry.action != "keep" or entry.verdict == "likely-unused":
                title = verdict_words(entry) if entry.action == "keep" else entry.action
                groups.setdefault(title, []).append(entry.name)
        advice = "; ".join(f"{title} {some(names)}" for title, names in groups.items())
        count = sum(bool(entry.declared) for entry in result.entries)
        return (
            name,
            result.version,
            str(count),
            advice or ("not all decided" if is_partial(result) else "no change"),
        )

    output.table(("source", "version", "entries", "advice"), map(row, results, results.values()))


def verdict_words(entry: AuditedEntry) -> str:
    return "in the base" if entry.verdict == "in-base" else entry.verdict.replace("-", " ")


def change_words(entry: AuditedEntry) -> str:
    return f"{entry.change[0].upper()}{entry.change[1:]}: {entry.why_changed or entry.reason}"
