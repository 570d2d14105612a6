"""The parts of a log in which the cause of a failure may stand, however long the log is."""

import re
from pathlib import Path

from rocstack.util.files import read_tail

_PART_BYTES = 1 << 20
_AROUND_ERROR_BYTES = 1 << 14
_ERROR = re.compile(rb": (?:fatal )?error: |\nCMake Error|\nFAILED: |make\S{0,6}: \*\*\* ")
# What came before these has been survived.
_SURVIVED = (b"-- Build files have been written", b"config.status: creating Makefile")


def output_of_step(log: Path, start: int) -> list[str]:
    """The end of what follows `start`, and the first error if later output has buried that."""
    end = read_tail(log, start, _PART_BYTES)
    cut = log.stat().st_size - len(end)
    first = b""
    with log.open("rb") as stream:
        for at in range(start, cut, _PART_BYTES):
            stream.seek(at)
            part = stream.read(min(_PART_BYTES, cut - at))
            survived = max(map(part.rfind, _SURVIVED))
            first = first if survived < 0 else b""
            if not first and (error := _ERROR.search(part, max(survived, 0))):
                stream.seek(begin := max(at + error.start() - _AROUND_ERROR_BYTES, start))
                first = stream.read(min(2 * _AROUND_ERROR_BYTES, cut - begin)) + b"\n"
    return (first + end).decode(errors="replace").splitlines()


def output_before(log: Path, start: int) -> list[str]:
    """The beginning of the earlier steps' output, where configure reports its probes."""
    with log.open("rb") as stream:
        lines = stream.read(min(start, _PART_BYTES)).decode(errors="replace").splitlines()
    # The last is the failed step's own command, or is cut short.
    return lines[:-1]
