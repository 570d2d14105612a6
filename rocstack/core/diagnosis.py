"""Why a step failed, read from the end of its log."""

import re
from collections.abc import Sequence

from rocstack.core.errors import BuildError

# These say nothing about the build's dependencies, so they are never a witness.
MACHINE_FAULTS = ("timeout", "out-of-memory", "disk-full")

_ERROR = re.compile(r"\berror\b[: ]|CMake Error|not found|No such file|undefined reference", re.I)


def diagnose(step: str, status: int, stopped: str | None, lines: Sequence[str]) -> BuildError:
    """`stopped` is the limit, if any, for which rocstack itself ended the step."""
    first = next((n for n, line in enumerate(lines) if _ERROR.search(line)), len(lines) - 8)
    evidence = [line for line in lines[max(first, 0) : first + 8] if line.strip()]
    kind = stopped or ("patch" if step.startswith("patch ") else "compile")
    return BuildError(f"{step} failed with status {status}", kind=kind, evidence=evidence)
