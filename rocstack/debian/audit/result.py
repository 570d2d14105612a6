"""From rulings and advice to an audit's entries, its derivation and its warnings."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from rocstack.debian import gpu_targets
from rocstack.debian.audit.patch import Line, templates_in
from rocstack.debian.audit.policy import Ruling
from rocstack.debian.audit.subject import Advice, DebianSubject
from rocstack.debian.build_root import LATER_ALTERNATIVE
from rocstack.debian.control_file import DEPENDS_FIELDS, ControlFile
from rocstack.debian.packaging_files import RULES
from rocstack.debian.source_build import OPTION_PROFILES
from rocstack.model.audit import AuditedEntry, BuildCheck, BuildKind, Listing
from rocstack.model.derivation import CheckFinding, Derivation
from rocstack.model.relations import parse_relations

_LEFT_ALONE = ("guard", "generator", "bundled", "for-tests", "for-other-builds")


def entries_of(
    subject: DebianSubject,
    rulings: Mapping[str, Ruling],
    advice: Advice,
    why_changed: Callable[[str], str | None] = lambda key: None,
    lacking: Collection[str] = (),
) -> list[AuditedEntry]:
    """In the order of debian/control, with what is missing at the end."""

    def listing(line: Line) -> Listing:
        return Listing(line.field, str(line.relation))

    new = (key for key in sorted(advice.listed) if not subject.is_written(key))
    entries = []
    for line in (*subject.lines, *(line for key in new for line in subject.lines_of(key))):
        key = subject.key_of(line) or ""
        if key in rulings:
            ruling = rulings[key]
        elif key:
            ruling = Ruling("undecided", "it was not among the entries to try")
        else:
            ruling = Ruling("for-other-builds", "it is for other architectures or profiles")
        declared = listing(line) if line in subject.lines else None
        advised = listing(advice.changed.get(line, line)) if ruling.stays else None
        why = why_changed(key) if line in advice.changed else None
        name = key or line.relation.name
        is_lacking = key in lacking or not declared
        entries.append(
            AuditedEntry(name, ruling.verdict, ruling.reason, declared, advised, why, is_lacking)
        )
    return entries


def derivation_for(
    plain: Derivation,
    subject: DebianSubject,
    entries: Sequence[AuditedEntry],
    retained: Mapping[str, str],
) -> Derivation:
    """`plain` is what the search alone gives. `retained` are used entries that some build lacks."""

    def reasons(*verdicts: str) -> dict[str, str]:
        found = {entry.name: entry.reason for entry in entries if entry.verdict in verdicts}
        return dict(sorted(found.items()))

    witnesses = {name: plain.witnesses[name] for name in reasons("needed", "missing")}
    undecided = reasons("undecided", "likely-unused")
    kept = {*witnesses, *undecided}
    left_alone = {
        k: why for k, why in (reasons(*_LEFT_ALONE) | {**retained}).items() if k not in kept
    }
    shortest = [e.advised for e in entries if e.advised and e.name in {*kept, *left_alone}]
    fields = {
        name: [each.text for each in shortest if each.field == name] for name in DEPENDS_FIELDS
    }
    absent = {
        profile: sorted(witnesses.keys() - _names_under(subject, shortest, profile))
        for profile in OPTION_PROFILES
    }
    extra = (name for name in plain.unused if not subject.is_written(name))
    return replace(
        plain,
        build_depends=sorted(kept),
        witnesses=witnesses,
        undecided=list(undecided),
        undecided_because=undecided,
        implied=sorted({*plain.implied, *reasons("used")} - kept),
        unused=sorted({*reasons("unused"), *extra} - kept),
        declared=sorted(
            {*plain.declared, *(e.name for e in entries if e.declared and e.name in kept)}
        ),
        control=", ".join(text for texts in fields.values() for text in texts),
        control_fields={name: ", ".join(texts) for name, texts in fields.items() if texts},
        left_alone=dict(sorted(left_alone.items())),
        profiles={profile: names for profile, names in absent.items() if names},
    )


def warnings_on(
    subject: DebianSubject,
    entries: Sequence[AuditedEntry],
    builds: Collection[BuildCheck],
    skipped_tests: str | None,
) -> Iterator[CheckFinding]:
    def warning(kind: str, message: str) -> CheckFinding:
        return {"check": kind, "message": message}

    for build in (build for build in builds if build.outcome == "fails"):
        kind = "profile" if build.kind.type == "binary" else "build-type"
        yield warning(kind, f"the {build.kind} fails: {build.detail}")
    if subject.root.is_lenient:
        yield warning("alternative", f"{subject.name} {LATER_ALTERNATIVE}")
    if skipped_tests and any(entry.verdict == "unused" for entry in entries):
        yield warning("tests-skipped", f"tests may use an unused entry, since {skipped_tests}")
    templates = {path: ControlFile(subject.files[path]) for path in templates_in(subject.files)}
    for old in (entry.declared for entry in entries if entry.action != "keep"):
        if old and templates:
            (relation,) = parse_relations(old.text)
            if not any(template.has(old.field, relation) for template in templates.values()):
                source = ", ".join(templates)
                message = f"{old.text} may come back: debian/control is generated from {source}"
                yield warning("template", f"{message}, which does not list it")
    if subject.choices.gpu and not gpu_targets.takes_targets(subject.files[RULES]):
        yield warning("gpu", "--gpu reached nothing: debian/rules names no GPU targets")


def _names_under(subject: DebianSubject, listings: Collection[Listing], profile: str) -> set[str]:
    kind = BuildKind("binary", (*subject.choices.profiles, profile))
    lines = (Line(each.field, *parse_relations(each.text)) for each in listings)
    return {subject.key_of(line) or "" for line in lines if subject.applying(line, kind)}
