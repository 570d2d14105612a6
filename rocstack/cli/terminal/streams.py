"""Standard output and standard error, for when their readers go away."""

import errno
import io
import os
import select
import sys
from typing import Any, TextIO

from rocstack.util.errors import MachineError


class OutputClosed(BaseException):
    """Nobody reads the result any more. Like an interrupt, it ends all running work."""


class _Descriptor(io.FileIO):
    """A descriptor that reports its first failure, and drops what is written after that."""

    _has_failed = False

    def write(self, data: Any, /) -> int:
        if not self._has_failed:
            try:
                return super().write(data)
            except OSError as error:
                self._has_failed = True
                self._report(error)
        return len(data)

    def _report(self, error: OSError) -> None:
        if error.errno == errno.EPIPE:
            raise OutputClosed from None
        raise MachineError(f"cannot write to standard output: {error.strerror}") from None


class _ProgressDescriptor(_Descriptor):
    """Standard error. A build is worth finishing without it, as long as its result is read."""

    def _report(self, error: OSError) -> None:
        output = select.poll()
        output.register(sys.stdout.fileno(), 0)
        if output.poll(0):
            raise OutputClosed from None


def guard() -> None:
    """Replace both streams, so that this holds for whatever writes to them."""
    sys.stdout = _guarded(sys.stdout, _Descriptor)
    sys.stderr = _guarded(sys.stderr, _ProgressDescriptor)


def _guarded(stream: TextIO | None, kind: type[_Descriptor]) -> TextIO:
    if stream is None:
        # It was closed at the start, as by `>&-`.
        return open(os.devnull, "w")
    return io.TextIOWrapper(
        io.BufferedWriter(kind(stream.fileno(), "w", closefd=False)),
        stream.encoding,
        stream.errors,
        line_buffering=bool(stream.line_buffering),
    )
