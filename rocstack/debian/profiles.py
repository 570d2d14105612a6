"""Build profiles: what tests and documentation use, learnt from a build without them."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocstack.build.builder import Builder, Keyed
from rocstack.build.runner import Attempt, Instrument, Runner
from rocstack.debian.source_package import RULES_COPY, WHOLE_BUILD, DebianSource
from rocstack.debian.test_logs import passed_tests, skip_notices
from rocstack.derive.reference import Reference, generated_headers, read_trace
from rocstack.derive.trials import Trials
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.distro.inventory import Inventory, Usage
from rocstack.store.outputs import list_tree
from rocstack.store.records import read_record, write_record
from rocstack.tracing.tools import Retracer, tools_folder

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
    builder: Builder, subject: DebianSource, reference: Reference, profile: str
) -> ProfileBuild | None:
    """None if the package does not build under `profile`."""
    component = replace(subject, profile=profile).component_with(subject.candidates)
    keyed = builder.keyed(component, reference.keyed.plan)
    folder = reference.folder / "profiles" / profile
    with builder.workspace.cache.lock(f"profiles-{reference.keyed.key}-{profile}"):
        record = read_record(folder / "record.json")
        if record is None:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            (folder / "objects").symlink_to(os.path.relpath(reference.objects, folder))
            record = _trace(builder, keyed, reference, folder)
            write_record(folder / "record.json", record)
    if record["failed"]:
        return None
    used = {package: set(files) for package, files in record["used"].items()}
    extra_files = {
        package: extra
        for package, files in reference.usage.files.items()
        if (
            extra := [
                f for f in files if f not in used.get(package, ()) and not _METADATA.search(f)
            ]
        )
    }
    skips = Counter(skip_notices(_lines(reference.built.build.log)))
    return ProfileBuild(
        # The usage stays the reference's: cached compiles hide from a trace what they probed.
        replace(
            reference,
            keyed=keyed,
            folder=folder,
            listing=record["files"],
            generated_headers=record["headers"],
        ),
        frozenset(used),
        extra_files,
        _own(set(reference.programs[WHOLE_BUILD]) - set(record["programs"])),
        list(skips - Counter(skip_notices(_lines(folder / "build.log")))),
    )


class TestedTrials(Trials):
    """A trial that gives the same packages but runs fewer tests has a witness too."""

    def __init__(
        self, builder: Builder, reference: Reference, nocheck: ProfileBuild | None
    ) -> None:
        super().__init__(builder, reference)
        self._passed = passed_tests(_lines(reference.built.build.log))
        self._files = nocheck.extra_files if nocheck else {}
        self._programs = set(_own(reference.programs["nocheck"]))
        self._programs.update(nocheck.extra_programs if nocheck else ())
        self._tracers: dict[Path, Retracer] = {}

    def instrument(self, scratch: Path, bypass: Collection[str] | None) -> Instrument | None:
        if not self._programs:
            return super().instrument(scratch, bypass)
        tools = tools_folder(self._cache, self._builder.roots)
        objects = scratch / "no-objects" if bypass is None else self.reference.objects
        self._tracers[scratch] = Retracer(tools, objects, scratch, bypass or ())
        return self._tracers[scratch]

    def objections(self, attempt: Attempt, removed: Collection[str]) -> list[str]:
        reasons = []
        if (passed := passed_tests(_lines(attempt.log))) < self._passed:
            reasons.append(f"{passed} pass, not {self._passed}")
        if programs := self._programs_not_run(attempt):
            names = (path.rpartition("/")[2] for path in programs[:_SHOWN])
            reasons.append(f"not run: {', '.join(names)}")
        if files := [path for package in removed for path in self._files.get(package, ())]:
            reasons.append(f"they no longer use {', '.join(files[:_SHOWN])}")
        return [f"tests are skipped in silence: {reason}" for reason in reasons]

    def _programs_not_run(self, attempt: Attempt) -> list[str]:
        if not self._programs:
            return []
        tracer = self._tracers.pop(attempt.work.parent)
        ran = set(_own(read_trace(tracer, DebianSource.phases).programs(WHOLE_BUILD)))
        # A temporary folder has a new name in each build, but one of the same length.
        renamed = {len(path) for path in ran.difference(self.reference.programs[WHOLE_BUILD])}
        return sorted(path for path in self._programs - ran if len(path) not in renamed)


def _trace(builder: Builder, keyed: Keyed, reference: Reference, folder: Path) -> dict[str, Any]:
    workspace, root = builder.workspace, builder.roots.root(keyed.plan)
    with workspace.cache.scratch() as scratch:
        tools = tools_folder(workspace.cache, builder.roots)
        tracer = Retracer(tools, reference.objects, scratch)
        attempt = Runner(workspace, builder.stack, keyed.component).run(
            root, scratch / "work", folder / "build.log", instrument=tracer, label=folder.name
        )
        if attempt.failure and attempt.failure.kind in MACHINE_FAULTS:
            raise builder.failed(keyed.component, attempt)
        if attempt.failure:
            return {"failed": True}
        trace = read_trace(tracer, DebianSource.phases)
        usage = Usage.of(trace.paths(), trace.labels, Inventory.of(workspace.sandbox, root))
        record = {
            "failed": False,
            "files": list_tree(attempt.tree),
            "headers": generated_headers(attempt.work),
            "used": usage.files,
            "programs": _own(trace.programs(WHOLE_BUILD)),
        }
        attempt.tree.rename(folder / "tree")
    return record


def _own(programs: Iterable[str]) -> list[str]:
    return sorted(path for path in programs if path.startswith(_OWN))


def _lines(log: Path) -> Iterator[str]:
    with log.open(errors="replace") as lines:
        yield from lines
