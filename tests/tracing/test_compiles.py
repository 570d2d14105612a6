"""Compiles and links are replayed when, and only when, all that they used is the same."""

import pytest

from rocstack.tracing.reuse import NO_REUSE, ReusePolicy, reuse_damage

MAIN = "#include <stdio.h>\nint main(void) { puts(WORD); }\n"
HELLO = {"main.c": '#include "word.h"\n' + MAIN, "word.h": '#define WORD "one"\n'}
BUILD = "gcc -MD -c main.c; gcc main.o -o main; ./main"


def test_a_second_build_replays_its_compile_and_its_link(builds):
    builds.files = HELLO
    first, second = builds.checked(BUILD), builds.checked(BUILD)
    assert (first.counts, second.counts) == ((0, 2), (2, 0))
    assert second.trace.replayed == first.trace.recorded
    assert second.trace.saved_cpu_seconds > 0
    assert dict(second.trace.paths) == dict(first.trace.paths)


def test_a_step_that_is_one_compile_is_replayed(builds):
    builds.files = HELLO
    assert builds.twice(("gcc", "main.c")).counts == (1, 0)


def test_only_what_reads_an_edited_file_runs_again(builds):
    builds.files = HELLO | {"other.c": "int other;"}
    script = "gcc -c main.c; gcc -c other.c; gcc main.o other.o -o main; ./main"
    builds.run(script)
    builds.files["word.h"] = '#define WORD "two"\n'
    edited = builds.checked(script)
    assert (edited.log, edited.counts) == ("two\n", (1, 2))
    assert edited.trace.changed_inputs == {"/build/src/word.h": 1, "/build/src/main.o": 1}


@pytest.mark.parametrize("directive", [".incbin", ".include"])
def test_a_file_that_only_the_assembler_reads_is_an_input(builds, directive):
    builds.files = {
        "a.c": f'__asm__(".data\\n{directive} \\"part\\"\\n.text");',
        "part": ".byte 1\n",
    }
    assert builds.twice("gcc -MD -c a.c").counts == (1, 0)
    builds.files["part"] = ".byte 2\n"
    assert builds.checked("gcc -MD -c a.c").counts == (0, 1)


def test_an_input_rewritten_at_once_with_the_same_size_and_time_is_told_apart(builds):
    builds.files = {"a.s": '.incbin "part"\n'}
    script = "for n in 1 2 3 1; do echo $n > part; touch -d @9 part; as a.s; cat a.out >> all; "
    script += "rm a.out; done"
    assert len(builds.checked(script).trace.recorded) == 3
    assert builds.checked(script).counts == (3, 0)


def test_what_went_into_a_precompiled_header_reaches_its_users(builds):
    probe = '#if __has_include(<zlib.h>)\n#define WORD "zlib"\n#else\n#define WORD "no"\n#endif\n'
    builds.files = {"all.h": probe, "main.c": '#include "all.h"\n' + MAIN}
    script = "gcc -x c-header all.h; gcc -MD main.c -o main; ./main; rm all.h.gch"
    builds.packages = ["zlib1g-dev"]
    assert builds.twice(script).counts == (2, 0)
    builds.packages = []
    without = builds.checked(script)
    assert (without.log, without.counts) == ("no\n", (0, 2))


def test_a_library_that_no_command_loads_costs_no_compile(builds):
    builds.files = HELLO
    builds.run(BUILD)
    builds.packages = ["libyaml-0-2"]
    assert builds.checked(BUILD).counts == (2, 0)


def test_a_library_that_only_the_loaders_cache_finds_is_an_input(builds):
    builds.pure = ["a.out"]
    builds.files = {
        "a.c": "#include <dlfcn.h>\n#include <stdio.h>\n"
        'int main(void) { printf("%d", !!dlopen("libfakeroot-0.so", RTLD_LAZY)); }'
    }
    assert builds.twice("gcc a.c; ./a.out; true").counts == (2, 0)
    builds.packages = ["libfakeroot"]
    assert builds.checked("gcc a.c; ./a.out; true").log == "1"


@pytest.mark.parametrize("header", ["made.h", "folder/made.h"])
def test_a_header_that_was_looked_for_in_vain_is_an_input(builds, header):
    builds.files = {"a.c": f'#if __has_include("{header}")\nint found;\n#endif\n'}
    assert builds.twice("gcc -c a.c").counts == (1, 0)
    builds.files[header] = ""
    assert builds.checked("gcc -c a.c").counts == (0, 1)


def test_a_link_that_now_leads_elsewhere_is_followed(builds):
    builds.files = {"a.c": "#include <v.h>\n", "one/v.h": "int one;", "two/v.h": "int two;"}
    script = "ln -s {} inc; gcc -Iinc -c a.c"
    assert builds.twice(script.format("one")).counts == (1, 0)
    assert builds.checked(script.format("two")).counts == (0, 1)


def test_a_folder_that_is_swapped_within_a_step_is_followed(builds):
    builds.files = {"a.c": "#include <v.h>\n", "inc/d/v.h": "int one;", "two/v.h": "int two;"}
    compile_it = "gcc -Iinc/d -c a.c; cat a.o >> all; rm a.o"
    script = f"{compile_it}; mv inc old; mkdir inc; ln -s ../two inc/d; {compile_it}"
    assert builds.twice(script).counts == (2, 0)
    builds.files["two/v.h"] = "int owt;"
    assert builds.checked(script).counts == (1, 1)


def test_a_link_reads_its_archives(builds):
    builds.files = {"main.c": "char *word(void);\n#define WORD word()\n" + MAIN}
    script = "gcc -c w.c; ar rc libw.a w.o; gcc -c main.c; gcc main.o -L. -lw; ./a.out"
    for word, counts in [("one", (0, 3)), ("two", (1, 2)), ("one", (3, 0))]:
        builds.files["w.c"] = f'char *word(void) {{ return "{word}"; }}'
        run = builds.checked(script)
        assert (run.log, run.counts) == (f"{word}\n", counts)


@pytest.mark.parametrize(
    "redirection", ["", "> out", "> out 2>&1", "> out 2> err", "2>> err | cat", "2>&- > /dev/null"]
)
def test_printed_text_is_replayed_to_where_it_went(builds, redirection):
    builds.files = {"a.c": "#warning look\nint a;\n"}
    assert builds.twice(f"gcc -E a.c {redirection}").counts == (1, 0)


@pytest.mark.parametrize(
    "change", ["export CPATH=.", "umask 077", "chmod 600 a.c", "cd sub", "ulimit -t 999"]
)
def test_other_circumstances_make_a_compile_run(builds, change):
    builds.files = {"a.c": "int a;", "sub/a.c": "int a;"}
    builds.run("gcc -g -c a.c")
    assert builds.checked(f"{change}; gcc -g -c a.c").counts == (0, 1)


def test_a_compile_that_reads_a_pipe_runs(builds):
    for name in ("one", "two"):
        builds.checked(f"echo 'int {name};' | gcc -x c -c - -o a.o")


def test_a_compile_that_reads_a_file_as_its_standard_input_runs(builds):
    for name in ("one", "two"):
        builds.files = {"in": f"int {name};"}
        assert (
            "could read from /build/src/in" in builds.checked("gcc -xc -c - < in").trace.obstacles
        )


def test_a_failed_compile_runs_again(builds):
    builds.files = {"a.c": "oops"}
    run = builds.twice("gcc -c a.c || echo failed")
    assert (run.counts, run.trace.obstacles) == ((0, 1), {"fails": 1})


def test_the_job_count_of_make_does_not_matter(builds):
    builds.files = {f"{name}.c": f"int {name};" for name in "abcdef"}
    builds.files["Makefile"] = "lib.so: a.o b.o c.o d.o e.o f.o\n\t$(CC) -shared $^ -o $@\n"
    assert builds.checked("make -s -j4", env={"JOBS": "4"}).counts == (0, 7)
    assert builds.checked("make -s -j1; make -q", env={"JOBS": "1"}).counts == (7, 0)


FULL = {"DEB_BUILD_OPTIONS": "parallel=2"}
SELECTED = {
    "DEB_BUILD_OPTIONS": "parallel=2 nocheck",
    "DEB_BUILD_PROFILES": "nocheck",
    "DH_INTERNAL_OPTIONS": "-a",
}


def test_another_kind_of_debian_build_replays_the_compiles_of_the_full_one(builds):
    builds.files = HELLO
    builds.run(BUILD, env=FULL)
    assert builds.checked(BUILD, env=SELECTED).counts == (2, 0)
    assert builds.checked(BUILD, env={"DEB_BUILD_OPTIONS": "noopt"}).counts == (0, 2)


def test_a_compile_that_can_read_the_profiles_runs_again_under_others(builds):
    script = "gcc -specs=profile.specs -c a.c"
    builds.files = {
        "a.c": "int a;",
        "profile.specs": "*cc1:\n+ %:getenv(DEB_BUILD_PROFILES function-sections)\n",
    }
    assert builds.twice(script, env={"DEB_BUILD_PROFILES": "-f"}).counts == (1, 0)
    assert builds.checked(script, env={"DEB_BUILD_PROFILES": "-fno-"}).counts == (0, 1)


@pytest.mark.parametrize(
    ("text", "replayed"),
    [
        ('__has_include("/usr/share/doc/bc/none.h")', 1),
        ('__has_include("/usr/share/doc/bc/copyright")', 0),
        ('__has_include("/usr/share/doc/bc/../dash/copyright")', 0),
    ],
)
def test_a_folder_may_go_if_nothing_was_found_by_way_of_it(builds, text, replayed):
    builds.files = {"a.c": f"#if {text}\nint found;\n#endif\n"}
    builds.packages = ["bc"]
    builds.run("gcc -fno-canonical-system-headers -c a.c")
    builds.packages = []
    assert builds.checked("gcc -fno-canonical-system-headers -c a.c").counts[0] == replayed


def test_a_later_step_replays_what_an_earlier_one_recorded(builds):
    builds.files = HELLO
    assert builds.checked(BUILD, "rm main main.o main.d", BUILD).counts == (2, 2)


@pytest.mark.parametrize("part", ["blobs/*", "records/*/*"])
def test_a_damaged_store_is_found_not_used_and_mended(builds, part):
    builds.files = HELLO
    builds.run(BUILD)
    assert reuse_damage(builds.store.folder, "test") is None
    for path in builds.store.contents.glob(part):
        path.write_bytes(path.read_bytes()[:-2] + b"!\0")
    assert "has changed" in reuse_damage(builds.store.folder, "test")
    assert builds.checked(BUILD).counts == (0, 2)
    assert builds.checked(BUILD).counts == (2, 0)


def test_the_policy_says_what_is_replayed_and_recorded(builds):
    builds.files = HELLO
    assert not builds.checked(BUILD, policy=ReusePolicy(record=False)).trace.recorded
    first = builds.run(BUILD).trace
    one = frozenset({min(first.recorded)})
    assert builds.checked(BUILD, policy=ReusePolicy(only=one)).trace.replayed == one
    assert builds.checked(BUILD, policy=ReusePolicy(only=frozenset())).counts == (0, 2)
    key = frozenset({min(first.ran)})
    run = builds.checked(BUILD, policy=ReusePolicy(never=key, record=False))
    assert (run.trace.ran, run.counts) == (key, (1, 1))
    bare = builds.checked(BUILD, policy=NO_REUSE).trace
    assert (bare.replayed, bare.recorded, dict(bare.paths)) == (set(), set(), dict(first.paths))


@pytest.mark.parametrize("backend", ["docker"])
def test_a_build_in_docker_is_traced_and_replayed(engine, builds):
    builds.files = HELLO
    run = builds.twice(BUILD)
    assert run.counts == (2, 0)
    assert "/usr/include/stdio.h" in dict(run.trace.paths)


def test_cmakes_probes_are_replayed_in_spite_of_their_random_names(builds):
    builds.packages = ["cmake"]
    builds.files = {
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.20)
            project(p C)
            include(CheckTypeSize)
            check_type_size(long LONG)
            try_run(RAN BUILT /tmp/b /build/src/main.c RUN_OUTPUT_VARIABLE SAID)
            file(WRITE /build/src/found "${LONG} ${SAID} ${CMAKE_C_IMPLICIT_LINK_LIBRARIES}")
        """,
        **HELLO,
    }
    script = "cmake -B /tmp/b > /dev/null"
    first, second = builds.run(script), builds.checked(script)
    assert second.trace.replayed == first.trace.recorded
    assert len(second.trace.replayed) > 10
    assert not second.trace.recorded
    assert set(second.trace.obstacles) <= {"fails"}
    builds.files["word.h"] = '#define WORD "two"\n'
    assert builds.checked(script).text("found").startswith("8 two")
