"""What the search for a remedy may and may not do, and what it says besides."""

import os
import signal
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st
from support.cli import rocstack
from support.source_packages import source_package

from rocstack.building.explain.case import fewest

INSTALL = 'install -D a.o "$DESTDIR$PREFIX/a.o"'
WARNS = {"a.c": "static int n;\n"}
STRICT = "cc -Wall -Werror -c a.c"
# With xxd it hangs, so the search has to be ended.
HANGS = "test ! -e /usr/bin/xxd || sleep 600; echo it broke; xxd"


def failure_of(project, seconds=300):
    env = {"ROCSTACK_REMEDY_SECONDS": seconds}
    return project.components("build", "demo", status=1, env=env)["demo"]["failure"]


@given(st.lists(st.integers(0, 20), unique=True), st.sets(st.integers(0, 20), min_size=1))
def test_halving_finds_just_what_is_needed(items, needed):
    assert set(fewest(items, lambda some: needed <= set(some))) == (
        needed if needed <= set(items) else set()
    )


def test_what_has_changed_is_told_and_the_failed_build_stays_as_it_was(project):
    project.component("demo", {"a.c": "", "b.c": ""}, steps=[STRICT, INSTALL])
    project.run("build")
    files = WARNS | {"b.c": "int b;"}
    project.component("demo", files, steps=[STRICT, INSTALL], build_depends=["bc"], env={"V": "1"})
    failure = failure_of(project)
    assert "-Wno-error=unused-variable" in failure["hint"]
    command, read, others = failure["notes"]
    assert command == f"failed with status 1 in /build/src: {STRICT}"
    assert read.endswith("and read by the failed command: the source's a.c")
    assert "package bc: added" in others and "variable V: added" in others
    assert project.run("shell", "demo", "--failed", "--", "ls").stdout.split() == ["a.c", "b.c"]


def test_a_build_that_is_too_long_to_repeat_gets_its_command_tried(project):
    project.component("demo", WARNS, steps=["sleep 15", STRICT])
    assert "(tried: the failed command then passes)" in failure_of(project, seconds=30)["hint"]


def test_a_failure_by_chance_gets_no_advice(project):
    # Only the first run is traced.
    project.component("demo", steps=["test ! -e /.rocstack/tracer"], env={"INNOCENT": "1"})
    failure = failure_of(project)
    assert "knows no remedy" in failure["hint"]
    assert "may fail by chance" in failure["notes"][-1]


def test_without_time_only_facts_are_advised(project):
    project.component("demo", WARNS, steps=[STRICT])
    assert "knows no remedy" in failure_of(project, seconds=0)["hint"]


def test_a_limit_that_is_no_number_is_pointed_out(project):
    project.component("demo", steps=["echo it broke; false"])
    failure = failure_of(project, seconds="soon")
    assert failure["evidence"] == ["it broke"]
    assert "ROCSTACK_REMEDY_SECONDS is 'soon'" in " ".join(failure["notes"])


def test_an_interrupted_search_still_shows_the_error(project):
    project.component("demo", steps=[HANGS])
    project.run("check")
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache), "ROCSTACK_REMEDY_SECONDS": "900"}
    argv = [sys.executable, "-m", "rocstack", "-C", project.folder, "build", "--graph", "test"]
    with subprocess.Popen(argv, env=env, stderr=subprocess.PIPE, text=True) as run:
        assert any("trying with xxd" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        rest = run.stderr.read()
    assert run.returncode in (130, -signal.SIGINT)
    assert "demo has failed" in rest and "xxd: not found" in rest


def test_a_rebuild_is_told_which_of_dpkgs_flags_to_strip_and_what_has_changed(tmp_path, new_cache):
    env = {"ROCSTACK_CACHE_DIR": new_cache(), "ROCSTACK_REMEDY_SECONDS": 300}

    def rebuilt(code, status):
        files = {"build.sh": "cc $(dpkg-buildflags --get CFLAGS) -c a.c", "a.c": code}
        dsc = source_package(tmp_path / str(status), {}, files)
        done = rocstack("rebuild", dsc, "-o", tmp_path / "out", "--json", status=status, env=env)
        return done.json["components"]["demo"]

    rebuilt("", 0)
    failure = rebuilt("#ifdef __SSP_STRONG__\n#error no\n#endif\n", 1)["failure"]
    assert "DEB_CFLAGS_MAINT_STRIP to -fstack-protector-strong" in failure["hint"]
    assert "the build then passes" in failure["hint"]
    assert "changed since it last passed: the source" in failure["notes"]


def test_an_audit_adds_what_a_tool_looked_for_in_silence(tmp_path, new_cache):
    files = {"build.sh": 'ls "$(pkg-config --variable=includedir zlib)/stdio.h"'}
    dsc = source_package(tmp_path, {"Build-Depends": "pkgconf"}, files)
    done = rocstack("audit", dsc, "--quick", "--json", env={"ROCSTACK_CACHE_DIR": new_cache()})
    assert done.json["components"]["demo"]["added"] == ["zlib1g-dev"]
    assert "gpg" not in done.stderr
