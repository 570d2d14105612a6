"""Running a build's steps under the tracer, whose source is in native/."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocstack.model.recipe import Step
from rocstack.sandbox.protocol import Mount
from rocstack.tracing.processes import Process, read_failed_processes
from rocstack.tracing.program import PROGRAM_DIR
from rocstack.tracing.reuse import NO_REUSE, ReusePolicy, ReuseStore, records_in
from rocstack.tracing.trace import COMPILE_LABEL, Trace, read_trace
from rocstack.util.files import remove_tree

# In the folder of a `Tracer`: what it has recorded.
NEW_WORK = "tracer-records"
# native/tracer.h has the same names.
_CONTROL = "/.rocstack/control"
_STORE = "/.rocstack/store"
_NEW_WORK = "/.rocstack/new"
_REPORTS = "/.rocstack/reports"
# A command that takes less CPU time is quicker to run than to look up and replay.
FLOOR_MICROSECONDS = 3000
# Whether every call stops for ptrace, as it does on a kernel before 5.19. For the tests.
AVOID_LISTENER = False


class Tracer:
    """An instrument that traces every step, and replays the commands that `policy` allows.

    `phases` maps the base name of a program to the label of the phase that it starts. `pure` has
    the names of the generators that may be replayed.
    """

    def __init__(
        self,
        program: Path,
        scratch: Path,
        store: ReuseStore,
        policy: ReusePolicy,
        phases: Mapping[str, str],
        pure: Sequence[str] = (),
    ) -> None:
        self._labels = [COMPILE_LABEL, *dict.fromkeys(phases.values())]
        self._reports = scratch / "tracer-reports"
        self._commands = 0
        self.new_work = scratch / NEW_WORK
        control = scratch / "tracer-control"
        for folder in (control, self._reports, self.new_work):
            folder.mkdir(parents=True, exist_ok=True)
        orders = [f"P{self._labels.index(label)} {name}" for name, label in phases.items()]
        orders += [f"F{FLOOR_MICROSECONDS}", *(["R"] if policy.record else [])]
        orders += [f"G{name}" for name in pure] + (["L"] if AVOID_LISTENER else [])
        orders += ["A"] if policy.only is None else [f"O{name}" for name in sorted(policy.only)]
        orders += [f"N{key}" for key in sorted(policy.never)]
        (control / "policy").write_bytes(b"".join(os.fsencode(order) + b"\0" for order in orders))
        self.mounts = [
            Mount(program, PROGRAM_DIR),
            Mount(control, _CONTROL),
            Mount(self.new_work, _NEW_WORK, writable=True),
            Mount(self._reports, _REPORTS, writable=True),
        ]
        if policy != NO_REUSE:
            store.contents.mkdir(parents=True, exist_ok=True)
            self.mounts.append(Mount(store.contents, _STORE))

    def command(self, number: int, step: Step) -> Sequence[str]:
        self._commands += 1
        # The shell, so that a missing program is looked for in the trace like any other file.
        shell = ("/bin/sh", "-c", 'exec "$@"', "sh")
        return (f"{PROGRAM_DIR}/tracer", f"{_REPORTS}/{self._commands}", *shell, *step.argv)

    def restart(self) -> None:
        """Forget the trace. What has been recorded stays, for the next try to replay."""
        self._commands = 0
        for entry in self._reports.iterdir():
            remove_tree(entry)

    def forget_records(self, since: float) -> None:
        """Keep what has been recorded since that Unix time from ever reaching the store."""
        # Files are dated by a clock that lags a little.
        for path in records_in(self.new_work):
            if path.stat().st_mtime >= since - 0.02:
                path.unlink()

    def trace(self) -> Trace:
        reports = (self._reports / str(number + 1) for number in range(self._commands))
        return read_trace(reports, self._labels)

    def failed_processes(self) -> list[Process]:
        """Those of the last step, if that step failed."""
        return read_failed_processes(self._reports / f"{self._commands}-failed")
