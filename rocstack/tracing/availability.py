"""Whether this machine lets the tracer run."""

import subprocess
import sys
from pathlib import Path

from rocstack.model.recipe import Step
from rocstack.roots.roots import Roots
from rocstack.sandbox.protocol import Job
from rocstack.store.cache import Cache
from rocstack.tracing.program import tracer_program
from rocstack.tracing.reuse import NO_REUSE, ReuseStore
from rocstack.tracing.tracer import Tracer

_YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
_TRACE_ME = "import ctypes, os; os._exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0) != 0)"


def can_trace(cache: Cache, roots: Roots) -> bool:
    """By a trial in the base."""
    with cache.scratch() as folder:
        tracer = Tracer(tracer_program(cache, roots), folder, ReuseStore(cache, "-"), NO_REUSE, {})
        with roots.sandbox.open(roots.base.root, tracer.mounts) as session:
            session.run(Job(tracer.command(0, Step("trial", ("true",)))))
        trace = tracer.trace()
    return not trace.unavailable and not trace.refused


def host_allows_ptrace() -> bool:
    # From scope 2 on it takes a capability, which this process may have but no build has.
    if _YAMA.exists() and int(_YAMA.read_text()) >= 2:
        return False
    return subprocess.run([sys.executable, "-I", "-c", _TRACE_ME], check=False).returncode == 0
