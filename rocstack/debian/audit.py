"""Auditing the Build-Depends of a Debian source package. docs/audit.md gives the method."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocstack.build.builder import Builder
from rocstack.build.schedule import worker_threads
from rocstack.build.workspace import Workspace
from rocstack.debian.profiles import ProfileBuild, TestedTrials, build_under, profiles_at_work
from rocstack.debian.source_package import DebianBuilder, DebianSource, debian_source, gather
from rocstack.derive.hints import hints_of
from rocstack.derive.reduce import reduce
from rocstack.derive.reference import Reference
from rocstack.derive.result import derivation_of
from rocstack.derive.search import Search, packages_of
from rocstack.derive.stack import Deriver
from rocstack.model.derivation import Derivation
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.model.stack import Container, Stack
from rocstack.util.units import format_duration

_RUNTIME_FIELD = re.compile(r"^(?:Pre-)?Depends:(.*)", re.MULTILINE)
# Whether an entry of a field is there in some other kind of build.
_Applies = Callable[[str, Relation], object]


def derive_source_package(
    workspace: Workspace, container: Container, target: Path | str, candidates: Sequence[Relation]
) -> tuple[str, Derivation]:
    """`target` is a .dsc or the name of a source package; `candidates` join its own entries."""
    started = time.monotonic()
    with workspace.cache.scratch() as scratch:
        dsc = gather(workspace, container, target, scratch / "files")
        # Progress lines show this folder's name.
        folder = (scratch / "files").rename(scratch / f"{dsc.name}_{dsc.version}")
        architecture = workspace.roots(container).base.architecture
        subject = debian_source(dsc, folder, architecture, candidates)
        stack = Stack("source-packages", container, {dsc.name: subject.component})
        deriver = Deriver(workspace, stack)
        deriver.builder = DebianBuilder(workspace, stack)
        try:
            derivation = _audit_until_settled(deriver, subject).derivation()
        except BaseException:
            workspace.reporter.finished(dsc.name)
            raise
    took = format_duration(time.monotonic() - started)
    workspace.reporter.finished(dsc.name, f"audited in {took}")
    return dsc.name, derivation


def _audit_until_settled(deriver: Deriver, subject: DebianSource) -> "_Audit":
    discovery = deriver.discovery(subject)
    while True:
        found, reference = discovery.reference()
        assert isinstance(found, DebianSource)
        audit = _Audit(deriver.builder, found, reference)
        if not discovery.drop_optional(audit.minimal.witnesses):
            return audit


class _Audit:
    def __init__(self, builder: Builder, subject: DebianSource, reference: Reference) -> None:
        self._builder, self._subject, self._reference = builder, subject, reference
        self._warnings: list[dict[str, str]] = []
        self._under: dict[str, ProfileBuild] = {}
        for profile in profiles_at_work(reference):
            if build := build_under(builder, subject, reference, profile):
                self._under[profile] = build
            else:
                self._warn("profile", f"it does not build under the profile {profile}")
        trials = TestedTrials(builder, reference, self._under.get("nocheck"))
        self.minimal = Search(builder, subject, reference, trials).minimal()
        self._needed = set(self.minimal.witnesses)
        self._dropped = sorted(subject.candidates.keys() - self._needed)

    def derivation(self) -> Derivation:
        plain = derivation_of(self._builder, self._subject, self._reference, self.minimal)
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
        return replace(
            plain,
            implied=sorted({*plain.implied, *retained}),
            unused=unused,
            depends=_runtime_depends(self._reference),
            control=format_relations(entry for entries in fields.values() for entry in entries),
            control_fields={name: format_relations(e) for name, e in fields.items() if e},
            left_alone=dict(sorted((self._foreign() | spared | retained).items())),
            profiles=self._profiles_of_needed(fields),
            hints=hints_of(self._builder, self._reference),
            checks=[*plain.checks, *self._warnings],
        )

    def _not_needed_under(self, profile: str) -> set[str]:
        """Needed entries that a build under `profile` does without, on purged roots."""
        build, usage = self._under[profile], self._reference.usage
        subject = replace(self._subject, profile=profile)
        search = Search(self._builder, subject, build.reference)
        installed = self.minimal.keyed.plan.debs.keys()

        def is_suspect(key: str) -> bool:
            lost = installed - self._subject.plan(self._builder, self._needed - {key}).debs.keys()
            return (
                "skipped in silence" in self.minimal.witnesses[key].evidence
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
        workspace = self._builder.workspace
        with worker_threads(workspace, workspace.budget.cores) as pool:
            still_needed = reduce(
                suspects,
                lambda kept: search.judge(others | kept, label=f"trials under {profile}"),
                map_judge=pool.map,
            )
        left = subject.plan(self._builder, others | still_needed.keys()).debs
        return {
            key
            for key in suspects - still_needed.keys()
            if key.startswith("dh-sequence-") or not self._brings(key) & left.keys()
        }

    def _fails(self, profile: str, kept: Collection[str], marks: dict[str, set[str]]) -> bool:
        """Whether the finished list, in a fresh root under `profile`, gives another output."""
        left = {key for key in kept if key not in marks[profile] and self._applies(key, profile)}
        if self._needed <= left:
            return False
        subject = replace(self._subject, profile=profile)
        search = Search(self._builder, subject, self._under[profile].reference)
        if witness := search.judge(left, fresh=True, label=f"confirming under {profile}"):
            absent, reason = ", ".join(sorted(self._needed - left)), witness.evidence.split("\n")[0]
            self._warn("profile", f"under {profile} it cannot do without {absent}: {reason}")
        return witness is not None

    def _retained(self, marks: dict[str, set[str]]) -> dict[str, str]:
        """Entries that stay because what implies them is absent from some kind of build."""
        subject, retained = self._subject, {}
        fields = self._fields(subject.candidates, marks)
        for kind, applies, used in self._other_builds(fields):
            there = {subject.key_of(e) for f in fields for e in fields[f] if applies(f, e)}
            if self._needed <= there:
                continue
            wanted = self.minimal.keyed.plan.debs.keys() & used
            chosen = self._needed & there
            for key in (key for key in self._dropped if key in there):
                lacking = wanted - subject.plan(self._builder, chosen).debs.keys()
                if lacking and lacking & subject.plan(self._builder, {*chosen, key}).debs.keys():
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

    def _brings(self, key: str) -> set[str]:
        return set(packages_of(self._reference, self._subject.candidates[key]))

    def _warn(self, kind: str, message: str) -> None:
        self._warnings.append({"kind": kind, "message": message})


def _negated(entry: Relation) -> set[str]:
    terms = (term for choice in entry.alternatives for terms in choice.profiles for term in terms)
    return {term[1:] for term in terms if term.startswith("!")}


def _runtime_depends(reference: Reference) -> list[str]:
    """What the binary packages depend on, besides each other."""
    packages = {path.partition("/")[0] for path in reference.listing if "/" in path}
    names = set()
    for package in packages:
        if reference.listing.get(path := f"{package}/DEBIAN/control", "").startswith("file "):
            text = (reference.tree / path).read_text(errors="replace")
            names |= {e.name for e in parse_relations(",".join(_RUNTIME_FIELD.findall(text)))}
    return sorted(names - packages)
