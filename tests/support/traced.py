"""Small builds in real roots, with and without the tracer."""

import os
import re
import stat
from dataclasses import dataclass
from itertools import count

from support.cli import write_files

from rocstack.model.recipe import Step
from rocstack.model.relations import Relation
from rocstack.sandbox.protocol import Job, Mount
from rocstack.tracing.program import tracer_program
from rocstack.tracing.reuse import ReusePolicy, ReuseStore
from rocstack.tracing.trace import Trace
from rocstack.tracing.tracer import Tracer

EPOCH = 1_600_000_000
REUSE = ReusePolicy()
# Either sanitizer ends the tracer at its first report. All other tests run the usual tracer.
SANITIZED = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
SANITIZED += " -static-libasan -static-libubsan"


@dataclass
class Run:
    status: int
    log: str
    # By name: mode, content or target, and the mtime unless the clock gave it.
    files: dict
    trace: Trace | None
    failed: list

    def text(self, name):
        return self.files[name][1].decode()

    @property
    def counts(self):
        """How many commands were replayed, and how many ran."""
        return len(self.trace.replayed), len(self.trace.ran)


class Builds:
    """Each run starts from a fresh copy of `files` in /build/src. All share one store."""

    def __init__(self, workspace, container, folder):
        self.files = {}
        self.packages = []
        self.pure = []
        self.mounts = []
        self.is_sanitized = True
        self.store = ReuseStore(workspace.cache, "test")
        self._workspace = workspace
        self._roots = workspace.roots(container)
        self._folders = (folder / f"run-{number}" for number in count())

    def run(self, *scripts, policy=REUSE, env=None, phases=None):
        """One step for each script. With no policy there is no tracer."""
        scratch = next(self._folders)
        source, log = scratch / "src", scratch / "log"
        source.mkdir(parents=True)
        write_files(source, self.files)
        for name in self.files:
            os.utime(source / name, (EPOCH, EPOCH))
        mounts, tracer = [Mount(source, "/build/src", writable=True)], None
        if policy:
            flags = [SANITIZED] if self.is_sanitized else []
            program = tracer_program(self._workspace.cache, self._roots, *flags)
            tracer = Tracer(program, scratch, self.store, policy, phases or {}, self.pure)
            mounts += [*tracer.mounts, *self.mounts]
        root = self._roots.base.root
        if self.packages:
            root = self._roots.root(self._roots.resolve(map(Relation.on, self.packages)))
        env = {"SOURCE_DATE_EPOCH": str(EPOCH), **(env or {})}
        with self._workspace.sandbox.open(root, mounts) as session:
            for number, script in enumerate(scripts):
                step = Step("step", ("sh", "-ec", script) if isinstance(script, str) else script)
                argv = tracer.command(number, step) if tracer else step.argv
                status = session.run(Job(argv, env, "/build/src", log=log)).status
                if status:
                    break
        if tracer:
            self.store.absorb(tracer.new_work, tracer.trace().replayed)
        text = log.read_text()
        assert not re.search(r"Sanitizer.*\n(.*\n)*.*/tracer/|\.c:\d+:\d+: runtime error", text), (
            text
        )
        trace, failed = (tracer.trace(), tracer.failed_processes()) if tracer else (None, [])
        return Run(status, text, _contents(source), trace, failed)

    def checked(self, *scripts, **options):
        """A traced run that passes, and gives all that a plain one gives."""
        traced = self.run(*scripts, **options)
        plain = self.run(*scripts, **options | {"policy": None})
        assert (traced.status, traced.log) == (0, plain.log), traced.log
        assert traced.files.keys() == plain.files.keys()
        assert [name for name in plain.files if traced.files[name] != plain.files[name]] == []
        assert not traced.trace.refused
        return traced

    def twice(self, *scripts, **options):
        """The second of two traced runs, checked."""
        first = self.run(*scripts, **options)
        assert first.status == 0, first.log
        return self.checked(*scripts, **options)


def _contents(folder):
    found = {}
    for path in folder.rglob("*"):
        status = path.lstat()
        content = None
        if stat.S_ISLNK(status.st_mode):
            content = os.fsencode(os.readlink(path))
        elif stat.S_ISREG(status.st_mode):
            content = path.read_bytes()
        mtime = status.st_mtime if status.st_mtime <= EPOCH else None
        found[str(path.relative_to(folder))] = status.st_mode, content, mtime
    return found
