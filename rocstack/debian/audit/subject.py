"""A source package as the subject of a derivation."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from rocstack.debian import gpu_targets
from rocstack.debian.audit.build import AuditBuild
from rocstack.debian.audit.patch import Edit, Line, diff, edited
from rocstack.debian.build_root import BuildRoot, is_read
from rocstack.debian.control_file import DEPENDS_FIELDS, ControlFile
from rocstack.debian.packaging_files import CONTROL, RULES
from rocstack.debian.targets import SourcePackage
from rocstack.derive.subject import Subject, merged
from rocstack.distro.bases.base import Base
from rocstack.model.audit import AuditChoices, BuildKind
from rocstack.model.derivation import Candidate
from rocstack.model.relations import Relation, architecture_matcher, parse_relations
from rocstack.model.requirements import Requirements
from rocstack.util.errors import InputError, did_you_mean

COMMON, ARCH, INDEP = DEPENDS_FIELDS
# debhelper and pybuild read these in debian/control, and dpkg-shlibdeps a -dev package's version.
_ACTS_BY_NAME = re.compile(
    r"debhelper-compat|dh-sequence-|pybuild-plugin-|python3(-all)?(-dev|-dbg)?($|[ :])|\S+-dev \("
)


@dataclass(frozen=True)
class Advice:
    """The candidates to list, and the lines that get another field or other profiles."""

    listed: frozenset[str]
    changed: Mapping[Line, Line] = field(default_factory=dict)


@dataclass(frozen=True)
class DebianSubject(Subject):
    """A source package under audit. Its candidates are entries that the full build has.

    A candidate that is kept is installed in any kind of build, whatever its field and profiles
    are. Other entries are installed where they apply.
    """

    buildable: AuditBuild
    root: BuildRoot
    files: Mapping[str, str]
    lines: tuple[Line, ...]
    choices: AuditChoices
    # If given, what debian/control has in an exact build.
    advice: Advice | None = None
    # The kinds of build that are tried without their tests.
    untested: frozenset[BuildKind] = frozenset()

    @property
    def architecture(self) -> str:
        return self.root.architecture

    @property
    def full_build(self) -> BuildKind:
        return BuildKind("binary", self.choices.profiles)

    @property
    def nocheck_build(self) -> BuildKind:
        return BuildKind("binary", (*self.choices.profiles, "nocheck"))

    def under(self, kind: BuildKind, advice: Advice | None = None) -> "DebianSubject":
        buildable = replace(self.buildable, kind=kind, skips_tests=kind in self.untested)
        return replace(self, buildable=buildable, advice=advice)

    def applying(self, line: Line, kind: BuildKind) -> Relation | None:
        return self.root.reduced(line.relation, kind) if is_read(line.field, kind) else None

    def key_of(self, line: Line) -> str | None:
        """The name that the full build knows a line by; none if it is for other builds."""
        reduced = self.root.reduced(line.relation, self.full_build)
        return reduced.name if reduced else None

    def lines_of(self, key: str) -> list[Line]:
        """Those of debian/control, or else the new ones that the candidate would get."""
        new = (Line(COMMON, relation) for relation in self.candidates[key].relations)
        return self._lines_by_key.get(key) or [*new]

    def is_written(self, key: str) -> bool:
        return key in self._lines_by_key

    def other_builds_of(self, key: str) -> str | None:
        """The first alternative of an entry that is written for builds which are not tried."""
        choices = (choice for line in self.lines_of(key) for choice in line.relation.alternatives)
        for choice in choices:
            terms = {term for terms in choice.profiles for term in terms}
            profiles = {term for term in terms if term[0] != "!"}.difference(self.choices.profiles)
            if profiles or choice.architectures not in ((), (self.architecture,)):
                return str(choice)
        return None

    def present(self, advice: Advice, kind: BuildKind) -> set[str]:
        """The candidates that such a build gets."""
        return {
            key
            for key in advice.listed
            for line in self.lines_of(key)
            if self.applying(advice.changed.get(line, line), kind)
        }

    def edits(self, advice: Advice) -> list[Edit]:
        edits: list[Edit] = []
        for key in sorted(self.candidates):
            for line in self.lines_of(key):
                old = line if self.is_written(key) else None
                new = advice.changed.get(line, line) if key in advice.listed else None
                edits += [(old, new)] if old != new else []
        return edits

    def keeping(self, kept: Collection[str], *, exact: bool = False) -> AuditBuild:
        """Unless `exact`, debian/control changes only in the entries that act by their name.

        Trials with equal roots are then one trial.
        """
        if exact:
            advice = self.advice or Advice(frozenset(kept))
        else:
            named = {key for key, entry in self.candidates.items() if _acts_by_name(entry)}
            written = set(filter(self.is_written, self.candidates))
            advice = Advice(frozenset(named.intersection(kept) | (written - named)))
        texts = edited(self.files, self.edits(advice))
        texts[RULES] = gpu_targets.rules_for(self.files[RULES], self.choices.gpu)
        patch = diff(self.files, texts, context=0)
        return replace(self.buildable, requirements=self.requirements(kept), patch=patch)

    def requirements(self, kept: Iterable[str]) -> Requirements:
        kind = self.buildable.kind
        wanted = [
            self.root.reduced(entry, kind) or self.root.reduced(entry, self.full_build)
            for key in sorted(kept)
            for entry in self.candidates[key].relations
        ]
        others = (line for line in self.lines if self.key_of(line) not in self.candidates)
        wanted += [self.applying(line, kind) for line in others]
        return self.root.requirements(filter(None, wanted), kind)

    @cached_property
    def _lines_by_key(self) -> dict[str | None, list[Line]]:
        found: dict[str | None, list[Line]] = {}
        for line in self.lines:
            found.setdefault(self.key_of(line), []).append(line)
        return found


def debian_subject(
    source: SourcePackage, files: Mapping[str, str], base: Base, choices: AuditChoices
) -> DebianSubject:
    """`files` are those of `read_packaging`."""
    dsc, architecture = source.dsc, base.architecture
    native = architecture_matcher(architecture)
    if not any(name == "all" or native(name) for name in dsc.architectures):
        raise InputError(
            f"{dsc.name} does not build on {architecture}",
            hint=f"audit it on one of its architectures: {' '.join(dsc.architectures)}",
        )

    def candidates_among(entries: Iterable[Relation]) -> dict[str, Candidate]:
        pairs = ((entry, entry.reduced(native, choices.profiles)) for entry in entries)
        return merged(Candidate(reduced.name, (entry,)) for entry, reduced in pairs if reduced)

    control = ControlFile(files[CONTROL], f"{dsc.name}/{CONTROL}")
    lines = [Line(name, entry) for name in DEPENDS_FIELDS for entry in control.relations(name)]
    candidates = candidates_among(parse_relations(",".join(choices.candidates)))
    candidates |= candidates_among(line.relation for line in lines)
    if choices.only:
        candidates = {name: candidates[name] for name in choices.only if name in candidates}
    kind = BuildKind("binary", choices.profiles)
    build = AuditBuild(
        source, kind=kind, env=gpu_targets.variables_for(choices.gpu) | {**choices.env}
    )
    unique, root = tuple(dict.fromkeys(lines)), BuildRoot.of(dsc, control, base)
    # A declared fakeroot is on trial like any entry.
    root = replace(root, fakeroot=root.fakeroot and "fakeroot" not in candidates)
    subject = DebianSubject(
        build,
        candidates,
        frozenset(candidates),
        root,
        files,
        unique,
        choices,
    )
    for name in (name for name in choices.only if name not in candidates):
        raise InputError(
            f"{name!r} is no entry of {dsc.name} that this build has",
            kind="unknown-name",
            hint=did_you_mean(name, filter(None, map(subject.key_of, lines))),
        )
    return subject


def _acts_by_name(candidate: Candidate) -> bool:
    return any(_ACTS_BY_NAME.match(str(relation)) for relation in candidate.relations)
