"""Why an entry stays although the same packages can be built without it, or why it goes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from rocstack.debian.audit.branches import Branches
from rocstack.debian.audit.omissions import Omissions, only_looked_for, telling
from rocstack.debian.audit.subject import DebianSubject
from rocstack.debian.control_file import ControlFile
from rocstack.debian.packaging_files import CONTROL, RULES, TESTS_CONTROL
from rocstack.debian.source_build import OPTION_PROFILES
from rocstack.derive.reference import Reference
from rocstack.derive.search import files_used, packages_of
from rocstack.distro.bases.base import Base
from rocstack.execution.workspace import Workspace
from rocstack.model.audit import EntryVerdict
from rocstack.sandbox.protocol import Job

# With the Essential packages, these are what Policy 4.2 lets a list leave out.
_BUILD_ESSENTIAL = {"build-essential", "dpkg-dev", "g++", "gcc", "libc-dev", "libc6-dev", "make"}
_ARCHITECTURE_GUARD = re.compile(
    r"architecture-(is-.*|properties)|unsupported-architecture"
    r"|(sse[\d.]+|neon|vfp\w*|altivec|armv\w+|x86-64-v\d)-support"
)
# What a language's policy asks for by name, and the packages whose use shows that it applies.
_LANGUAGE_ENTRIES = {
    r"(default|openjdk-\d+)-jdk(-headless)?": r"openjdk-\d+-j(re|dk).*",
    r"python3(-all)?": r"python3\.\d+-minimal",
    r"(lib)?python3(-all)?-dev": r"libpython3\.\d+-dev",
    r"golang-(any|go)": r"golang-[\d.]+-go",
    r"perl-xs-dev": r"libperl[\d.]+",
}
# autodep8 gives the tests that it generates the build dependencies, but for these two kinds.
_GENERATED_TESTS = r"autopkgtest-pkg-(?!python\b|dkms\b)[\w-]+"


@dataclass(frozen=True)
class Ruling:
    """The verdict on a candidate, with its reason, and whether it is to be listed."""

    verdict: EntryVerdict
    reason: str
    stays: bool = True


@dataclass
class Policy:
    """The rules for entries without a witness. `root` has the packages of the minimal root."""

    workspace: Workspace
    base: Base
    subject: DebianSubject
    reference: Reference
    omissions: Omissions
    branches: Branches
    root: Collection[str]

    def ruling(self, key: str) -> Ruling:
        subject, usage = self.subject, self.reference.usage
        candidate = subject.candidates[key]
        packages, used = packages_of(usage, candidate) or [key], files_used(usage, candidate)
        in_base = any(package in self.base.packages for package in packages)
        is_there = in_base or any(package in self.root for package in packages)
        if not subject.is_written(key):
            return Ruling("unused", "the build does without it", stays=False)
        if _ARCHITECTURE_GUARD.fullmatch(key):
            return Ruling("guard", "it keeps the package from being built on other architectures")
        choices = [choice for entry in candidate.relations for choice in entry.alternatives]
        if is_there and any(choice.constraint for choice in choices):
            return Ruling("guard", "it is installed anyway, but this entry guards its version")
        if in_base:
            is_plain = len(choices) == 1 and not choices[0].qualifier
            return self._in_base(key, is_plain)
        if is_there and telling(used) and only_looked_for(self.reference, packages, used):
            looked = f"the build only looks for {_best(used)}, but another entry pulls it in"
            return Ruling("undecided", f"{looked}, so no build can show whether that matters")
        if is_there and used:
            return Ruling("used", f"another entry pulls it in, but the build uses {_best(used)}")
        if package := self._language_package(key):
            return Ruling("used", f"the build uses {package}, which it stands for")
        return self._doubt(key, is_there) or self._untried(key) or self._unused(key, is_there)

    def _in_base(self, key: str, is_plain: bool) -> Ruling:
        if is_plain and (key in _BUILD_ESSENTIAL or key in self._essential):
            reason = "every build has it, so Policy 4.2 does not ask for it to be listed"
            return Ruling("in-base", reason, stays=False)
        return Ruling("in-base", "the base has it today, but Policy does not promise that")

    def _language_package(self, key: str) -> str | None:
        signs = [sign for name, sign in _LANGUAGE_ENTRIES.items() if re.fullmatch(name, key)]
        used = sorted(self.reference.usage.files)
        return next((name for sign in signs for name in used if re.fullmatch(sign, name)), None)

    def _doubt(self, key: str, is_there: bool) -> Ruling | None:
        subject = self.subject
        skipped = self.omissions.tests_that_may_be_skipped()
        nocheck = subject.nocheck_build
        is_for_tests = not any(subject.applying(line, nocheck) for line in subject.lines_of(key))
        if is_for_tests and (skipped or not self.omissions.saw_tests()):
            doubt = skipped or "none were seen to run"
            return Ruling("for-tests", f"it is declared for tests, and {doubt}")
        in_rules = rf"(?m)^[^#\n]*(?<![\w.+-]){re.escape(key)}(?![\w.+-])"
        if skipped and re.search(in_rules, subject.files[RULES]):
            return Ruling("for-tests", f"debian/rules names it, perhaps for tests, and {skipped}")
        if is_there and not self.reference.traced:
            reason = "another entry pulls it in, and the build refuses the tracer"
            return Ruling("undecided", reason)
        options = subject.choices.env.get("DEB_BUILD_OPTIONS", "").split()
        if narrowed := [*subject.choices.profiles, *(o for o in options if o in OPTION_PROFILES)]:
            reason = f"a build under {' and '.join(narrowed)} does without it; no other was tried"
            return Ruling("undecided", reason)
        return None

    def _untried(self, key: str) -> Ruling | None:
        """Builds that did not run here may need it."""
        subject = self.subject
        if choice := subject.other_builds_of(key):
            reason = f"this build does without it, but {choice} is for builds that were not tried"
            return Ruling("for-other-builds", reason)
        packages = packages_of(self.reference.usage, subject.candidates[key])
        if mention := self.branches.mention_of(packages, {*self.root, *self.base.packages}):
            reason = f"the source names {mention.word} in a branch that did not run here"
            return Ruling("for-other-builds", reason)
        if tests := tests_with_build_depends(subject.files):
            return Ruling("for-tests", f"the build does without it, but {tests} may use it")
        return None

    def _unused(self, key: str, is_there: bool) -> Ruling:
        if is_there:
            reason = "another entry pulls it in, and the build uses none of its files"
            return Ruling("unused", reason, stays=False)
        usage = self.reference.usage
        packages = packages_of(usage, self.subject.candidates[key])
        own = telling(path for package in packages for path in usage.files.get(package, ()))
        if own or not self.reference.traced:
            seen = f"the build looks at {_best(own)}, but" if own else "the build"
            return Ruling("unused", f"{seen} gives the same packages without it", stays=False)
        reason = "the build uses none of its files, and gives the same packages without it"
        return Ruling("unused", reason, stays=False)

    @cached_property
    def _essential(self) -> set[str]:
        query = ["dpkg-query", "--show", "--showformat", "${Package} ${Essential}\n"]
        with self.workspace.sandbox.open(self.base.root) as session:
            lines = session.run(Job(query)).stdout.splitlines()
        return {line.split()[0] for line in lines if line.endswith(" yes")}


def tests_with_build_depends(files: Mapping[str, str]) -> str | None:
    if re.search(r"(?m)^(?!#).*@builddeps@", files.get(TESTS_CONTROL, "")):
        return f"a test with @builddeps@ in {TESTS_CONTROL}"
    suites = re.findall(_GENERATED_TESTS, ControlFile(files[CONTROL]).value("Testsuite"))
    return f"{suites[0]}, which has @builddeps@," if suites else None


def _best(files: list[str]) -> str:
    """The file that says most to a reader: a program, or else no folder."""
    files = telling(files) or files
    return min(files, key=lambda path: ("/bin/" not in path, "." not in path.rpartition("/")[2]))
