"""Why a step failed. docs/reference/failures.md lists the kinds."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from rocstack.diagnosis.evidence import evidence_of, shortened
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.messages import readable, spoken
from rocstack.diagnosis.rules import (
    dependencies,
    earlier,
    errors,
    interfaces,
    linking,
    places,
    settings,
    sources,
    versions,
)
from rocstack.util.errors import BuildError, disk_full

# These say nothing about the build's dependencies, so they are never a witness.
MACHINE_FAULTS = ("timeout", "out-of-memory", "disk-full")

Rule = Callable[[FailedStep], Diagnosis | None]
# The first rule that applies has its say. These go by the error alone.
_BY_THE_ERROR: Sequence[Rule] = (
    sources.empty_folder,
    errors.known_error,
    errors.hip_given_to_gcc,
    errors.compiler_crash,
    sources.download,
)
# These rule out that a package is missing, so they apply only where the facts can be looked up.
_BY_THE_FACTS: Sequence[Rule] = (
    sources.unusable_file,
    versions.unsuitable_version,
    versions.python_version,
    earlier.needs_repository,
    dependencies.unanswered_probe,
    earlier.made_too_late,
    sources.wrong_top_folder,
    places.faulty_cmake_package,
    places.absent_path,
    interfaces.unknown_cmake_command,
    interfaces.header_mismatch,
    linking.undefined_symbol,
    settings.unset_option,
    sources.absent_file,
)
NO_REMEDY = "rocstack knows no remedy for this error"

_KILLED = 137
# Only a toolchain that has run out of memory prints these.
_STARVED = re.compile(
    r"\S+: (?:fatal |internal compiler )?error: (?:Killed\b|unable to execute command: Killed"
    r"|\S+ terminated with signal 9)|\S*make\S*: \*\*\* .*(?:\] Killed|Error 137)$"
    r"|FAILED: \[code=137\]|virtual memory exhausted|\S+: out of memory allocating"
    r"|LLVM ERROR: out of memory"
)
# Tests and probes print these too, so they count only in the error that ended the step.
_NO_MEMORY = re.compile(
    r"(?:[:\]] [Cc]annot allocate memory|memory exhausted|^MemoryError|^Killed"
    r"|Subprocess killed|what\(\): +std::bad_alloc)$"
)
_NO_SPACE = re.compile(r"[:\]] '?(?:No space left on device|Disk quota exceeded)")
_PATCH_TROUBLE = re.compile(r"FAILED|can't find file|No file to|Reversed|\*\*\*\*|already exists")


def diagnose(
    step: str,
    status: int,
    stopped: str | None,
    lines: Sequence[str],
    empty_submodules: Sequence[str] = (),
    large_processes: int = 0,
    jobs: int = 1,
) -> BuildError:
    """What the log alone shows. `stopped` is the limit, if any, for which rocstack ended the step.

    `large_processes` shared the memory when that ran out, while `jobs` were allowed.
    """
    failed = FailedStep(step, status, readable(lines), (), empty_submodules, Facts())
    last = [line for line in failed.lines[-50:] if line][-4:]
    if stopped == "timeout":
        hint = "raise --timeout; if the step hangs, the end of the log shows where"
        return _failure("timeout", f"{step} did not end in time", hint, last)
    if stopped and large_processes > jobs:
        return _too_many_jobs(step, large_processes, jobs, last)
    if stopped:
        return _out_of_memory(step, last)
    if fault := _machine_fault(failed):
        return fault
    if step.startswith("patch "):
        return _patch_failure(step, failed.lines)
    return error_of(failed, _diagnosis(failed, _BY_THE_ERROR))


def look_up(step: FailedStep) -> Diagnosis:
    """The diagnosis of a failure that is no fault of the machine, checked against its facts."""
    return _diagnosis(step, (*_BY_THE_ERROR, *_BY_THE_FACTS))


def error_of(step: FailedStep, diagnosis: Diagnosis) -> BuildError:
    # What the message names must not be cut out of a long line.
    names = [clue.name for clue in step.clues if clue.kind != "words"]
    names += re.findall(r"\S*[_/.:]\S*\w", diagnosis.message)
    return BuildError(
        shortened(diagnosis.message),
        kind=diagnosis.kind,
        hint="; or ".join(diagnosis.remedies) or NO_REMEDY,
        evidence=evidence_of(diagnosis.evidence or step.cause.lines, names),
    )


def _diagnosis(step: FailedStep, rules: Sequence[Rule]) -> Diagnosis:
    if found := next(filter(None, (rule(step) for rule in rules)), None):
        return found
    is_named = any(clue.kind != "words" for clue in step.clues)
    if step.facts.settings and step.inner and not is_named:
        inner = _diagnosis(step.inner, rules)
        evidence = [*(inner.evidence or step.inner.cause.lines)[:5], *step.cause.lines]
        if inner.kind != "compile" or not step.clues:
            return replace(inner, evidence=evidence)
    return dependencies.missing_dependency(step) or _unknown(step)


def _unknown(step: FailedStep) -> Diagnosis:
    """No guess at a remedy, but whatever may help the reader to find one."""
    message = f"{step.name} failed with status {step.status}"
    evidence = [*step.cause.lines[:5], *(error.lines[0] for error in step.errors[1:3])]
    if step.place and (owner := step.facts.installed.owner(step.place[0])) and not owner.in_base:
        message += f", in a file of {owner.with_version}"
    if (
        step.cause.tool == "cmake"
        and (line := step.source_line)
        and line.guards[:1] not in ((), ("else",))
    ):
        evidence.append(f"{line} is reached by way of: if({line.guards[0]})")
    return Diagnosis("test" if step.name == "test" else "compile", message, (), evidence)


def _failure(kind: str, message: str, hint: str, evidence: Iterable[str]) -> BuildError:
    return BuildError(message, kind=kind, hint=hint, evidence=evidence_of(evidence))


def _too_many_jobs(step: str, running: int, jobs: int, evidence: Iterable[str]) -> BuildError:
    message = (
        f"{step} ran out of memory: {running} large jobs ran at once, though the limit was {jobs}"
    )
    hint = (
        "a nested build or a script chooses its own number of jobs: "
        "pass it $JOBS, which a CMake option can name as ${JOBS}"
    )
    return _failure("out-of-memory", message, hint, evidence)


def _out_of_memory(step: str, evidence: Iterable[str]) -> BuildError:
    hint = "give the build more memory (see --memory), or fewer GPU targets"
    return _failure("out-of-memory", f"{step} ran out of memory", hint, evidence)


def _machine_fault(failed: FailedStep) -> BuildError | None:
    step, status, lines, cause = failed.name, failed.status, failed.lines, failed.cause
    said = cause.text.splitlines()
    if cause.tool != "other":
        # An assembler's or a linker's last words come before its driver's.
        said += spoken(lines[max(cause.at - 1, 0) : cause.at])
    elif step == "test":
        said = []
    if full := [line for line in said if _NO_SPACE.search(line) and "/dev/full" not in line]:
        return disk_full(evidence_of(full[:2]))
    starved = [line for line in lines if _STARVED.match(line)]
    starved += [line for line in said if _NO_MEMORY.search(line)]
    if starved or status == _KILLED:
        return _out_of_memory(step, starved[:3] or [f"killed by signal 9 (status {_KILLED})"])
    return None


def _patch_failure(step: str, lines: Sequence[str]) -> BuildError:
    evidence = []
    file = ""
    for line in lines:
        if line.startswith(("patching file ", "|+++ ")):
            file = line.removeprefix("patching file ").removeprefix("|+++ ").split("\t")[0] + ": "
        elif _PATCH_TROUBLE.search(line) and not line.startswith("|"):
            evidence.append(file + line)
    if any("Reversed" in line for line in evidence):
        message, hint = "is in the source already", "take it out of 'patches' for this version"
    else:
        message, hint = "does not apply", "refresh it against this version of the source"
    return _failure("patch", f"{step} {message}", hint, evidence or lines[-4:])
