"""Causes that lie before the error: a probe that failed, or a tool that was passed over.

Most such complaints are harmless, so one counts only where the source ties it to the error.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocstack.diagnosis.clues import Clue, passing_clues
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of
from rocstack.diagnosis.guesses import words_of
from rocstack.diagnosis.messages import COMMAND_NOT_FOUND, readable
from rocstack.diagnosis.remedies import Remedies, Remedy, set_option
from rocstack.diagnosis.rules.dependencies import lacking
from rocstack.diagnosis.rules.gpu import UNDECLARED, gpu_detection
from rocstack.diagnosis.rules.linking import UNDEFINED
from rocstack.diagnosis.rules.scripts import BASH_ONLY
from rocstack.diagnosis.rules.sources import ABSENT_FILE
from rocstack.diagnosis.source_search import SourceLine

_NO_TARGET = (
    r"No rule to make target '([\w+-]+)'|ninja: error: unknown target '([^']+)'"
    r"|dependency target \"(\S+)\" of target|non-existent target \"(\S+)\""
    r"|(?:for|to) target \"(\S+)\" which is not built|given target \"(\S+)\" which does not exist"
    r"|Can not find target to add properties to: (\S+)"
)
_EMPTY_VARIABLE = (
    r"sub-command \w+.* (?:needs|requires)|called with (?:incorrect|invalid) number of arguments"
    r"|list (?:index: \d+ out of range|GET given empty list)|math cannot parse|if given arguments"
    r"|VERSION .*format invalid|VERSION keyword not followed|No VERSION specified"
)
_NO_REPOSITORY = re.compile(r"fatal: (?:[Nn]ot a git repository|No names found)")
_GPU_PROBES = ("rocm_agent_enumerator", "rocminfo", "amdgpu-arch", "offload-arch")
_MOST_MENTIONS = 50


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
        elif _NO_REPOSITORY.match(line):
            found.append(Complaint(line, "git", None))
    return found[::-1]


def earlier_clues(output: Sequence[str], earlier: Sequence[str], status: int) -> list[Clue]:
    """What a build did without, if its error is that something was never made. A build can tell."""
    step = FailedStep("", status, readable(output), readable(earlier), (), Facts())
    if not _unmade(step):
        return []
    clues = [each.clue for each in complaints_in(step.before) if each.clue]
    is_optional_part = step.says(_NO_TARGET) or step.says("INSTALL cannot find")
    return list(dict.fromkeys(clues + (passing_clues(step.before) if is_optional_part else [])))


def _unmade(step: FailedStep) -> tuple[str, str] | None:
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


def _word(name: str) -> str:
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
                return _asks_git(step, evidence)
            if complaint.clue:
                message = f"{product} was not generated properly, for lack of {complaint.clue}"
                return lacking(step, message, [complaint.clue], evidence)
            is_bash = re.match(BASH_ONLY, complaint.line)
            remedy = "run it with bash" if is_bash else "mend that error, which is shown first"
            return Diagnosis("script", message, [remedy], evidence)
    return None


def _generated(step: FailedStep) -> Iterator[str]:
    """The names in the error that the source does not hold, so that the build has to make them."""
    source, unmade = step.facts.source, _unmade(step)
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
    if any(re.search(_word(tool), s.value) and product in s.value for s in facts.settings):
        return True
    callers = {tool} | {
        posixpath.basename(line.file)
        for line in source.in_build_files(_word(tool))
        if line.file.endswith((".sh", ".py", ".pl"))
    }
    for count, line in enumerate(source.in_build_files(_word(product))):
        near = "\n".join(
            source.text(line.file).split("\n")[max(line.number - 9, 0) : line.number + 8]
        )
        if posixpath.basename(line.file) in callers or any(
            re.search(_word(c), near) for c in callers
        ):
            return True
        if count > _MOST_MENTIONS:
            break
    return False


def part_switched_off(step: FailedStep) -> Diagnosis | None:
    """What makes the missing thing stands under a condition, which a failed probe made false."""
    source, unmade = step.facts.source, _unmade(step)
    if not unmade or source.ending_in(unmade[0]):
        return None
    name, called = unmade
    maker = r"(?i:add_custom_target|add_library|add_executable|OUTPUT|configure_file)\b[^)]*?"
    makers = list(source.in_build_files(maker + _word(name)))[:_MOST_MENTIONS]
    for line in makers:
        for condition, where in _conditions(step, line):
            for variable in re.findall(r"(?<!NOT )\b[A-Za-z]\w+", condition):
                if diagnosis := _false_because(step, variable, f"{where} makes {called} only"):
                    return diagnosis
    return None


def _conditions(step: FailedStep, line: SourceLine) -> Iterator[tuple[str, SourceLine]]:
    yield from ((guard, line) for guard in line.guards)
    if folder := posixpath.basename(posixpath.dirname(line.file)):
        for entry in step.facts.source.in_build_files(
            rf"add_subdirectory *\( *{re.escape(folder)}\b"
        ):
            yield from ((guard, entry) for guard in entry.guards)


def _false_because(step: FailedStep, variable: str, start: str) -> Diagnosis | None:
    facts = step.facts
    subject = words_of(Clue("name", variable.removesuffix("_FOUND")))
    for line in reversed(step.before):
        for clue in passing_clues([line]):
            if set(words_of(clue)) & set(subject):
                message = f"{start} if {clue} is found, and an earlier probe did not find it"
                return lacking(step, message, [clue], [line, *step.cause.lines[:3]])
    # These probes print nothing.
    quiet = rf"find_program\s*\(\s*{variable}\s+(?:NAMES\s+)?\"?([\w.+-]+)"
    quiet += rf"|(?i:find_package\s*\(\s*({variable.removesuffix('_FOUND')})\s[^)]*QUIET)"
    for probe in facts.source.in_build_files(quiet):
        found = re.search(quiet, facts.source.text(probe.file))
        assert found
        clue = Clue("program" if found[1] else "name", group_of(found))
        names = "|".join(map(re.escape, words_of(clue)))
        there = re.compile(
            rf"(?i)/(?:bin/(?:{names})|(?:{names})-?config\.cmake|lib(?:{names})\.so)$"
        )
        if facts.installed.paths and not any(map(there.search, facts.installed.paths)):
            message = f"{start} if {probe} finds {clue}, which is not installed"
            return lacking(step, message, [clue], step.cause.lines)
    given = facts.value_of(variable)
    default = next(facts.source.in_build_files(rf"(?i:option) *\( *{variable}\b[^)]*OFF"), None)
    if (given or "").upper() in ("OFF", "0", "FALSE", "NO") or (default and given is None):
        message = f"{start} if the option {variable} is on, and it is off"
        return Diagnosis("compile", message, [set_option(variable, "ON"), "do without that part"])
    return None


def empty_result(step: FailedStep) -> Diagnosis | None:
    """CMake goes on where a program that it runs fails, and then trips over the empty output."""
    source = step.facts.source
    if step.cause.tool != "cmake" or not step.says(_EMPTY_VARIABLE):
        return None
    file = source.named_by(step.place[0]) if step.place else None
    above = source.text(file).split("\n")[: step.place[1] + 2] if file and step.place else []
    text = "\n".join(above[-60:])
    calls = re.findall(
        r"(?s)execute_process\s*\(\s*COMMAND\s+(\S+).*?OUTPUT_VARIABLE\s+(\w+)", text
    )
    used = [program for program, output in calls if re.search(rf"\$\{{{output}\}}", text)]
    program = posixpath.basename(used[-1].strip('"')) if used else ""
    told = [line for line in step.before if _NO_REPOSITORY.match(line)][-1:]
    if re.fullmatch(r"git|\$\{GIT\w*\}", program) or (told and not program):
        return _asks_git(step, [*told, *step.cause.lines])
    if any(probe in program for probe in _GPU_PROBES):
        return gpu_detection(step)
    is_absent = not any(path.endswith(f"/bin/{program}") for path in step.facts.installed.paths)
    if re.fullmatch(r"[\w.+-]+", program) and step.facts.installed.paths and is_absent:
        message = f"{file} uses the output of {program}, which is not installed"
        return lacking(step, message, [Clue("program", program)], step.cause.lines)
    return None


def needs_repository(step: FailedStep) -> Diagnosis | None:
    """git's own complaint ended the step, or did so by way of a script."""
    told = [line for line in (*step.before[-30:], *step.cause.lines) if _NO_REPOSITORY.match(line)]
    if told and (_NO_REPOSITORY.search(step.cause.text) or step.says(r"Command '.*\bgit\b")):
        return _asks_git(step, [told[-1], *step.cause.lines])
    return None


def _asks_git(step: FailedStep, evidence: Sequence[str]) -> Diagnosis:
    message = "the build asks git for its version, but a source is unpacked without its repository"
    describe = Remedy("write 'git-describe: TAG' in the manifest", "git-describe=")
    remedies: Remedies = [describe, "patch in the version"]
    return Diagnosis("missing-source", message, remedies, evidence)
