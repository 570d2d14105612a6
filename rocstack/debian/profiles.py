"""Build profiles: what tests and documentation use, learnt from a build without them."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.build.executor import Attempt
from rocstack.debian.source_package import RULES_COPY, WHOLE_BUILD, DebianSubject
from rocstack.derive.deriver import Deriver
from rocstack.derive.reference import Reference, ReferenceFailed
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.diagnosis.harness_output import passed_tests, skip_notices
from rocstack.store.records import read_record, write_record

_NAMED_IN_RULES = {"nocheck": rb"nocheck|dh_auto_test", "nodoc": rb"nodoc"}
# What dh_auto_test runs to find out that there is nothing to test.
_IDLE = re.compile(r".*/(dh_auto_test|make|sh|rm|mkdir|dpkg(-\w+)?|g?cc)")
# Python reads these of every installed package, whether or not it is imported.
_METADATA = re.compile(r"\.(dist|egg)-info(/|$)|\.pth$")
_OWN = ("/build/", "/tmp/")
_SHOWN = 4


@dataclass(frozen=True)
class ProfileBuild:
    """The reference's root built under a profile. `reference` judges trials under that profile."""

    reference: Reference
    used: frozenset[str]
    # What only the build without the profile has: files by package, own programs, and skips.
    extra_files: Mapping[str, list[str]]
    extra_programs: list[str]
    skips: list[str]


def profiles_at_work(reference: Reference) -> list[str]:
    """The profiles that could change this build. Each costs a build to find out."""
    rules = (reference.tree / RULES_COPY).read_bytes()
    return [
        profile
        for profile, words in _NAMED_IN_RULES.items()
        if re.search(words, rules)
        or not all(map(_IDLE.fullmatch, reference.programs.get(profile, ())))
    ]


def build_under(
    deriver: Deriver, subject: DebianSubject, reference: Reference, profile: str
) -> ProfileBuild | None:
    """None if the package does not build under `profile`."""
    buildable = replace(subject, profile=profile).keeping(subject.candidates)
    failure_note = reference.folder / f"fails-under-{profile}.json"
    if read_record(failure_note) is not None:
        return None
    try:
        spec = deriver.planner.spec(buildable, reference.spec.plan)
        under = deriver.references.get(buildable, spec, f"building under {profile}")
    except ReferenceFailed as failed:
        if failed.failure.error.kind in MACHINE_FAULTS:
            raise failed.failure.error from None
        write_record(failure_note, {})
        return None
    used = {package: set(files) for package, files in under.usage.files.items()}
    extra_files = {
        package: extra
        for package, files in reference.usage.files.items()
        if (
            extra := [
                f for f in files if f not in used.get(package, ()) and not _METADATA.search(f)
            ]
        )
    }
    skips = Counter(skip_notices(_lines(reference.log))) - Counter(skip_notices(_lines(under.log)))
    programs = {*reference.programs.get(WHOLE_BUILD, ())} - {*under.programs.get(WHOLE_BUILD, ())}
    return ProfileBuild(under, frozenset(used), extra_files, _own(programs), list(skips))


class SkippedTests:
    """The check that a trial which gives the same packages has also run the same tests."""

    def __init__(self, reference: Reference, nocheck: ProfileBuild | None) -> None:
        self._all_programs = reference.programs.get(WHOLE_BUILD, ())
        self._passed = passed_tests(_lines(reference.log))
        self._files = nocheck.extra_files if nocheck else {}
        self._programs = set(_own(reference.programs.get("nocheck", ())))
        self._programs.update(nocheck.extra_programs if nocheck else ())

    def __call__(self, attempt: Attempt, log: Path, removed: Collection[str]) -> list[str]:
        reasons = []
        if (passed := passed_tests(_lines(log))) < self._passed:
            reasons.append(f"{passed} pass, not {self._passed}")
        if programs := self._programs_not_run(attempt):
            names = (path.rpartition("/")[2] for path in programs[:_SHOWN])
            reasons.append(f"not run: {', '.join(names)}")
        if files := [path for package in removed for path in self._files.get(package, ())]:
            reasons.append(f"they no longer use {', '.join(files[:_SHOWN])}")
        return [f"tests are skipped in silence: {reason}" for reason in reasons]

    def _programs_not_run(self, attempt: Attempt) -> list[str]:
        if not attempt.activity:
            return []
        ran = set(_own(attempt.activity.programs.get(WHOLE_BUILD, ())))
        # A temporary name is new in each build, but the program's own or its length stays.
        renamed = {posixpath.basename(path) for path in ran.difference(self._all_programs)}
        missing = self._programs - ran
        lengths = {len(path) for path in ran.difference(self._all_programs)}
        return sorted(
            path
            for path in missing
            if posixpath.basename(path) not in renamed and len(path) not in lengths
        )


def _own(programs: Iterable[str]) -> list[str]:
    return sorted(path for path in programs if path.startswith(_OWN))


def _lines(log: Path) -> Iterator[str]:
    with log.open(errors="replace") as lines:
        yield from lines
