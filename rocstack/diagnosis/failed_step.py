"""A failed step as the rules see it, and what a rule makes of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rocstack.diagnosis.clues import Clue, stated_clues
from rocstack.diagnosis.facts import Facts, Supplier
from rocstack.diagnosis.messages import COMPLAINT, Excerpt, errors_in, spoken
from rocstack.diagnosis.source_search import SourceLine

_CONTEXT_LINES = 40
_CMAKE_SPOKE = re.compile(r"-- |CMake |Call Stack|This warning is for")
_CURLY_QUOTES = str.maketrans("\u2018\u2019`", "'''")


@dataclass(frozen=True)
class Diagnosis:
    """Why a step failed. Without `evidence` of its own, that is the error which ended the step.

    Its `remedies` are not tried, so each must follow from a fact that the rule has looked up.
    """

    kind: str
    message: str
    remedies: Sequence[str] = ()
    evidence: Sequence[str] = ()
    # What is installed at a version that does not serve.
    misfit: Supplier | None = None


@dataclass(frozen=True)
class FailedStep:
    """A step's `readable` output, that of the steps before it, and the facts about its build."""

    name: str
    status: int
    lines: Sequence[str]
    earlier: Sequence[str]
    empty_submodules: Sequence[str]
    facts: Facts

    @cached_property
    def errors(self) -> list[Excerpt]:
        return errors_in(self.lines, self.status)

    @property
    def cause(self) -> Excerpt:
        return self.errors[0]

    @cached_property
    def clues(self) -> list[Clue]:
        return stated_clues(self.errors[:20], self.lines)

    @property
    def before(self) -> list[str]:
        """All that the build printed before its error."""
        return [*self.earlier, *self.lines[: self.cause.at]]

    def says(self, pattern: str) -> re.Match[str] | None:
        """A match in the error itself, with every quotation mark made straight."""
        return re.search(pattern, self.cause.text.translate(_CURLY_QUOTES), re.MULTILINE)

    def goes_on(self, pattern: str) -> re.Match[str] | None:
        """A match in the error or in the lines that follow it."""
        following = spoken(self.lines[self.cause.at : self.cause.at + _CONTEXT_LINES])
        text = "\n".join([self.cause.text, *following])
        return re.search(pattern, text.translate(_CURLY_QUOTES), re.MULTILINE)

    @property
    def place(self) -> tuple[str, int] | None:
        """The file and the line at which a compiler or CMake reports the error."""
        found = self.says(r"^CMake Error at (\S+):(\d+)") or self.says(r"\A(\S+?):(\d+):")
        if not found and self.cause.tool == "cmake":
            # Some commands give the reason first, and the place in an error of its own.
            texts = "\n".join(error.text for error in self.errors[1:2])
            found = re.search(r"(?m)^CMake Error at (\S+):(\d+)", texts)
        return (found[1], int(found[2])) if found else None

    @cached_property
    def source_line(self) -> SourceLine | None:
        """What stands at `place`, if that is in the source."""
        file = self.facts.source.named_by(self.place[0]) if self.place else None
        return self.facts.source.line(file, self.place[1]) if file and self.place else None

    @cached_property
    def inner(self) -> "FailedStep | None":
        """The failure of a program that CMake ran just before it gave up in its own words."""
        if not self.says(r"^CMake Error at .* \((?:message|execute_process)\)"):
            return None
        lines = self.lines[: self.cause.at]
        start = max((n + 1 for n, line in enumerate(lines) if _CMAKE_SPOKE.match(line)), default=0)
        inner = replace(self, lines=[line for line in lines[start:] if line])
        first = "".join(inner.cause.lines[:1])
        return inner if COMPLAINT.search(first) and not first.startswith((" ", "fatal: ")) else None


def group_of(match: re.Match[str]) -> str:
    """What the one alternative that matched has captured."""
    return match[match.lastindex or 0]


def line_of(match: re.Match[str]) -> str:
    start = match.string.rfind("\n", 0, match.start()) + 1
    return match.string[start:].partition("\n")[0].strip()
