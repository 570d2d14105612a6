"""What a build that gives the same packages may yet have done without: tests and local files."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from rocstack.debian.audit.build import WHOLE_BUILD
from rocstack.debian.audit.source_watch import (
    named_devices,
    no_longer_made,
    note_compiled_instead,
    written_files,
)
from rocstack.debian.source_build import PARENT
from rocstack.derive.reference import Reference
from rocstack.diagnosis.harness_output import passed_tests, skip_notices
from rocstack.execution.executor import Attempt
from rocstack.tracing.trace import COMPILE_LABEL
from rocstack.util.files import log_lines

# What dh_auto_test runs to find out that there is nothing to test.
_IDLE = re.compile(r".*/(dh_auto_test|make|(ba|da)?sh|perl|echo|rm|mkdir|dpkg(-\w+)?|g?cc)")
_INCIDENTAL = re.compile(
    # Python reads these of an installed package, whether or not it is imported.
    r"\.(dist|egg)-info(/|$)|\.pth$|/_distutils_hack\b"
    # A compiler looks into these folders, which a replayed compile does not.
    r"|/include(-fixed)?(/[^.]*)?$"
)
_GPU_RUNTIME = re.compile(r"libhsa-runtime|libamdhip|libcuda|ocl-icd-libopencl")
_NETWORK = re.compile(
    r"load network entity|failed to load (external entity )?\"https?:|Could not resolve host"
    r"|Temporary failure in name resolution|Network is unreachable|UnknownHostException"
)
_PROGRAM = re.compile(r"/s?bin/[^/]+$")
# A program reads whatever lies in such a folder.
_DROP_IN = re.compile(r"\.d/[^/]+\.conf$")
_FOR_COMPILES = re.compile(r"\.(pc|cmake|h|hpp|a)$")
_MADE = re.compile(r"\.(o|lo|obj|d|rsp|res|s|tmp)$")
_TREE = re.compile(rf"^{PARENT}/[^/]+/")
_OWN = ("/build/", "/tmp/")
_SHOWN = 4


class Omissions:
    """The check that a trial has run the reference's tests, made its files from the same code,
    and kept offline.

    `nocheck` is the reference's root built without tests, where there is such a build. `full` is
    the full build, if the reference is of another kind.
    """

    def __init__(
        self, reference: Reference, nocheck: Reference | None = None, full: Reference | None = None
    ) -> None:
        self._reference, self.nocheck = reference, nocheck
        self._passed = passed_tests(log_lines(reference.log))
        self._is_offline = not _network_attempt(reference.log)
        self._written = written_files(reference.log)
        if full:
            self._written = _for_own_packages(self._written, reference, full)
        self._own = own_programs(reference.programs.get(WHOLE_BUILD, ()))
        self._tests = own_programs(reference.programs.get("nocheck", ()))
        self._files: dict[str, list[str]] = {}
        self._tools = set(reference.programs.get("nocheck", ()))
        self._skips: list[str] = []
        if nocheck:
            others = nocheck.programs.get(WHOLE_BUILD, ())
            self._tests |= set(unmatched(self._own, own_programs(others)))
            self._tools = {*reference.programs.get(WHOLE_BUILD, ())} - {*others} - self._own
            self._skips = [*(_skips(reference) - _skips(nocheck))]
            for package, files in reference.usage.files.items():
                extra = telling(sorted(set(files).difference(nocheck.usage.files.get(package, ()))))
                # Where a harness counts the tests, it shows whether such a search matters.
                named = [path for path in extra if not _DROP_IN.search(path)]
                is_idle = self._passed and only_looked_for(reference, [package], named)
                self._files[package] = [] if is_idle else extra

    def __call__(
        self, attempt: Attempt, log: Path, removed: Collection[str]
    ) -> tuple[list[str], bool]:
        if files := self.no_longer_made(log):
            return [f"it no longer generates {', '.join(files[:_SHOWN])}"], False
        if files := self._bundled_copies(attempt, removed):
            note_compiled_instead(log, files)
            return [f"a bundled copy is compiled: {', '.join(files[:_SHOWN])}"], True
        if attempt_line := self.new_network_attempt(log):
            return [f"the build tries the network: {attempt_line}"], False
        reasons = []
        if (passed := passed_tests(log_lines(log))) < self._passed:
            reasons.append(f"{passed} pass, not {self._passed}")
        if attempt.activity:
            ran = own_programs(attempt.activity.programs.get(WHOLE_BUILD, ()))
            if programs := [path for path in unmatched(self._own, ran) if path in self._tests]:
                reasons.append(f"not run: {', '.join(map(posixpath.basename, programs[:_SHOWN]))}")
        losses = [f"tests are skipped in silence: {reason}" for reason in reasons]
        if files := [path for package in removed for path in self._files.get(package, ())]:
            losses.append(f"the tests no longer use {', '.join(files[:_SHOWN])}")
        return losses, bool(files)

    def tests_touch(self, packages: Collection[str]) -> bool:
        """Whether the tests may have used any: as they ran, or to build their own programs."""
        reference = self._reference
        labels = reference.usage.labels_using(packages)
        if not reference.traced or "nocheck" in labels or (self._tests and COMPILE_LABEL in labels):
            return True
        without_tests = self.nocheck.usage.files if self.nocheck else {}
        return any(
            set(telling(reference.usage.files.get(name, ()))).difference(
                without_tests.get(name, ())
            )
            for name in packages
        )

    def _bundled_copies(self, attempt: Attempt, removed: Collection[str]) -> list[str]:
        """The source's own code, where it takes the place of a package that the reference used."""
        reference = self._reference
        if not attempt.activity or reference.usage.files.keys().isdisjoint(removed):
            return []
        builds = (attempt.activity.compiled, reference.compiled)
        new = unmatched(*({path for path in each if not _MADE.search(path)} for each in builds))
        return [_TREE.sub("", path) for path in new]

    def no_longer_made(self, log: Path) -> list[str]:
        """Where fewer tests pass, it is they that no longer copy their data."""
        has_all_tests = passed_tests(log_lines(log)) >= self._passed
        return no_longer_made(self._written, log) if has_all_tests else []

    def new_network_attempt(self, log: Path) -> str | None:
        """Tools fetch what they lack, such as a DTD, and go on without it; see Policy 4.9."""
        return _network_attempt(log) if self._is_offline else None

    def tests_that_may_be_skipped(self) -> str | None:
        """The sign that not all tests ran in the reference itself."""
        if devices := named_devices(self._reference.log):
            return f"some may need {' or '.join(devices)}, which no build here has"
        if any(map(_GPU_RUNTIME.match, self._reference.spec.plan.debs)):
            return "some may need a GPU, which no build here has"
        return f"the log speaks of skipping ({self._skips[0][:120]})" if self._skips else None

    def saw_tests(self) -> bool:
        """Only a harness's count or a program shows that; files are read for many reasons."""
        return bool(self._passed or self._tests or does_work(self._tools))


def does_work(programs: Iterable[str]) -> bool:
    return not all(map(_IDLE.fullmatch, programs))


def telling(files: Iterable[str]) -> list[str]:
    """Those used files which show that their package does something for the build."""
    return [path for path in files if not _INCIDENTAL.search(path)]


def only_looked_for(reference: Reference, packages: Collection[str], files: Iterable[str]) -> bool:
    """Whether these are programs that never ran, or headers and libraries that no compile used."""
    ran = set(map(posixpath.basename, reference.programs.get(WHOLE_BUILD, ())))
    is_compiled = COMPILE_LABEL in reference.usage.labels_using(packages)
    return all(
        posixpath.basename(path) not in ran
        if _PROGRAM.search(path)
        else not is_compiled and bool(_FOR_COMPILES.search(path))
        for path in telling(files)
    )


def own_programs(programs: Iterable[str]) -> set[str]:
    return {path for path in programs if path.startswith(_OWN)}


def unmatched(programs: set[str], others: set[str]) -> list[str]:
    """Those of `programs` that have no counterpart in another build's.

    A temporary folder or file has a new name in each build. So a path that only one build has
    is paired with one of the same file name, or else with one in the same folder.
    """
    left, spare = sorted(programs - others), sorted(others - programs)
    for part in (posixpath.basename, lambda path: re.sub(r"\d+", "", posixpath.dirname(path))):
        for path in list(left):
            if twin := next((other for other in spare if part(other) == part(path)), None):
                left.remove(path)
                spare.remove(twin)
    return left


def _for_own_packages(written: dict[str, str], build: Reference, full: Reference) -> dict[str, str]:
    """With every entry, a partial build may also do work for the packages that it leaves out."""

    def name_of(path: str) -> str:
        return posixpath.basename(path).removesuffix(".gz")

    own, every = set(map(name_of, build.listing)), set(map(name_of, full.listing))
    return {
        path: how
        for path, how in written.items()
        if name_of(path) in own or (how == "made anew" and name_of(path) not in every)
    }


def _network_attempt(log: Path) -> str | None:
    return next((line.strip()[:200] for line in log_lines(log) if _NETWORK.search(line)), None)


def _skips(build: Reference) -> Counter[str]:
    lines = (line for line in log_lines(build.log) if not line.startswith("rocstack: "))
    return Counter(skip_notices(lines))
