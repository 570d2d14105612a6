"""A compile or a link whose output can depend on more than its recorded inputs runs again."""

import pytest
from support.traced import EPOCH

from rocstack.tracing import tracer

MAIN = "int main(void) {}"


@pytest.mark.parametrize(
    ("script", "obstacle"),
    [
        ("chmod +x as; gcc -B. -c main.c", "no packaged compiler or linker: ./as"),
        ("gcc -wrapper sh,wrapper -c main.c", "no packaged compiler or linker"),
        ("env -u SOURCE_DATE_EPOCH gcc -c date.c", "asks for the date"),
        ("gcc main.c -Wl,--build-id=uuid", "build id"),
        ("gcc --coverage -c main.c", "has the flag --coverage"),
        ("as uptime.s || :", "reads /proc"),
        ("as random.s || :", "reads /dev/urandom"),
        ("cp /usr/lib/*/libdl.so.2 .; LD_PRELOAD=./libdl.so.2 gcc -c main.c", "loads a library"),
    ],
)
def test_what_a_record_cannot_vouch_for_leaves_none(builds, script, obstacle):
    builds.files = {
        "main.c": MAIN,
        "as": '#!/bin/sh\nexec /usr/bin/as "$@"\n',
        "wrapper": 'exec "$@"\n',
        "date.c": "#define JOIN(a, b) a##b\nint second = JOIN(__TI, ME__)[7];",
        "uptime.s": '.include "/proc/uptime"\n',
        "random.s": '.incbin "/dev/urandom", 0, 8\n',
    }
    run = builds.run(script)
    assert (run.status, run.trace.recorded) == (0, set())
    assert obstacle in " ".join(run.trace.obstacles)


def test_other_flags_make_a_compile_run_even_if_its_preprocessed_text_is_the_same(builds):
    builds.files = {"a.c": "int a;"}
    builds.run("gcc -DW=32 -c a.c")
    assert builds.checked("gcc -DW=64 -c a.c").counts == (0, 1)


def test_a_files_time_counts_only_where_a_compile_can_show_it(builds):
    builds.files = {
        "plain.c": "int a;",
        "stamp.c": "#define JOIN(a, b) a##b\nchar *a = JOIN(__TIME, STAMP__);",
    }
    script = "gcc -c plain.c; gcc -c stamp.c"
    assert builds.twice(script).counts == (2, 0)
    assert builds.checked(f"touch -d @{EPOCH - 9} *.c; {script}").counts == (1, 1)


def test_a_script_with_a_compilers_name_runs_and_the_compiler_behind_it_is_replayed(builds):
    builds.files = {"main.c": MAIN, "cc": '#!/bin/sh\necho $$ >> pids; exec gcc "$@"\n'}
    builds.run("./cc -c main.c")
    run = builds.run("./cc -c main.c")
    assert (run.counts, len(run.text("pids").split())) == ((1, 0), 1)


def test_an_output_that_is_changed_at_once_is_recorded_as_the_compiler_left_it(builds):
    builds.files = {"a.c": "char a[1 << 23] = {1};"}
    assert builds.twice("gcc -c a.c; echo more >> a.o; mv a.c b.c").counts == (1, 0)


def test_what_is_quicker_to_run_than_to_replay_is_not_recorded(builds, monkeypatch):
    monkeypatch.setattr(tracer, "FLOOR_MICROSECONDS", 60_000_000)
    assert builds.twice("gcc --version").counts == (0, 1)


def test_hipcc_runs_and_the_compile_and_the_link_behind_it_are_replayed(builds):
    builds.packages = ["cmake", "hipcc"]
    builds.files = {"k.hip": "__attribute__((device)) int twice(int a) { return 2 * a; }"}
    script = "hipcc --offload-arch=gfx900 -fPIC -c k.hip; hipcc --offload-arch=gfx900 -shared k.o"
    first, second = builds.run(script), builds.run(script)
    assert (first.status, first.trace.obstacles, second.trace.ran) == (0, {}, set()), first.log
    assert second.files == first.files and len(second.trace.replayed) >= 2
