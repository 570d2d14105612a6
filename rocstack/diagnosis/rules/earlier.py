"""What went wrong before the error: tools that complained and were passed over."""

import posixpath
import re
from collections.abc import Sequence

from rocstack.diagnosis.clues import Clue, passing_clues
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.messages import COMMAND_NOT_FOUND, readable
from rocstack.diagnosis.rules.errors import BASH_ONLY
from rocstack.diagnosis.rules.interfaces import UNDECLARED
from rocstack.diagnosis.rules.linking import UNDEFINED
from rocstack.diagnosis.rules.sources import ABSENT_FILE

_NO_TARGET = (
    r"No rule to make target '([\w+-]+)'|ninja: error: unknown target '([^']+)'"
    r"|dependency target \"(\S+)\" of target|non-existent target \"(\S+)\""
    r"|(?:for|to) target \"(\S+)\" which is not built|given target \"(\S+)\" which does not exist"
    r"|Can not find target to add properties to: (\S+)"
)
NO_REPOSITORY = re.compile(r"fatal: (?:[Nn]ot a git repository|No names found)")
ASKS_GIT = "the build asks git for its version, but a source is unpacked without its repository"
_COMPLAINS = re.compile(
    rf"[\w.]*(?:Error|Exception): |Can't locate |{BASH_ONLY}|{NO_REPOSITORY.pattern}"
)


def complaints_in(lines: Sequence[str]) -> list[str]:
    """The words of tools that failed while the build went on, the latest first."""
    return [line for line in lines[::-1] if _COMPLAINS.match(line) or COMMAND_NOT_FOUND.match(line)]


def earlier_clues(output: Sequence[str], earlier: Sequence[str], status: int) -> list[Clue]:
    """What a build did without, if its error is that something was never made. A build can tell."""
    step = FailedStep("", status, readable(output), readable(earlier), (), Facts())
    if step.inner:
        return [clue for clue in step.inner.clues if clue.kind != "words"]
    is_unmade = any(map(step.says, (_NO_TARGET, ABSENT_FILE, UNDECLARED, UNDEFINED)))
    if not is_unmade and not any(clue.kind == "header" for clue in step.clues):
        return []
    clues = passing_clues(complaints_in(step.before)[::-1])
    is_optional_part = step.says(_NO_TARGET) or step.says("INSTALL cannot find")
    return list(dict.fromkeys(clues + (passing_clues(step.before) if is_optional_part else [])))


def made_too_late(step: FailedStep) -> Diagnosis | None:
    """The build has a rule for the header that it cannot find."""
    source = step.facts.source
    clue = next((clue for clue in step.clues[:1] if clue.kind == "header"), None)
    if not clue or step.cause.tool != "compiler" or source.ending_in(clue.name):
        return None
    name = re.escape(posixpath.basename(clue.name))
    maker = (
        rf"(?:OUTPUT|BYPRODUCTS|tablegen|configure_file|WRITE)\b[^)]*?(?<![\w.-]){name}(?![\w-])"
    )
    line = next(source.in_build_files(rf"{maker}|^(?:\S*/)?{name} *:"), None)
    if not line or complaints_in(step.before):
        return None
    message = f"{line} generates {clue.name}, but not before this file, or not where it looks"
    remedy = "patch the target to depend on that rule, and to search its folder"
    return Diagnosis("compile", message, [remedy])


def needs_repository(step: FailedStep) -> Diagnosis | None:
    """git's own complaint ended the step, or did so by way of a script."""
    told = [line for line in (*step.before[-30:], *step.cause.lines) if NO_REPOSITORY.match(line)]
    if not told or not step.says(rf"{NO_REPOSITORY.pattern}|Command '.*\bgit\b"):
        return None
    return Diagnosis("missing-source", ASKS_GIT, (), [told[-1], *step.cause.lines])
