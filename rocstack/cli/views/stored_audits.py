"""What `why` and `shell` do with a source package in place of a component."""

import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from rocstack.catalog.resolve import load_container
from rocstack.cli.options.common import catalog_files, repeated_options
from rocstack.cli.terminal import output
from rocstack.cli.views.audits import change_words, verdict_words
from rocstack.debian.audit.recall import PREFIX, find_audits, why_outdated
from rocstack.model.audit import Audit
from rocstack.model.stack import Container, Stack
from rocstack.model.wording import cause_words
from rocstack.store.areas import Area
from rocstack.store.audits import AuditRecord
from rocstack.store.cache import Cache, default_cache_dir
from rocstack.util.errors import InputError, did_you_mean

_UNPROVED = ("undecided", "likely-unused")


@dataclass(frozen=True)
class NamedSource:
    """A source package that the user has named, with its audits, the newest first."""

    text: str
    records: list[AuditRecord]

    @property
    def audit(self) -> Audit | None:
        return self.records[0].audit if self.records else None

    @property
    def target(self) -> Path | str:
        from rocstack.debian.targets import parse_target

        if self.audit is None:
            return parse_target(self.text.removeprefix(PREFIX))
        target = self.audit.target
        return parse_target(target) if Path(target).is_absolute() else target

    def container(self, stack: Stack) -> Container:
        if self.audit is None or self.audit.container == stack.container.name:
            return stack.container
        return load_container(catalog_files(), self.audit.container)


def named_source(stack: Stack, text: str) -> NamedSource | None:
    """None if `text` is a component's name, or any other plain name that has no audit."""
    try:
        stack.canonical(text)
    except InputError:
        source = audits_named(stack, text)
        is_path = "/" in text or text == "." or text.lower().endswith(".dsc")
        return source if source.records or is_path or text.startswith(PREFIX) else None
    return None


def audits_named(stack: Stack, text: str) -> NamedSource:
    container = stack.container.name if repeated_options("container") else None
    # Asking a question must not make a cache, or fail for the lack of one.
    has_audits = os.path.isdir(default_cache_dir() / Area.AUDITS)
    return NamedSource(text, find_audits(Cache(), text, container) if has_audits else [])


def explain_entry(source: NamedSource, name: str) -> dict[str, object]:
    """Print what the audit says of a package, and return that."""
    if not source.records:
        target = source.text.removeprefix(PREFIX)
        hint = f"first run 'rocstack audit {target}'"
        raise InputError(f"there is no audit of {target}", kind="unknown-name", hint=hint)
    record = _most_telling(source.records, name)
    audit, derivation = record.audit, record.audit.derivation
    entries = [entry for entry in audit.entries if entry.name == name]
    if not entries and name not in derivation.versions:
        raise InputError(
            f"'{name}' is neither an entry of {audit.source} nor a package in its root",
            kind="unknown-name",
            hint=did_you_mean(name, [entry.name for entry in audit.entries]),
        )
    if outdated := why_outdated(Cache(), record):
        output.say(f"This audit is outdated: {outdated}.", colour="yellow")
    for entry in entries:
        output.say(f"{name}: {verdict_words(entry)}; {entry.reason}")
        if entry.action != "keep":
            output.say(change_words(entry))
    if not entries:
        output.say(f"{name} is not listed; it comes with the base or with another entry.")
    files = derivation.implied_files.get(name, [])
    if witness := derivation.witnesses.get(name):
        files = [path for paths in witness.files.values() for path in paths]
        lines = [f"| {line}" for line in witness.evidence.splitlines()]
        output.say("\n".join(f"  {line}" for line in [*lines, cause_words(witness)]))
        output.say(f"  log: {witness.log}")
    if files:
        output.say("\n  ".join(["Files used:", *files]))
    day = time.strftime("%Y-%m-%d", time.localtime(record.time))
    output.say(f"From the audit of {audit.source} {audit.version} on {audit.container}, {day}.")
    return {
        "component": audit.source,
        "needed": name,
        "verdict": entries[0].verdict if entries else "indirect",
        "reason": entries[0].reason if entries else None,
        "action": entries[0].action if entries else None,
        "witness": asdict(witness) if witness else None,
        "files": files,
        "current": outdated is None,
        "method": record.method,
        "outdated": outdated,
        "confirmation": derivation.confirmation,
        "checks": derivation.checks,
    }


def _most_telling(records: list[AuditRecord], name: str) -> AuditRecord:
    """A later --quick or --only does not hide what was proved on the same reference."""
    for record in (record for record in records if record.build == records[0].build):
        if any(e.name == name and e.verdict not in _UNPROVED for e in record.audit.entries):
            return record
    return records[0]
