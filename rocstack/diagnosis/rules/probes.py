"""Failures that come of a CMake probe which found nothing, as the source's conditions show."""

import posixpath
import re
from collections.abc import Iterator

from rocstack.diagnosis.clues import Clue, passing_clues
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of
from rocstack.diagnosis.guesses import words_of
from rocstack.diagnosis.remedies import set_option
from rocstack.diagnosis.rules.dependencies import lacking
from rocstack.diagnosis.rules.earlier import (
    MOST_MENTIONS,
    NO_REPOSITORY,
    asks_git,
    unmade_thing,
    whole_word,
)
from rocstack.diagnosis.rules.gpu import gpu_detection
from rocstack.diagnosis.rules.sources import ABSENT_FILE
from rocstack.diagnosis.source_search import SourceLine

_EMPTY_VARIABLE = (
    r"sub-command \w+.* (?:needs|requires)|called with (?:incorrect|invalid) number of arguments"
    r"|list (?:index: \d+ out of range|GET given empty list)|math cannot parse|if given arguments"
    r"|VERSION .*format invalid|VERSION keyword not followed|No VERSION specified"
)
_GPU_PROBES = ("rocm_agent_enumerator", "rocminfo", "amdgpu-arch", "offload-arch")


def part_switched_off(step: FailedStep) -> Diagnosis | None:
    """What makes the missing thing stands under a condition, which a failed probe made false."""
    source, unmade = step.facts.source, unmade_thing(step)
    if not unmade or source.ending_in(unmade[0]):
        return None
    name, called = unmade
    maker = r"(?i:add_custom_target|add_library|add_executable|OUTPUT|configure_file)\b[^)]*?"
    makers = list(source.in_build_files(maker + whole_word(name)))[:MOST_MENTIONS]
    for line in makers:
        for condition, where in _conditions(step, line):
            for variable in re.findall(r"(?<!NOT )\b[A-Za-z]\w+", condition):
                start = f"{where} makes {called} only"
                if found := _not_found(step, variable, start) or _is_off(step, variable, start):
                    return found
    return None


def _conditions(step: FailedStep, line: SourceLine) -> Iterator[tuple[str, SourceLine]]:
    yield from ((guard, line) for guard in line.guards)
    if folder := posixpath.basename(posixpath.dirname(line.file)):
        for entry in step.facts.source.in_build_files(
            rf"add_subdirectory *\( *{re.escape(folder)}\b"
        ):
            yield from ((guard, entry) for guard in entry.guards)


def _not_found(step: FailedStep, variable: str, start: str) -> Diagnosis | None:
    """The probe that left a CMake variable false. `start` begins the message."""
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
    return None


def _is_off(step: FailedStep, variable: str, start: str) -> Diagnosis | None:
    facts = step.facts
    given = facts.value_of(variable)
    default = next(facts.source.in_build_files(rf"(?i:option) *\( *{variable}\b[^)]*OFF"), None)
    if (given or "").upper() in ("OFF", "0", "FALSE", "NO") or (default and given is None):
        message = f"{start} if the option {variable} is on, and it is off"
        return Diagnosis("compile", message, [set_option(variable, "ON"), "do without that part"])
    return None


def failed_check(step: FailedStep) -> Diagnosis | None:
    """The source stops with a message of its own, which need not name what it looked for."""
    line = step.source_line
    if (
        not line
        or any(clue.kind != "words" for clue in step.clues)
        or not step.says(r"\(message\)")
    ):
        return None
    for variable in re.findall(r"NOT (\w+)", " ".join(line.guards[:1])):
        if diagnosis := _not_found(step, variable, f"{line} lets the build go on only"):
            return diagnosis
    return None


def silent_tool(step: FailedStep) -> Diagnosis | None:
    """CMake says nothing where the program that should write a file is not installed."""
    source, line, found = step.facts.source, step.source_line, step.says(ABSENT_FILE)
    if step.cause.tool != "cmake" or not line or not found or source.named_by(group_of(found)):
        return None
    above = "\n".join(source.text(line.file).split("\n")[: line.number])
    for variable in re.findall(r"execute_process\s*\(\s*COMMAND\s+\"?\$\{(\w+)\}", above)[::-1]:
        start = f"{posixpath.basename(group_of(found))} seems to be generated only"
        if "GIT" not in variable.upper() and (diagnosis := _not_found(step, variable, start)):
            return diagnosis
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
    told = [line for line in step.before if NO_REPOSITORY.match(line)][-1:]
    if re.fullmatch(r"git|\$\{GIT\w*\}", program) or (told and not program):
        return asks_git(step, [*told, *step.cause.lines])
    if any(probe in program for probe in _GPU_PROBES):
        return gpu_detection(step)
    is_absent = not any(path.endswith(f"/bin/{program}") for path in step.facts.installed.paths)
    if re.fullmatch(r"[\w.+-]+", program) and step.facts.installed.paths and is_absent:
        message = f"{file} uses the output of {program}, which is not installed"
        return lacking(step, message, [Clue("program", program)], step.cause.lines)
    return None
