"""What the tracer costs a build of short processes, and how much of its work is serial.

Each workload runs in the base, by turns without the tracer and under it with an empty store:

  utilities  a shell loop over cat, sed, cp and rm
  compiles   make -j2 on many small C files, and their link
  configure  a script that autoconf makes, with some 40 checks
  cmake      CMake's detection of the compilers, with 11 checks

Serial time is all that the tracer's main thread does, and what its other threads do under a lock
that they share. The kernel's own locks are not counted. reuse_speed.py and derive_speed.py give the
same figure for real components. It exits 1 if a ratio of CPU time misses its target.
"""

import argparse
import statistics
import sys
from pathlib import Path

from rocstack import api
from rocstack.execution.workspace import Workspace, workspace
from rocstack.model.recipe import Step
from rocstack.model.relations import Relation
from rocstack.roots.roots import Roots
from rocstack.sandbox.protocol import Job, Mount, Outcome, Root
from rocstack.tracing.program import tracer_program
from rocstack.tracing.reuse import EXACT, ReuseStore
from rocstack.tracing.trace import Trace
from rocstack.tracing.tracer import Tracer

MOST_TRACED_PER_PLAIN, LEAST_CONFIGURE_PER_SERIAL = 1.25, 16
HEADERS = "ctype.h errno.h fcntl.h limits.h locale.h math.h poll.h pwd.h signal.h time.h nope.h"
FUNCTIONS = "dup2 fork getcwd memmove mkdir mmap realpath select socket strdup strlcpy nope"
FILES = {
    **{
        f"unit{n}.c": f"#include <stdio.h>\n#include <stdlib.h>\nint f{n}(char *s) "
        f'{{ return printf("%d", atoi(s) * {n}); }}\n'
        for n in range(60)
    },
    "Makefile": "CFLAGS = -O2 -fPIC\nlib.so: $(patsubst %.c,%.o,$(wildcard *.c))\n"
    "\t$(CC) -shared $^ -o $@\n",
    "configure.ac": "AC_INIT([a], [1])\nAC_PROG_CC\nAC_CONFIG_HEADERS([config.h])\n"
    f"AC_CHECK_HEADERS([{HEADERS}])\n"
    f"AC_CHECK_FUNCS([{FUNCTIONS}])\nAC_CHECK_SIZEOF([long])\nAC_OUTPUT\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(a C CXX)\n"
    "include(CheckIncludeFile)\n"
    + "".join(f"check_include_file({name} HAS_{name})\n" for name in HEADERS.split()),
}
WORKLOADS = {
    "utilities": "for n in $(seq 200); do cat unit1.c | sed s/f/g/ > a; cp a b; rm a b; done",
    "compiles": "make -j2",
    "configure": "./configure",
    "cmake": "cmake -B obj",
}


def run(
    opened: Workspace, root: Root, source: Path, script: str, program: Path | None
) -> tuple[Outcome, Trace | None]:
    """On a throwaway copy of `source`. With no `program` there is no tracer."""
    step = Step("step", ("sh", "-ec", script))
    with opened.cache.scratch() as scratch:
        store = ReuseStore(opened.cache, "tracer-speed")
        tracer = Tracer(program, scratch, store, EXACT, {}) if program else None
        mounts = [Mount(source, "/build/src", changes=scratch / "changes")]
        with opened.sandbox.open(root, [*mounts, *(tracer.mounts if tracer else ())]) as session:
            argv = tracer.command(0, step) if tracer else step.argv
            env = {"SOURCE_DATE_EPOCH": "1600000000"}
            outcome = session.run(Job(argv, env, "/build/src", log=scratch / "log"))
        if not outcome.ok:
            sys.exit((scratch / "log").read_text())
        return outcome, tracer.trace() if tracer else None


def prepare(opened: Workspace, roots: Roots, source: Path) -> Root:
    root = roots.root(roots.resolve(map(Relation.on, ["autoconf", "cmake"])))
    for name, text in FILES.items():
        (source / name).write_text(text)
    with opened.sandbox.open(root, [Mount(source, "/build/src", writable=True)]) as session:
        assert session.run(Job(["sh", "-ec", "autoconf; autoheader"], cwd="/build/src")).ok
    return root


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    passed = True
    with workspace(api.Settings()) as opened, opened.cache.scratch() as source:
        roots = opened.roots(api.load("trixie").container)
        root, program = prepare(opened, roots, source), tracer_program(opened.cache, roots)
        print(f"{'':<12}{'plain CPU':>10}{'traced, CPU':>13}{'wall':>7}{'tracer':>8}{'serial':>8}")
        for name in options.workloads:
            rounds = []
            for _ in range(options.rounds):
                plain, _ = run(opened, root, source, WORKLOADS[name], None)
                traced, trace = run(opened, root, source, WORKLOADS[name], program)
                assert trace and not trace.refused and not trace.unavailable
                own = traced.cpu_seconds - trace.tracer_cpu_seconds
                ratios = traced.cpu_seconds / plain.cpu_seconds, traced.seconds / plain.seconds
                shares = (
                    trace.tracer_cpu_seconds / plain.cpu_seconds,
                    own / trace.serial_cpu_seconds,
                )
                rounds.append((plain.cpu_seconds, *ratios, *shares))
            seconds, cpu, wall, whole, serial = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{name:<12}{seconds:8.2f} s{cpu:11.2f} x{wall:5.2f} x{whole:6.2f} x"
                f"{f'1/{serial:.0f}':>8}"
            )
            passed &= cpu <= MOST_TRACED_PER_PLAIN
            passed &= name != "configure" or serial >= LEAST_CONFIGURE_PER_SERIAL
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
