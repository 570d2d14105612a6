"""An audit as a mail to Debian's bug tracking system."""

import os
import textwrap
from collections.abc import Sequence

from rocstack import __version__
from rocstack.model.audit import Audit, AuditedEntry
from rocstack.util.text import plain

_WIDTH = 72
_MOST_LINES = 6
_LONGEST_SUBJECT = 80
_WISHES = {
    "remove": "drop unused Build-Depends",
    "move": "use Build-Depends-Indep",
    "mark": "add build profiles",
}


def bug_report(audit: Audit) -> str:
    """Empty where nothing should change. It holds no path of this machine."""
    if not audit.changes:
        return ""
    lines = [
        "To: submit@bugs.debian.org",
        f"Subject: {audit.source}: {_subject(audit.changes)}",
        "MIME-Version: 1.0",
        "Content-Type: text/plain; charset=utf-8",
        "",
        f"Source: {audit.source}",
        f"Version: {audit.version}",
        f"Severity: {_severity(audit.changes)}",
        "Tags: patch",
        "",
        "Dear Maintainer,",
        "",
        _filled(
            f"I built {audit.source} {audit.version} in fresh {audit.container} roots on "
            f"{audit.architecture}, with and without its build dependencies, and compared the "
            "binary packages. The patch below makes these changes:"
        ),
        "",
        *(line for entry in audit.changes for line in _item(audit, entry)),
        "With the patch:",
        "",
        *(
            _filled(f"{build.kind}: {build.outcome.replace('-', ' ')}{detail}", "  * ")
            for build in audit.builds
            for detail in ["" if build.outcome == "fails" else f", {build.detail}"]
        ),
        "",
        *(
            _filled(f"Note that {check['message']}.") + "\n"
            for check in audit.derivation.checks
            if check["check"] not in ("profile", "build-type")
        ),
        _filled(f"No other architecture was tried. {_settings(audit)}".rstrip()),
        "",
        f"This was found with 'rocstack audit', version {__version__}.",
        "",
    ]
    return plain("\n".join(lines)) + "\n" + audit.patch


def _subject(changes: Sequence[AuditedEntry]) -> str:
    if len(changes) == 1 and len(changes[0].change) < _LONGEST_SUBJECT:
        where = {"remove": " from Build-Depends", "mark": " in Build-Depends"}
        return f"please {changes[0].change}{where.get(changes[0].action.removeprefix('un'), '')}"
    if any(entry.is_lacking for entry in changes):
        return "incomplete Build-Depends"
    wishes = (wish for action, wish in _WISHES.items() if any(e.action == action for e in changes))
    return f"please {' and '.join(wishes)}"


def _severity(changes: Sequence[AuditedEntry]) -> str:
    # A build daemon's build that fails is release-critical, which the sender should judge.
    if any(entry.is_lacking for entry in changes):
        return "important"
    return "minor" if any(entry.action == "remove" for entry in changes) else "wishlist"


def _item(audit: Audit, entry: AuditedEntry) -> list[str]:
    change = entry.change[0].upper() + entry.change[1:]
    witness = audit.derivation.witnesses.get(entry.name)
    if entry.action != "add" or not witness:
        return [
            _filled(f"{change}: {(entry.why_changed or entry.reason).rstrip('.')}.", "  * "),
            "",
        ]
    evidence = witness.evidence.splitlines()[:_MOST_LINES]
    return [_filled(f"{change}. Without it:", "  * "), *(f"    | {line}" for line in evidence), ""]


def _settings(audit: Audit) -> str:
    choices = audit.choices
    settings = [f"{name}={value}" for name, value in choices.env.items()]
    settings += [f"only the GPU targets {', '.join(choices.gpu)}"] if choices.gpu else []
    settings += [f"local packages ({os.path.basename(path)})" for path in choices.extra_packages]
    return f"Every build had {' and '.join(settings)}." if settings else ""


def _filled(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
