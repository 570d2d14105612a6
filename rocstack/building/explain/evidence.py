"""The lines that a failed build shows: more of them, the less sure their cause is."""

import re
from collections.abc import Sequence

from rocstack.diagnosis.evidence import shortened
from rocstack.diagnosis.failed_step import FailedStep
from rocstack.diagnosis.messages import RELAYED
from rocstack.diagnosis.rules.earlier import complaints_in

_LAST_LINES = 25
_MOST_OTHER_ERRORS = 3
# Python's heading would read as if rocstack itself had crashed.
_EMPTY_WORDS = re.compile(
    r"\W*$|.*Traceback \(most recent|compilation terminated|make\S*: \w+ing dir"
)


def all_evidence(
    step: FailedStep, cause: Sequence[str], printed: Sequence[str] | None
) -> list[str]:
    """`cause`, then what may have led to it. `printed` is what the failed command says alone."""
    shown = list(cause)

    def add(heading: str, lines: Sequence[str]) -> None:
        text = " ".join(" ".join(shown).split())
        told = (line for line in dict.fromkeys(lines) if not _EMPTY_WORDS.match(line))
        new = [line for line in told if " ".join(line.split()).rstrip(":") not in text]
        shown.extend(
            [f"({heading})", *map(shortened, new)] if new and shown else map(shortened, new)
        )

    add("other errors", [e.lines[0] for e in step.errors[1 : _MOST_OTHER_ERRORS + 1] if e.lines])
    add("earlier, and perhaps harmless", complaints_in(step.before)[:2])
    if printed is not None:
        first = next((n for n, line in enumerate(printed) if line in step.cause.lines), None)
        start = len(printed) - _LAST_LINES if first is None else first - _LAST_LINES // 3
        add("the failed command's output", printed[max(start, 0) :][:_LAST_LINES])
    if printed is None or step.cause.tool not in ("compiler", "linker"):
        # A parallel build goes on for a while, so the end of the log may be far from the error.
        before = [line for line in step.lines[: step.cause.at + 1] if not RELAYED.match(line)]
        last = [line for line in step.lines if not RELAYED.match(line)][-_LAST_LINES:]
        add("before the error", [line for line in before[-5:] if line not in last])
        add("the end of the log", last)
    return shown
