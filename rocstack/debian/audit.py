"""Auditing the Build-Depends of a Debian source package. docs/audit.md gives the method."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocstack.build.workspace import Workspace
from rocstack.debian.profiles import ProfileBuild, SkippedTests, build_under, profiles_at_work
from rocstack.debian.source_package import DebianSubject, debian_subject, gather
from rocstack.derive.deriver import DeriveOptions, Deriver
from rocstack.derive.reference import Reference
from rocstack.derive.search import packages_of
from rocstack.derive.stack import StackDeriver
from rocstack.derive.trials import Mode
from rocstack.model.derivation import CheckFinding, Derivation, headline
from rocstack.model.relations import Relation, format_relations
from rocstack.model.stack import Container, Stack
from rocstack.util.units import format_duration

# Whether an entry of a field is there in some other kind of build.
_Applies = Callable[[str, Relation], object]


def derive_source_package(
    workspace: Workspace,
    container: Container,
    target: Path | str,
    candidates: Sequence[Relation],
    options: DeriveOptions | None = None,
) -> tuple[str, Derivation]:
    """`target` is a .dsc or the name of a source package; `candidates` join its own entries."""
    started = time.monotonic()
    with workspace.cache.scratch() as scratch:
        dsc = gather(workspace, container, target, scratch / "files")
        # Progress lines show this folder's name.
        folder = (scratch / "files").rename(scratch / f"{dsc.name}_{dsc.version}")
        architecture = workspace.roots(container).base.architecture
        subject = debian_subject(dsc, folder, architecture, candidates)
        deriver = StackDeriver(workspace, Stack("source-packages", container, {}), options).deriver
        try:
            derivation = _audit_until_settled(deriver, subject).derivation()
        except BaseException:
            workspace.reporter.finished(dsc.name)
            raise
    took = format_duration(time.monotonic() - started)
    workspace.reporter.finished(dsc.name, f"audited in {took}")
    return dsc.name, derivation


def _audit_until_settled(deriver: Deriver, subject: DebianSubject) -> "_Audit":
    discovery = deriver.discovery(subject)
    while True:
        found, reference = discovery.reference()
        assert isinstance(found, DebianSubject)
        audit = _Audit(deriver, found, reference)
        if not discovery.drop_optional(audit.minimal.witnesses):
            return audit


class _Audit:
    """The search on one source package, and what its profiles and fields add to that."""

    def __init__(self, deriver: Deriver, subject: DebianSubject, reference: Reference) -> None:
        self._deriver, self._subject, self._reference = deriver, subject, reference
        self._warnings: list[CheckFinding] = []
        self._under: dict[str, ProfileBuild] = {}
        for profile in profiles_at_work(reference):
            if build := build_under(deriver, subject, reference, profile):
                self._under[profile] = build
            else:
                self._warn("profile", f"it does not build under the profile {profile}")
        check_tests = SkippedTests(reference, self._under.get("nocheck"))
        with deriver.search(subject, reference, check_tests) as search:
            self.minimal = search.minimal(rebuild=deriver.rebuild)
        self._needed = self.minimal.kept
        self._dropped = sorted(subject.candidates.keys() - self._needed)

    def derivation(self) -> Derivation:
        plain = self._deriver.derivation(self._subject, self._reference, self.minimal)
        spared = self._spared(plain.unused)
        marks = {profile: self._not_needed_under(profile) for profile in self._under}
        # A mark that fails its proof goes, which may change what the others have to bear.
        while True:
            retained = self._retained(marks)
            kept = {*self._needed, *spared, *retained}
            if not (disproved := next((p for p in marks if self._fails(p, kept, marks)), None)):
                break
            del marks[disproved]
        fields = self._fields(kept, marks)
        unused = [name for name in plain.unused if name not in kept]
        self._warn_about(unused)
        for finding in plain.checks:
            self._warn(finding["check"], finding["message"])
        return replace(
            plain,
            implied=sorted({*plain.implied, *retained}),
            unused=unused,
            control=format_relations(entry for entries in fields.values() for entry in entries),
            control_fields={name: format_relations(e) for name, e in fields.items() if e},
            left_alone=dict(sorted((self._foreign() | spared | retained).items())),
            profiles=self._profiles_of_needed(fields),
            checks=self._warnings,
        )

    def _not_needed_under(self, profile: str) -> set[str]:
        """Needed entries that a build under `profile` does without, on purged roots."""
        build, usage = self._under[profile], self._reference.usage
        subject = replace(self._subject, profile=profile)
        installed = self.minimal.spec.plan.debs.keys()

        def is_suspect(key: str) -> bool:
            lost = installed - self._installed(self._subject, self._needed - {key})
            return (
                (key in self.minimal.witnesses and self.minimal.witnesses[key].skips_tests)
                or profile in usage.labels_using(lost)
                or any(package in build.extra_files for package in lost)
                # It acts by its name alone, as dh-sequence-sphinxdoc may.
                or not lost
            )

        suspects = {key for key in self._needed if self._applies(key, profile) and is_suspect(key)}
        # What a suspect pulls in may be declared and needed in its own right.
        others = (self._needed - suspects) | {
            key for key in self._dropped if self._brings(key) & installed & build.used
        }
        with self._deriver.search(subject, build.reference) as search:
            still_needed = search.needed_among(suspects, others)
        left = self._installed(subject, others | still_needed)
        return {
            key
            for key in suspects - still_needed
            if key.startswith("dh-sequence-") or not self._brings(key) & left
        }

    def _fails(self, profile: str, kept: Collection[str], marks: dict[str, set[str]]) -> bool:
        """Whether the finished list, in a fresh root under `profile`, gives another output."""
        left = {key for key in kept if key not in marks[profile] and self._applies(key, profile)}
        if self._needed <= left:
            return False
        subject = replace(self._subject, profile=profile)
        with self._deriver.search(subject, self._under[profile].reference) as search:
            mode: Mode = "rebuild" if self._deriver.rebuild else "fresh"
            verdict = search.verdict(left, mode, f"confirming under {profile}")
        absent = ", ".join(sorted(self._needed - left))
        if verdict.witness:
            reason = headline(verdict.witness)
            self._warn("profile", f"under {profile} it cannot do without {absent}: {reason}")
        elif verdict.undecided:
            self._warn("profile", f"under {profile} it may need {absent}: {verdict.undecided}")
        return not verdict.suffices

    def _retained(self, marks: dict[str, set[str]]) -> dict[str, str]:
        """Entries that stay because what implies them is absent from some kind of build."""
        subject, retained = self._subject, {}
        fields = self._fields(subject.candidates, marks)
        for kind, applies, used in self._other_builds(fields):
            there = {subject.key_of(e) for f in fields for e in fields[f] if applies(f, e)}
            if self._needed <= there:
                continue
            wanted = self.minimal.spec.plan.debs.keys() & used
            chosen = self._needed & there
            for key in (key for key in self._dropped if key in there):
                lacking = wanted - self._installed(subject, chosen)
                if lacking and lacking & self._installed(subject, {*chosen, key}):
                    chosen.add(key)
                    retained[key] = f"nothing else pulls it in {kind}"
        return retained

    def _other_builds(
        self, fields: dict[str, list[Relation]]
    ) -> Iterator[tuple[str, _Applies, Collection[str]]]:
        """Each kind of build that has fewer entries, with the packages that it may use."""
        used = self._reference.usage.files
        architectures = set(self._subject.dsc.architectures)
        if architectures != {"all"}:
            yield "without Build-Depends-Indep", lambda f, _: not f.endswith("-Indep"), used
            yield (
                "on other architectures",
                lambda _, entry: not any(choice.architectures for choice in entry.alternatives),
                used,
            )
        if "all" in architectures:
            yield "without Build-Depends-Arch", lambda f, _: not f.endswith("-Arch"), used
        for profile in sorted({p for es in fields.values() for e in es for p in _negated(e)}):

            def applies(_: str, entry: Relation, profile: str = profile) -> object:
                return self._subject.applying(entry, profile)

            build = self._under.get(profile)
            yield f"under {profile}", applies, build.used if build else used

    def _spared(self, unused: Collection[str]) -> dict[str, str]:
        """Entries declared for tests that did not all run here, as on a machine with no GPU."""
        build = self._under.get("nocheck")
        if build and not build.skips and (build.extra_files or build.extra_programs):
            return {}
        reason = "some were skipped" if build and build.skips else "none were seen to run"
        return {
            key: f"it is declared for tests, and {reason}"
            for key in unused
            if not self._applies(key, "nocheck")
        }

    def _foreign(self) -> dict[str, str]:
        subject = self._subject
        return {
            entry.name: "it is for other architectures or profiles"
            for entries in subject.dsc.depends.values()
            for entry in entries
            if not subject.key_of(entry) and entry.name not in subject.candidates
        }

    def _fields(
        self, kept: Collection[str], marks: dict[str, set[str]]
    ) -> dict[str, list[Relation]]:
        def marked(entry: Relation) -> Relation:
            key = self._subject.key_of(entry)
            for profile in (profile for profile in marks if key in marks[profile]):
                entry = entry.unless_profile(profile)
            return entry

        return {f: [*map(marked, es)] for f, es in self._subject.fields_with(kept).items()}

    def _profiles_of_needed(self, fields: dict[str, list[Relation]]) -> dict[str, list[str]]:
        subject = self._subject
        entries = [entry for entries in fields.values() for entry in entries]
        absent = {
            profile: self._needed
            - {subject.key_of(e) for e in entries if subject.applying(e, profile)}
            for profile in ("nocheck", "nodoc")
        }
        return {profile: sorted(keys) for profile, keys in absent.items() if keys}

    def _warn_about(self, unused: Collection[str]) -> None:
        if unused and (build := self._under.get("nocheck")) and build.skips:
            self._warn(
                "tests-skipped",
                f"tests that were skipped here may need an unused entry: {build.skips[0][:200]}",
            )
        for name in (name for name in unused if name.startswith("architecture-is-")):
            self._warn(
                "architecture-guard",
                f"{name} changes no build, but keeps this one off other architectures",
            )

    def _applies(self, key: str, profile: str) -> bool:
        relations = self._subject.candidates[key].relations
        return any(self._subject.applying(entry, profile) for entry in relations)

    def _installed(self, subject: DebianSubject, kept: Collection[str]) -> set[str]:
        return set(self._deriver.planner.plan(subject.requirements(kept)).debs)

    def _brings(self, key: str) -> set[str]:
        return set(packages_of(self._reference.usage, self._subject.candidates[key]))

    def _warn(self, kind: str, message: str) -> None:
        self._warnings.append({"check": kind, "kind": kind, "message": message})


def _negated(entry: Relation) -> set[str]:
    terms = (term for choice in entry.alternatives for terms in choice.profiles for term in terms)
    return {term[1:] for term in terms if term.startswith("!")}
