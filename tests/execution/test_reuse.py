"""What lasts from one real build to the next, and what must not get into a stored output."""

import ctypes
import json
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from support.cli import write_files
from support.nginx import wait_until

from rocstack import api
from rocstack.store.records import read_record

FILES = {
    "a.c": "int a(void) { return 1; }",
    "main.c": "int a(void); int main(void) { return a(); }",
    "README": "old",
}
STEPS = ["cc -c a.c", "cc -c main.c", 'cc a.o main.o -o "$DESTDIR/app"; cp README "$DESTDIR"']


def build(project, *options, status=0):
    return project.components("build", *options, status=status)["demo"]


def test_after_an_edit_only_what_read_it_runs_and_the_output_is_a_plain_builds(project, new_cache):
    project.component("demo", FILES, steps=STEPS)
    assert build(project)["reused"] == 0
    write_files(project.folder / "sources/demo", {"README": "new"})
    assert build(project)["reused"] == 3
    write_files(project.folder / "sources/demo", {"a.c": "int a(void) { return 2; }"})
    edited = build(project)
    project.cache = new_cache()
    plain = build(project, "--no-reuse")
    assert (edited["reused"], edited["digest"]) == (1, plain["digest"])
    assert not (project.cache / "reuse").exists()


def test_a_mended_last_step_compiles_nothing_again(project):
    project.component("demo", FILES, steps=[*STEPS, "false"])
    build(project, status=1)
    project.component("demo", FILES, steps=[*STEPS, "true"])
    assert build(project)["reused"] == 3


def test_compiles_travel_through_the_shared_cache_and_each_only_once(project, new_cache, tmp_path):
    shared = tmp_path / "shared"
    project.component("demo", FILES, steps=STEPS)
    build(project, "--shared-cache", shared, "--push")
    project.cache = new_cache()
    write_files(project.folder / "sources/demo", {"a.c": "int a(void) { return 2; }"})
    assert build(project, "--shared-cache", shared, "--push")["reused"] == 1
    blob = read_record(next(shared.glob("reuse-*.json")))["blob"]
    packs = read_record(shared / f"{blob}.blob")["packs"].values()
    assert sorted(sum(name.startswith("records/") for name in pack) for pack in packs) == [2, 3]
    write_files(project.folder / "sources/demo", {"README": "new"})
    project.cache = new_cache()
    result = build(project, "--shared-cache", shared)
    assert (result["status"], result["reused"]) == ("built", 3)


def test_what_tests_write_is_not_in_the_stored_output(project, new_cache):
    test = ['test -e "$DESTDIR/README"; echo junk > "$DESTDIR/README"; touch "$DESTDIR/junk"']
    project.component("demo", steps=['cp README "$DESTDIR"'], test=test)
    tested = build(project, "--test")
    project.cache = new_cache()
    assert tested["digest"] == build(project)["digest"]


def test_a_resumed_build_runs_every_test_again(project):
    first = "echo ran >> /build/count"
    second = 'test "$(wc -l < /build/count)" = 2'
    project.component("demo", steps=["true"], test=[first, second], resume=True)
    assert build(project, "--test", status=1)["failure"]["kind"] == "test"
    assert build(project, "--test")["status"] == "built"


def test_the_callers_umask_does_not_reach_a_build_through_the_api(project, new_cache):
    steps = [
        'mkdir "$DESTDIR/d"; touch "$DESTDIR/d/f"; stat -c %a . /build "$DESTDIR" > "$DESTDIR/m"'
    ]
    project.component("demo", steps=steps)
    expected = build(project)["digest"]
    before = os.umask(0o077)
    try:
        settings = api.Settings(cache_dir=new_cache())
        result = api.build(api.load("test", project.folder), settings=settings)["demo"]
    finally:
        os.umask(before)
    assert (result.failure, result.to_json().get("digest")) == (None, expected)


def test_the_job_count_fills_an_option_without_entering_the_key(project):
    project.component("demo", steps=['test "$WORKERS" = 1'], env={"WORKERS": "${JOBS}"})
    assert [build(project, "-j", jobs)["status"] for jobs in (1, 2)] == ["built", "cached"]


def test_a_finished_build_is_packaged_while_its_reference_is_being_traced(project, tmp_path):
    pause = "touch /build/paused; while [ -e /build/paused ]; do sleep 0.05; done"
    project.component("demo", steps=[pause, 'cp README "$DESTDIR"'])
    with ThreadPoolExecutor() as pool:
        for command in ("build", "derive"):
            running = pool.submit(project.run, command)
            marker = wait_until(lambda: next(project.cache.rglob("build/paused"), None), 300)
            try:
                if command == "derive":
                    env = os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)}
                    rocstack = [sys.executable, "-m", "rocstack", "-C", project.folder]
                    package = ["package", "--graph", "test", "-o", tmp_path / "out"]
                    subprocess.run([*rocstack, *package], env=env, check=True, timeout=300)
            finally:
                marker.unlink()
            running.result()
    assert list((tmp_path / "out").glob("*.deb"))


def test_no_reuse_never_returns_a_build_that_was_made_with_replays(project):
    project.component("demo", FILES, steps=STEPS)
    build(project)
    assert build(project, "--no-reuse")["status"] == "cached"
    write_files(project.folder / "sources/demo", {"README": "new"})
    assert build(project)["reused"] == 3
    plain = build(project, "--no-reuse")
    assert (plain["status"], plain["reused"]) == ("built", 0)
    assert build(project, "--no-reuse")["status"] == "cached"


def test_a_killed_build_loses_none_of_its_finished_compiles(project):
    pause = "touch /build/paused; while [ -e /build/paused ]; do sleep 0.05; done"
    project.component("demo", FILES, steps=["; ".join([*STEPS, pause])])
    project.run("order")
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)}
    command = [sys.executable, "-m", "rocstack", "-C", project.folder, "build", "--graph", "test"]
    with subprocess.Popen(command, env=env) as running:
        try:
            wait_until(lambda: len(list(project.cache.glob("work/*/*/records/*/*"))) == 3)
        finally:
            running.kill()
    project.component("demo", FILES, steps=STEPS)
    assert build(project)["reused"] == 3
    assert not list(project.cache.glob("work/*-records-*"))


def test_a_generator_is_replayed_only_if_the_manifest_declares_it_pure(project):
    files = {"gen.pl": "$n++ while (times)[0] < 0.02; print rand", "README": "old"}
    steps = ['perl gen.pl > "$DESTDIR/token"']
    project.component("demo", files, steps=steps)
    build(project)
    write_files(project.folder / "sources/demo", {"README": "new"})
    assert build(project)["reused"] == 0
    project.component("demo", files, steps=steps, **{"pure-generators": ["gen.pl"]})
    declared = build(project)
    write_files(project.folder / "sources/demo", {"README": "newer"})
    edited = build(project)
    assert (edited["reused"], edited["digest"]) == (1, declared["digest"])


def forbid_ptrace():
    """A seccomp filter for x86-64: load the call's number; if it is ptrace's, fail; else allow."""
    lines = [(0x20, 0, 0, 0), (0x15, 0, 1, 101), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in lines))
    libc, no_new_privileges, set_seccomp = ctypes.CDLL(None), 38, 22
    assert not libc.prctl(no_new_privileges, 1, 0, 0, 0)
    assert not libc.prctl(set_seccomp, 2, struct.pack("HP", len(lines), ctypes.addressof(code)))


def test_without_ptrace_doctor_says_so_and_a_build_runs_once(project):
    def run(*arguments):
        command = [sys.executable, "-m", "rocstack", "-C", project.folder, *arguments, "--json"]
        env = os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)}
        return subprocess.run(command, env=env, capture_output=True, preexec_fn=forbid_ptrace)

    project.component("demo", FILES, steps=STEPS)
    project.run("order")
    built = run("build", "--graph", "test")
    assert (built.returncode, b"tracer" in built.stderr) == (0, False), built.stderr
    checks = json.loads(run("doctor", "--graph", "test", "--offline").stdout)["checks"]
    assert [check["ok"] for check in checks if check["name"] == "tracer"] == [False]
