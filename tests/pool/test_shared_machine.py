"""Real builds that share few cores and little memory."""

import itertools
from pathlib import Path

# Each job notes when it ran, and goes on only once TOGETHER of its build's jobs have started.
JOB = """
    #!/bin/sh
    echo "$(date +%s%N) 1" > $2.started
    until [ $(ls *.started | wc -l) -ge $TOGETHER ]; do sleep 0.05; done
    sleep 0.3
    { cat $2.started; echo "$(date +%s%N) -1"; } > $2
"""
NINJA = """
    rule run
      command = ./$program -o $out
    build 1.o: run
      program = cc
    build 2.o: run
      program = generate
    build 3.o: run
      program = cc
    build 4.o: run
      program = generate
"""
# It takes its memory late, when the pool has started the others too.
HOG = """
    #!/usr/bin/perl
    select undef, undef, undef, 0.7;
    vec($memory, ($ENV{MIB} << 20) - 1, 8) = 1;
    select undef, undef, undef, 1;
    open OUT, ">", $ARGV[2]; print OUT "whole";
"""
MAKEFILE = ".PHONY: all\nall: 1.o 2.o 3.o 4.o\n1.o 2.o 3.o 4.o: %.o:\n\t./cc $*.c -o $@\n"
MAKE = 'echo once >> tries; make -j"$JOBS"; install -D -t "$DESTDIR/$NAME" tries *.o'


def outputs(result, pattern="*.o"):
    return [path.read_text() for path in Path(result["log"]).parent.glob(f"tree/*/{pattern}")]


def test_builds_keep_to_the_cores_and_take_over_those_that_fall_free(project, backend):
    project.component(
        "first",
        {"cc": JOB.replace("$2", "$3"), "Makefile": MAKEFILE},
        steps=[MAKE],
        env={"NAME": "first", "TOGETHER": "1"},
        estimate={"cpu": "1h"},
    )
    project.component(
        "second",
        {"cc": JOB, "generate": JOB, "build.ninja": NINJA},
        build_depends=["ninja-build"],
        steps=['ninja; install -D -t "$DESTDIR/second" *.o'],
        env={"TOGETHER": "3"},
        timeout="2m",
    )
    built = project.components("build", "--jobs", "3", "--backend", backend)
    lines = [line for each in built.values() for job in outputs(each) for line in job.splitlines()]
    changes = [change for _, change in sorted(tuple(map(int, line.split())) for line in lines)]
    assert (len(changes), max(itertools.accumulate(changes))) == (16, 3)


def hogs(project, size, **keys):
    files = {"cc": HOG, "Makefile": MAKEFILE}
    project.component("demo", files, steps=[MAKE], env={"NAME": "demo", "MIB": size}, **keys)
    return project.run("build", "--jobs", "4", "--memory", "200M", "--json", status=None)


def test_a_compile_that_does_not_fit_runs_again_alone_and_is_known_next_time(project):
    first = hogs(project, 80, memory_per_job="1M")
    built = first.json["components"]["demo"]
    assert (outputs(built), outputs(built, "tries")) == (["whole"] * 4, ["once\n"])
    assert built["measures"]["restarts"] and "trying again" not in first.stderr

    second = hogs(project, 81, memory_per_job="1M").json
    assert second["components"]["demo"]["measures"]["restarts"] == 0
    assert 160 << 20 < second["measures"]["peak_memory"] < 200 << 20


def test_a_compile_that_is_too_large_is_named_and_not_tried_again(project):
    done = hogs(project, 300, memory_per_job="150M")
    failure = done.json["components"]["demo"]["failure"]
    assert failure["kind"] == "out-of-memory" and "trying again" not in done.stderr
    assert "'cc 1.c' is too large: it took " in failure["message"]


def test_a_run_is_estimated_before_and_measured_after(project):
    steps = ['sleep 1; head -c 1M /dev/urandom > "$DESTDIR/lower"']
    project.component("lower", steps=steps, estimate={"cpu": "1h", "disk": "3G"})
    project.component("upper", needs=["lower"], steps=["true"])
    project.component("hangs", steps=["sleep 600"], timeout="1s")
    before = project.run("build", "upper", "-n", "--jobs", "4", "--json").json["estimate"]
    assert (before["seconds"], before["disk"], before["unknown"]) == (900, 3 << 30, ["upper"])

    done = project.run("build", "--jobs", "4", "--keep-going", "--json", status=1)
    assert "whole run: about 15.0 min left, and 2 more with no estimate" in done.stderr
    results = done.json["components"]
    assert results["hangs"]["failure"]["kind"] == "timeout"
    assert done.json["measures"]["critical_path"]["components"] == ["lower", "upper"]

    project.component("lower", steps=[*steps, "true"])
    after = project.components("build", "lower", "-n", "--jobs", "4")["lower"]["estimate"]
    assert after["basis"] == "measured" and after["disk"] >= after["output_bytes"] >= 1 << 20
    assert 1 <= after["seconds"] <= results["lower"]["measures"]["seconds"] + 1
