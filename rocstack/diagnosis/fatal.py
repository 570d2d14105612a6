"""Whether an error ended its step, or may have been survived before something else did."""

import re
from collections.abc import Sequence

from rocstack.diagnosis.messages import COMMAND_NOT_FOUND, FINAL, GAVE_UP, RELAYED, Excerpt

_NOT_FOUND = 127
_MAKE_FAILED = 2
# What a compiler or CMake adds to an error.
_TRIMMINGS = re.compile(
    r"\s|In file included from |\S+: (?:note|warning): |\S+: In |Call Stack |See [`'\"]"
    r"|CMake (?:Deprecation )?Warning|This warning is for project developers"
)
_PACKAGING_GAVE_UP = re.compile(r"(?:dh|dh_\w+|dpkg-[\w-]+): (?:error|warning): ")
_CMAKE_GAVE_UP = ("-- Configuring incomplete", "CMake Generate step failed")
_MAKE_TARGET = re.compile(r"\*\*\* \[(?:\S+:\d+: )?(.+)\] Error (\d+)$")
_NINJA_PROGRESS = re.compile(r"\[\d+/\d+\] |ninja: |FAILED: ")
_COMPOUND = re.compile(r"[;|\n`]|\$\(|(?<![&>])&(?![&>])")
_PROGRAMS = {
    "compiler": r"cc|gcc|[cg]\+\+|clang|clang\+\+|hipcc|nvcc|gfortran",
    "linker": r"cc|gcc|[cg]\+\+|clang|clang\+\+|hipcc|nvcc|gfortran|ld|ld\.\w+",
    "python": r"python[\d.]*",
    "perl": r"perl",
}
_EMPHASIS = re.compile(r"!$|\b(?:error|fatal|required|please install)\b", re.IGNORECASE)
_CARRIES_ON = re.compile(r"warn|skip|disabl|without|instead|fall(?:ing)? ?back|optional", re.I)


def ended_step(error: Excerpt, lines: Sequence[str], status: int, command: str | None) -> bool:
    """True only where the log leaves no room for `probe || true` and a silent failure after it."""
    if not error.lines:
        return False
    after = [line for line in lines[error.at + 1 :] if line]
    own = [line for line in after if not _TRIMMINGS.match(line) and line not in error.lines]
    if error.tool in FINAL:
        # CMake goes on after some errors, but then cannot succeed.
        ends = [n for n, line in enumerate(own) if line.startswith(_CMAKE_GAVE_UP)]
        return all(map(_passes_on, own[ends[-1] if ends else 0 :]))
    if error.tool == "other" and not _is_outcry(error.lines[0]):
        return False
    if any(line.startswith("FAILED: ") for line in lines[: error.at]):
        return _in_failed_edge(error, lines)
    gave_up = next((n for n, line in enumerate(own) if GAVE_UP.match(line)), len(own))
    if error.tool == "make":
        return status == _MAKE_FAILED or all(map(_passes_on, own))
    if not all(map(_passes_on, own[:gave_up])):
        return False
    if any(map(_PACKAGING_GAVE_UP.match, [error.lines[0], *own[:gave_up]])):
        return error.tool != "shell" or any(line.endswith(" 127") for line in own[:gave_up])
    if gave_up == len(own):
        return status == _NOT_FOUND if error.tool == "shell" else _runs_only(command, error.tool)
    rule = _MAKE_TARGET.search(own[gave_up])
    if not rule or not (status == _MAKE_FAILED or _passes_on(own[-1])):
        return False
    if error.tool == "shell":
        return int(rule[2]) == _NOT_FOUND
    # A rule that makes a file runs one tool; one such as "all" may be a script with probes.
    echoed = lines[error.at - 1] if error.at else ""
    makes_file = bool(re.search(r"[./]", rule[1])) and "||" not in echoed
    return makes_file or _runs_only(echoed, error.tool)


def _passes_on(line: str) -> bool:
    return bool(RELAYED.match(line) or _PACKAGING_GAVE_UP.match(line) or GAVE_UP.match(line))


def _is_outcry(line: str) -> bool:
    """A script's own words count only if they are not those of one that carries on."""
    if _PACKAGING_GAVE_UP.match(line):
        return ": error: " in line
    plain = not COMMAND_NOT_FOUND.match(line) and not _CARRIES_ON.search(line)
    return plain and bool(_EMPHASIS.search(line))


def _in_failed_edge(error: Excerpt, lines: Sequence[str]) -> bool:
    """Ninja prints a failed command's output in one piece, whatever runs beside it."""
    marks = [n for n, line in enumerate(lines) if _NINJA_PROGRESS.match(line)]
    start = max((n for n in marks if n < error.at), default=None)
    end = min((n for n in marks if n > error.at), default=len(lines))
    if start is None or not lines[start].startswith("FAILED: "):
        return False
    stopped = next((n for n in marks[::-1] if lines[n].startswith("ninja: build stopped")), None)
    if stopped is None or not all(map(_passes_on, lines[stopped:])):
        return False
    if error.tool == "shell" and "[code=127]" not in lines[start]:
        # Older versions do not tell the status, so the edge itself must name the program.
        match = COMMAND_NOT_FOUND.match(error.lines[0])
        missing = match[match.lastgroup or 0] if match else ""
        if _COMPOUND.search(lines[start + 1]) or missing not in lines[start + 1].split():
            return False
    if "||" in lines[start + 1]:
        return False
    # In a script that the edge runs, a compiler or an interpreter may be a probe.
    program = _PROGRAMS.get(error.tool)
    if program and not re.search(rf"(?:^|[ /-])(?:{program})(?:-\d+)? ", lines[start + 1]):
        return False
    rest = lines[error.at + 1 : end]
    return all(_passes_on(line) or _TRIMMINGS.match(line) or line in error.lines for line in rest)


def _runs_only(command: str | None, tool: str) -> bool:
    """Whether this is one call of the tool, so that its failure is the command's."""
    if not command or tool not in _PROGRAMS or _COMPOUND.search(command.strip()):
        return False
    call = rf"\s*(?:\w+=\S* +)*(?:\S*[/-])?(?:{_PROGRAMS[tool]})(?:-\d+)? "
    return bool(re.match(call, command))
