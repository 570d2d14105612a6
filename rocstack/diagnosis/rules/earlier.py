"""Causes that lie before the error: a tool that complained and was passed over.

Most such complaints are harmless, so one counts only where the source ties it to the error.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocstack.diagnosis.clues import Clue, passing_clues
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of
from rocstack.diagnosis.messages import COMMAND_NOT_FOUND, readable
from rocstack.diagnosis.remedies import Remedies, Remedy
from rocstack.diagnosis.rules.dependencies import lacking, supplier_of
from rocstack.diagnosis.rules.gpu import UNDECLARED
from rocstack.diagnosis.rules.linking import UNDEFINED
from rocstack.diagnosis.rules.scripts import BASH_ONLY
from rocstack.diagnosis.rules.sources import ABSENT_FILE

_NO_TARGET = (
    r"No rule to make target '([\w+-]+)'|ninja: error: unknown target '([^']+)'"
    r"|dependency target \"(\S+)\" of target|non-existent target \"(\S+)\""
    r"|(?:for|to) target \"(\S+)\" which is not built|given target \"(\S+)\" which does not exist"
    r"|Can not find target to add properties to: (\S+)"
)
NO_REPOSITORY = re.compile(r"fatal: (?:[Nn]ot a git repository|No names found)")
MOST_MENTIONS = 50


@dataclass(frozen=True)
class Complaint:
    """A tool that failed while the build went on. `tool` is its name, or that of its script."""

    line: str
    tool: str
    clue: Clue | None


def complaints_in(lines: Sequence[str]) -> list[Complaint]:
    """The latest first."""
    found, script = [], None
    for line in lines:
        clue = next(iter(passing_clues([line])), None) if ": " in line else None
        if frame := re.match(r'  File "(/build/[^"]+|[^/<"][^"]*)"', line):
            script = script or posixpath.basename(frame[1])
        elif script and re.match(r"[\w.]*(?:Error|Exception)\b", line):
            found.append(Complaint(line, script, clue))
            script = None
        elif shell := re.match(BASH_ONLY, line):
            found.append(Complaint(line, posixpath.basename(shell[1]), None))
        elif command := COMMAND_NOT_FOUND.match(line):
            found.append(Complaint(line, posixpath.basename(group_of(command)), clue))
        elif perl := re.match(r"Can't locate .* at (\S+) line", line):
            found.append(Complaint(line, posixpath.basename(perl[1]), clue))
        elif NO_REPOSITORY.match(line):
            found.append(Complaint(line, "git", None))
    return found[::-1]


def earlier_clues(output: Sequence[str], earlier: Sequence[str], status: int) -> list[Clue]:
    """What a build did without, if its error is that something was never made. A build can tell."""
    step = FailedStep("", status, readable(output), readable(earlier), (), Facts())
    if step.inner:
        return [clue for clue in step.inner.clues if clue.kind != "words"]
    if not unmade_thing(step):
        return []
    clues = [each.clue for each in complaints_in(step.before) if each.clue]
    is_optional_part = step.says(_NO_TARGET) or step.says("INSTALL cannot find")
    return list(dict.fromkeys(clues + (passing_clues(step.before) if is_optional_part else [])))


def unmade_thing(step: FailedStep) -> tuple[str, str] | None:
    """The target, file or symbol that the error misses: its name, and what to call it."""
    if found := step.says(_NO_TARGET):
        return group_of(found), f"the target {group_of(found)}"
    headers = [clue.name for clue in step.clues if clue.kind == "header"]
    if headers or (found := step.says(ABSENT_FILE)):
        name = posixpath.basename(posixpath.normpath(group_of(found) if found else headers[0]))
        return name, f"the file {name}"
    if found := step.says(UNDECLARED) or step.says(UNDEFINED):
        return group_of(found), group_of(found)
    return None


def whole_word(name: str) -> str:
    return rf"(?<![\w.-]){re.escape(name)}(?![\w-])"


def tool_passed_over(step: FailedStep) -> Diagnosis | None:
    """A generator failed, and what it should have written is absent or empty."""
    source = step.facts.source
    complaints = complaints_in(step.before) if source.files else []
    products = list(_generated(step)) if complaints else []
    for complaint in complaints[:5]:
        for product in products:
            if not _makes(step, complaint.tool, product):
                continue
            message = f"{complaint.tool} failed earlier, so {product} was not generated properly"
            evidence = [complaint.line, *step.cause.lines[:3]]
            if complaint.tool == "git":
                return asks_git(step, evidence)
            if complaint.clue:
                message = f"{product} was not generated properly, for lack of {complaint.clue}"
                return lacking(step, message, [complaint.clue], evidence)
            is_bash = re.match(BASH_ONLY, complaint.line)
            remedy = "run it with bash" if is_bash else "mend that error, which is shown first"
            return Diagnosis("script", message, [remedy], evidence)
    return None


def _generated(step: FailedStep) -> Iterator[str]:
    """The names in the error that the source does not hold, so that the build has to make them."""
    source, unmade = step.facts.source, unmade_thing(step)
    if unmade and "." in unmade[0] and not source.ending_in(unmade[0]):
        yield unmade[0]
    elif not step.place or step.cause.tool != "compiler":
        if unmade and len(unmade[0]) > 5:
            yield unmade[0]
    elif file := source.named_by(step.place[0]):
        included = re.findall(r'#\s*include\s*"([^"]+)"', source.text(file)) if unmade else []
        names = map(posixpath.basename, included)
        yield from (name for name in names if not source.ending_in(name))
    elif not step.facts.installed.has(step.place[0]):
        yield posixpath.basename(step.place[0])


def _makes(step: FailedStep, tool: str, product: str) -> bool:
    """Whether the tool is run near a mention of the product, or by a script that is."""
    facts, source = step.facts, step.facts.source
    if any(re.search(whole_word(tool), s.value) and product in s.value for s in facts.settings):
        return True
    callers = {tool} | {
        posixpath.basename(line.file)
        for line in source.in_build_files(whole_word(tool))
        if line.file.endswith((".sh", ".py", ".pl"))
    }
    for count, line in enumerate(source.in_build_files(whole_word(product))):
        near = "\n".join(
            source.text(line.file).split("\n")[max(line.number - 9, 0) : line.number + 8]
        )
        if posixpath.basename(line.file) in callers or any(
            re.search(whole_word(c), near) for c in callers
        ):
            return True
        if count > MOST_MENTIONS:
            break
    return False


def made_too_late(step: FailedStep) -> Diagnosis | None:
    """The build has a rule for the header that it cannot find, so no package is missing."""
    facts = step.facts
    clue = next((clue for clue in step.clues[:1] if clue.kind == "header"), None)
    if not clue or step.cause.tool != "compiler" or facts.source.ending_in(clue.name):
        return None
    name = posixpath.basename(clue.name)
    maker = rf"(?:OUTPUT|BYPRODUCTS|tablegen|configure_file|WRITE)\b[^)]*?{whole_word(name)}"
    line = next(facts.source.in_build_files(rf"{maker}|^(?:\S*/)?{re.escape(name)} *:"), None)
    if not line or ((supplier := supplier_of(facts, clue)) and not supplier.version):
        return None
    message = f"{line} generates {name}, but too late for this file, or where it does not look"
    remedies = ["patch the target to depend on that rule, and to search its folder"]
    if facts.uses_cmake and any(text.endswith("] Error 1") for text in step.lines[-200:]):
        remedies.append("try 'cmake: generator: Ninja', which orders generated files better")
    return Diagnosis("compile", message, remedies)


def needs_repository(step: FailedStep) -> Diagnosis | None:
    """git's own complaint ended the step, or did so by way of a script."""
    told = [line for line in (*step.before[-30:], *step.cause.lines) if NO_REPOSITORY.match(line)]
    if told and (NO_REPOSITORY.search(step.cause.text) or step.says(r"Command '.*\bgit\b")):
        return asks_git(step, [told[-1], *step.cause.lines])
    return None


def asks_git(step: FailedStep, evidence: Sequence[str]) -> Diagnosis:
    message = "the build asks git for its version, but a source is unpacked without its repository"
    describe = Remedy("write 'git-describe: TAG' in the manifest", "git-describe=")
    remedies: Remedies = [describe, "patch in the version"]
    return Diagnosis("missing-source", message, remedies, evidence)
