"""Why a step failed, read from the end of its log. docs/failures.md lists the kinds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocstack.diagnosis.clues import Clue, stated_clues
from rocstack.diagnosis.hip import gave_hip_to_gcc
from rocstack.diagnosis.messages import FINAL, Excerpt, errors_in, readable, spoken
from rocstack.util.errors import BuildError, disk_full

# These say nothing about the build's dependencies, so they are never a witness.
MACHINE_FAULTS = ("timeout", "out-of-memory", "disk-full")

_MOST_EVIDENCE = 8
_LONGEST_EVIDENCE = 400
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
NO_NETWORK = re.compile(
    r"(?:not|n't|unable to) resolve (?:host|proxy)|Temporary failure (?:in name|resolving)"
    r"|Network is unreachable|Name or service not known|Failed to establish a new connection"
    r"|No matching distribution found|Failed to connect to|Could(?: not|n't) connect to server"
    r"|urlopen error|error: downloading '|Failed to clone repository|unable to access '\w+://"
    r"|subproject downloading is disabled|could not find git for clone of",
    re.IGNORECASE,
)
_WANTED = (
    re.compile(r"No matching distribution found for (\S+)"),
    re.compile(r"could not find git for clone of (\S+?)(?:-populate)?$"),
    re.compile(r"\b((?:https?|ftp|git|ssh)://[^\s'\"<>]*[\w/])"),
    re.compile(r"resolve host(?: address)?:? \W?([\w-]+\.[\w.-]*\w)"),
)
_FETCHED = re.compile(
    r"://(?:github|gitlab)\.com/[\w.-]+/([\w+-]+)|([\w+-]+?)-(?:populate|download)\b(?!-)"
)
_PATCH_TROUBLE = re.compile(r"FAILED|can't find file|No file to|Reversed|\*\*\*\*|already exists")
_NO_SUBPROJECT = re.compile(
    r"source directory (\S+) does not contain a CMakeLists"
    r"|given source \"([^\"]+)\" which is not an existing directory"
    r"|Subproject (\S+) is buildable: NO|Nonexistent build file '(\S+)/meson\.build'"
)
_ASKS_FOR_SUBMODULE = re.compile(r"git submodule (?:update|init)")


@dataclass(frozen=True)
class _Symptom:
    """A known error message, with its kind and its remedy."""

    kind: str
    pattern: str
    message: str
    hint: str


_NEWER_CMAKE = "no package is missing: patch the source, or use an older container"
_SYMPTOMS = (
    _Symptom(
        "cmake-version",
        r"Compatibility with CMake < \S+ has been removed",
        "this CMake no longer supports the version that the source asks for",
        "no package is missing: set the CMake option CMAKE_POLICY_VERSION_MINIMUM to 3.5, "
        "or patch cmake_minimum_required",
    ),
    _Symptom(
        "cmake-version",
        r"Policy \"?CMP\d+\"? may not be set to OLD",
        "this CMake has dropped an old behaviour that the source asks for",
        _NEWER_CMAKE,
    ),
    _Symptom(
        "cmake-version",
        r"CMake \S+ or higher is required|Policy \"CMP\d+\" is not known to this version",
        "the source needs a newer CMake than the container has",
        "use a newer container, or add a repository with a newer cmake to this one",
    ),
    _Symptom(
        "gpu-target",
        r"(?i)unsupported (?:\w+ )?gpu architecture|invalid (?:or unsupported )?(?:offload )?target"
        r"(?: ID|:) '?(?:gfx|amdgcn)|(?:unknown target CPU|invalid processor) 'gfx"
        r"|'gfx\w+' is not a recognized processor|unsupported (?:\w+ ){0,2}gfx\d"
        r"|cannot find ROCm device library for gfx",
        "the compiler or the source does not support a GPU target",
        "choose other targets with --gpu, or take this one out of the source's own list",
    ),
    _Symptom(
        "gpu-target",
        r"(?i)cannot determine \w+ architecture|(?:failed|unable) to (?:auto-?)?detect "
        r".*(?:gpu|hip|cuda)|no (?:AMD )?GPU (?:was )?(?:detected|found)|Unable to open /dev/kfd",
        "the build tries to detect a GPU, and sees none",
        "name the targets with --gpu, and the variable that takes them as 'gpu: option'",
    ),
    _Symptom(
        "compiler-version",
        r"is defined in header .<[a-z_.]+>.; (?:did you forget|this is probably fixable)"
        r"|note: include .<[a-z]+\.h>. or provide a declaration"
        r"|error: .*\[-W(?:incompatible-pointer-types|int-conversion|implicit-int|template-body)\]"
        r"|is a keyword with .-std=c23|error: ISO C\+\+\d\d does not allow",
        "the compiler rejects code that older ones accepted",
        "no package is missing: patch the source, relax the compiler through CFLAGS or CXXFLAGS "
        "in 'env', or use an older container",
    ),
)
_SOURCE_HINT = "a tarball holds no submodules: add it under 'extra-sources', or use a git source"


def diagnose(
    step: str,
    status: int,
    stopped: str | None,
    lines: Sequence[str],
    empty_submodules: Sequence[str] = (),
) -> BuildError:
    """`stopped` is the limit, if any, for which rocstack itself ended the step."""
    lines = readable(lines)
    last = [line for line in lines[-50:] if line][-4:]
    if stopped == "timeout":
        hint = "raise --timeout; if the step hangs, the end of the log shows where"
        return _failure("timeout", f"{step} did not end in time", hint, last)
    if stopped:
        return _out_of_memory(step, last)
    errors = errors_in(lines, status)
    if fault := _machine_fault(step, status, lines, errors[0]):
        return fault
    if step.startswith("patch "):
        return _patch_failure(step, lines)
    clues = stated_clues(errors, lines)
    return (
        _missing_source(errors[0], empty_submodules)
        or _known_symptom(errors[0])
        or _wrong_hip_compiler(errors[0], lines)
        or _network(step, lines, errors[0], clues)
        or _missing_dependency(step, lines, errors, empty_submodules)
        or _failure(
            "test" if step == "test" else "compile",
            f"{step} failed with status {status}",
            "mend the source or the recipe; a patch goes under 'patches' in the manifest",
            [*errors[0].lines, *(error.lines[0] for error in errors[1:3])],
        )
    )


def _failure(kind: str, message: str, hint: str, evidence: Iterable[str]) -> BuildError:
    lines = [line[:_LONGEST_EVIDENCE] for line in dict.fromkeys(evidence) if line.strip()]
    return BuildError(message, kind=kind, hint=hint, evidence=lines[:_MOST_EVIDENCE])


def _out_of_memory(step: str, evidence: Iterable[str]) -> BuildError:
    hint = "give the build more memory (see --memory), or fewer GPU targets"
    return _failure("out-of-memory", f"{step} ran out of memory", hint, evidence)


def _machine_fault(
    step: str, status: int, lines: Sequence[str], cause: Excerpt
) -> BuildError | None:
    said = cause.text.splitlines()
    if cause.tool != "other":
        # An assembler's or a linker's last words come before its driver's.
        said += spoken(lines[max(cause.at - 1, 0) : cause.at])
    elif step == "test":
        said = []
    if full := [line for line in said if _NO_SPACE.search(line) and "/dev/full" not in line]:
        return disk_full(line[:_LONGEST_EVIDENCE] for line in full[:2])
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


def _missing_source(cause: Excerpt, empty_submodules: Sequence[str]) -> BuildError | None:
    named = [
        folder
        for folder in empty_submodules
        if re.search(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])", cause.text)
    ]
    if not named and (match := _NO_SUBPROJECT.search(cause.text)):
        named = [match[match.lastindex or 0]]
    if not named and not (cause.tool in FINAL and _ASKS_FOR_SUBMODULE.search(cause.text)):
        return None
    what = f"the source's folder {named[0]}" if named else "a submodule of the source"
    message = f"{what} is empty or absent"
    return _failure("missing-source", message, _SOURCE_HINT, cause.lines)


def _known_symptom(cause: Excerpt) -> BuildError | None:
    for symptom in _SYMPTOMS:
        if re.search(symptom.pattern, cause.text):
            return _failure(symptom.kind, symptom.message, symptom.hint, cause.lines)
    return None


def _wrong_hip_compiler(cause: Excerpt, lines: Sequence[str]) -> BuildError | None:
    if not gave_hip_to_gcc(cause, lines):
        return None
    return _failure(
        "hip-compiler",
        "the source is HIP, which g++ cannot compile for AMD GPUs",
        "make hipcc the C++ compiler: set the CMake option CMAKE_CXX_COMPILER, "
        "or else the variable CXX, to hipcc",
        cause.lines,
    )


def _network(
    step: str, lines: Sequence[str], cause: Excerpt, clues: Sequence[Clue]
) -> BuildError | None:
    """A download that fails in silence, before an unrelated error, is not the cause."""
    around = spoken([*cause.lines, *lines[max(cause.at - 30, 0) : cause.at + 60]])
    refused = [line.strip() for line in around if NO_NETWORK.search(line)]
    if not refused or cause.tool in ("compiler", "linker", "shell"):
        return None
    if any(clue.kind != "words" for clue in clues) and not NO_NETWORK.search(cause.text):
        return None
    for pattern in _WANTED:
        for line in (*refused, *around):
            if match := pattern.search(line):
                wanted = re.sub(r"://[^/@]*@", "://", match[1])
                return _offline(step, wanted, [line.strip(), *refused[:3]])
    return _offline(step, "something", refused[:3])


def downloads_in(output: Sequence[str], status: int) -> list[Clue]:
    """The projects that a failed step was fetching, of which there may be packaged copies."""
    lines = readable(output)
    at = errors_in(lines, status)[0].at
    text = "\n".join(lines[max(at - 30, 0) : at + 60])
    names = (match[match.lastindex or 0] for match in _FETCHED.finditer(text))
    return [Clue("download", name) for name in dict.fromkeys(names)]


def _offline(step: str, wanted: str, evidence: Sequence[str]) -> BuildError:
    return _failure(
        "network",
        f"{step} tried to download {wanted}, and builds have no network",
        "declare it under 'extra-sources' or 'wheels', or have the build use a packaged copy",
        evidence,
    )


def _missing_dependency(
    step: str, lines: Sequence[str], errors: Sequence[Excerpt], empty_submodules: Sequence[str]
) -> BuildError | None:
    telling = [error for error in errors[:20] if stated_clues([error], lines)]
    clues = stated_clues(telling, lines)
    named = [str(clue) for clue in clues if clue.kind != "words"]
    if not named and (not clues or step == "test"):
        return None
    hint = "'rocstack derive' finds what is missing, and --write stores it in the manifest"
    if empty_submodules:
        hint += f"; or it belongs in the empty submodule {', '.join(empty_submodules[:3])}"
    return _failure(
        "missing-dependency",
        f"{step} cannot find {', '.join(named[:4]) or clues[0]}",
        hint,
        [*telling[0].lines[:3], *(error.lines[0] for error in telling[1:4])],
    )
