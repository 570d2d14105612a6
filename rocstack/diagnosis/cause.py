"""Why a trial failed, and how closely its log ties that to what was taken away."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rocstack.diagnosis.clues import passing_clues, stated_clues
from rocstack.diagnosis.evidence import evidence_of
from rocstack.diagnosis.fatal import ended_step
from rocstack.diagnosis.messages import (
    COMPLAINT,
    FINAL,
    RELAYED,
    Excerpt,
    errors_in,
    readable,
    signature_of,
    spoken,
)
from rocstack.diagnosis.removed import Removed
from rocstack.diagnosis.rules.sources import NO_NETWORK

_MOST_ERRORS = 40
_MOST_COMPLAINTS = 2000
_ABSENT = re.compile(r"\b(?:no|NO)$|No module|n't exist")
_LOST_SYMBOLS = re.compile(r"dpkg-gensymbols: error: some (?:symbols|libraries).* disappeared")
_NO_FILE = re.compile(r"No such file|[Cc]annot (?:find|stat)|No rule to make|does not exist")


@dataclass(frozen=True)
class Cause:
    """The evidence of a failure, whose first line names the cause.

    `tie` is "stated" if the error that ended the step names something that was taken away, and
    "mentioned" if only some complaint does, which the step may have survived. Two runs that fail
    in the same way have the same `signature`.
    """

    lines: tuple[str, ...]
    tie: Literal["stated", "mentioned", "none"]
    signature: str


def cause_of(
    lines: Sequence[str],
    status: int,
    removed: Mapping[str, Sequence[str]],
    command: str | None = None,
    unmade: Collection[str] = (),
) -> Cause:
    """`removed` maps each package that was taken away to its files that the reference used.

    The step's `command` shows that a compiler's or an interpreter's error was fatal where no
    build tool says so. `unmade` has the names of files that only those packages made.
    """
    lines, gone = readable(lines), Removed(removed, unmade)
    errors = errors_in(lines, status)[:_MOST_ERRORS]
    naming = [(error, line) for error in errors if (line := _naming_line(error, lines, gone))]
    for error, line in naming:
        if ended_step(error, lines, status, command):
            return Cause(_evidence([line, *error.lines], gone), "stated", _signature(status, line))
    # Chance takes no symbol out of a library, and the loss of another library does.
    if (lost := _lost_symbols(lines)) and gone.has_library():
        return Cause(_evidence(lost, gone), "stated", _signature(status, lost[0]))
    last_words = [*errors[0].lines, *(error.lines[0] for error in errors[1:3])]
    last_words = last_words or [f"it ended with status {status}, and printed nothing"]
    signature = _signature(status, last_words[0])
    if mention := naming[0][1] if naming else _mention(lines, gone):
        return Cause(_evidence([mention, *last_words], gone), "mentioned", signature)
    return Cause(_evidence(last_words, gone), "none", signature)


def _naming_line(error: Excerpt, lines: Sequence[str], gone: Removed) -> str | None:
    """The line by which this error says that it lacks something that was taken away."""
    if not error.lines:
        return None
    said = spoken(error.lines)
    clues = stated_clues([error], lines)
    if error.tool == "cmake":  # It may quote a compiler, or a file that it was to include.
        clues += passing_clues(said)
    if any(map(gone.answers, clues)):
        return next((line for line in said[:2] if gone.named_in(line)), said[0])
    if gone.has_file_in(said[0]) and COMPLAINT.search(said[0]):
        return said[0]
    if gone.has_work_in(said[0]) and _NO_FILE.search(said[0]):
        return said[0]
    if error.tool == "cmake" and re.search("not find requested file|include could not", said[0]):
        return said[0] if gone.named_in(said[0]) else None
    if error.tool in FINAL:
        around = [line.strip() for line in lines[max(error.at - 30, 0) : error.at + 60]]
        if any(map(NO_NETWORK.search, [*said, *around])) and all(c.kind == "words" for c in clues):
            # A project that finds no installed copy fetches one.
            return next(filter(gone.is_fetched_in, [*said, *around]), None)
    return None


def _lost_symbols(lines: Sequence[str]) -> list[str]:
    """dpkg-gensymbols' error and the first of the symbols, if that ended the step."""
    said = [line for line in lines if _LOST_SYMBOLS.match(line)]
    is_fatal = any(line.startswith("dh_makeshlibs: error") for line in lines[-5:])
    symbols = [line.lstrip("+") for line in lines if line.startswith("+#MISSING: ")]
    return [said[0], *symbols[:3]] if said and is_fatal else []


def _mention(lines: Sequence[str], gone: Removed) -> str | None:
    """The last complaint that names a removed thing."""
    complaints = [line for line in spoken(lines) if COMPLAINT.search(line) or _ABSENT.search(line)]
    for line in complaints[: -_MOST_COMPLAINTS - 1 : -1]:
        # A compiler's command line has such words in its flags.
        if RELAYED.match(line) or re.search(r" -(?:W|D|I|o )", line):
            continue
        if gone.named_in(line) or any(map(gone.answers, passing_clues([line.strip()]))):
            return line
    return None


def _evidence(lines: Iterable[str], gone: Removed) -> tuple[str, ...]:
    first, *rest = dict.fromkeys(line for line in lines if line.strip())
    return tuple(evidence_of([first.strip(), *rest], [gone.named_in(first) or ""]))


def _signature(status: int, line: str) -> str:
    return f"status {status}: {signature_of(line)}"
