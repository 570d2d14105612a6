"""The cause of a failure, and its tie to a removed package, in the output of real tools."""

import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import write_files
from support.needs import require_program

from rocstack.diagnosis.cause import cause_of

pytestmark = pytest.mark.tools

GONE = {
    "libgone-dev": ["/usr/include/gone.h", "/usr/lib/libgone.so", "/usr/lib/pkgconfig/gone.pc"],
    "tools": ["/usr/bin/gonetool", "/usr/lib/gone/libgoneBasic.a"],
    "python3-lost": ["/usr/lib/python3/dist-packages/gonemod/__init__.py"],
    "liblost-perl": ["/usr/share/perl5/Gone/Away.pm"],
    "rocstack-thunk": ["/opt/rocm/lib/cmake/gonekmt/gonekmt-config.cmake"],
    "rocm-cmake": ["/usr/share/rocmcmakebuildtools/cmake/GoneSetupVersion.cmake"],
    "rocm-device-libs-17": [],
}
OTHER = {"bc": ["/usr/bin/bc"], "libnuma-dev": ["/usr/include/numa.h"]}
PROJECT = "cmake_minimum_required(VERSION 3.16)\nproject(demo NONE)\n"
SOURCES = {"a.c": "#include <gone.h>\n", "main.c": "int main(void) { return 0; }\n"}
CHECK = 'command -v gonetool || { echo "gonetool not found!"; exit 1; }'


@pytest.fixture
def fail(tmp_path):
    def run(command, files=None):
        for program in ("cmake", "ninja", "node", "clang-19"):
            if program in command.lower():
                require_program(program)
        write_files(tmp_path, {**SOURCES, **(files or {})})
        done = subprocess.run(
            ["sh", "-ec", command],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode
        return lambda removed: cause_of(done.stdout.splitlines(), done.returncode, removed, command)

    return run


def assert_stated(cause, named):
    assert (cause(GONE).tie, named in cause(GONE).lines[0]) == ("stated", True), cause(GONE)
    assert cause(OTHER).tie == "none"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("gonetool -v", "gonetool: "),
        ("cc -c a.c", "gone.h"),
        ("cc main.c -lgone", "-lgone"),
        ("perl -MGone::Away -e1", "Gone/Away.pm"),
        (f"{sys.executable} -c 'import gonemod'", "gonemod"),
        ("clang-19 -x hip --offload-arch=gfx900 --rocm-path=. -c main.c", "ROCm device library"),
    ],
)
@pytest.mark.parametrize("runner", ["", "make", "ninja"])
def test_a_tools_fatal_error_states_the_cause(fail, runner, command, named):
    files = {
        "Makefile": f"out.o:\n\t{command}\n",
        "build.ninja": f"rule r\n  command = {command}\nbuild out.o: r\n",
    }
    assert_stated(fail(runner or command, files), named)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("find_package(gonekmt 1.0 REQUIRED)", '"gonekmt"'),
        ("find_package(PkgConfig)\npkg_check_modules(G REQUIRED gone)", "gone"),
        ("find_program(TOOL gonetool REQUIRED)", "gonetool"),
        ("include(GoneSetupVersion)", "GoneSetupVersion"),
        ("include(FindPackageHandleStandardArgs)\nset(LibGone_FIND_REQUIRED 1)\n"
         "find_package_handle_standard_args(LibGone DEFAULT_MSG LIBGONE_LIBRARIES)", "LibGone"),
        ('message(FATAL_ERROR "The imported target \\"goneBasic\\" references the file\n'
         '   \\"/usr/lib/gone/libgoneBasic.a\\"\nbut this file does not exist.")', "goneBasic.a"),
        ('add_custom_target(a ALL COMMAND $<TARGET_FILE:gonetool>)', "gonetool"),
        ("enable_language(C)\nadd_executable(a main.c)\ntarget_link_libraries(a Gone::Gone)",
         "Gone::Gone"),
        ("set(ENV{CXX} gonetool)\nenable_language(CXX)", "gonetool"),
        ("set(CMAKE_CXX_COMPILER /usr/bin/gonetool)\nenable_language(CXX)", "gonetool"),
        ("set(CMAKE_C_COMPILER ${CMAKE_SOURCE_DIR}/wrapper)\nenable_language(C)",
         "gonetool: not found"),
    ],
)  # fmt: skip
def test_cmakes_fatal_error_states_the_cause(fail, text, named):
    files = {"CMakeLists.txt": f"{PROJECT}{text}\n", "wrapper": '#!/bin/sh\ngonetool "$@"\n'}
    assert_stated(fail("chmod +x wrapper; cmake -B obj", files), named)


def test_a_download_in_place_of_a_removed_package_states_the_cause():
    lines = [
        "-- ROCm CMake not found. Fetching...",
        "CMake Error at cmake/Dependencies.cmake:40 (message):",
        "  error: downloading",
        "  'https://example.invalid/ROCm/rocm-cmake/archive/develop.zip' failed",
        "",
        "-- Configuring incomplete, errors occurred!",
    ]
    assert_stated(lambda removed: cause_of(lines, 1, removed), "rocm-cmake")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_generators_own_outcry_states_the_cause(fail, generator):
    text = (
        "add_custom_command(OUTPUT t.h COMMAND sh ../check)\nadd_custom_target(t ALL DEPENDS t.h)"
    )
    files = {"CMakeLists.txt": PROJECT + text, "check": CHECK}
    assert_stated(fail(f"cmake -B obj -G '{generator}'; cmake --build obj", files), "gonetool not")


@pytest.mark.parametrize(
    "probe",
    [
        "gonetool -v",
        "cc -c a.c",
        "cc main.c -lgone",
        "perl -MGone::Away -e1",
        f"{sys.executable} -c 'import gonemod'",
        "echo 'gonetool not found!'",
    ],
)
@pytest.mark.parametrize(
    "flake", ["exit 1", "echo the race was lost; exit 1", "cc -c -Dint=1 main.c"]
)
@pytest.mark.parametrize("runner", ["", "sh script", "make", "make out.o", "ninja"])
def test_a_probe_before_an_unrelated_failure_is_only_mentioned(fail, runner, probe, flake):
    script = f"{probe} || true; {flake}"
    files = {
        "script": script,
        "Makefile": f"all:\n\t@{script}\nout.o:\n\t{script}\n",
        "build.ninja": f"rule r\n  command = {script}\nbuild out.o: r\n",
    }
    cause = fail(runner or script, files)(GONE)
    assert cause.tie == "mentioned"
    assert "gone" in cause.lines[0].lower()


@pytest.mark.parametrize("runner", ["make", "ninja"])
def test_a_missing_command_that_a_rule_survives_is_only_mentioned(fail, runner):
    files = {
        "script": "gonetool; exit 1",
        "Makefile": "out.o:\n\tsh script\n",
        "build.ninja": "rule r\n  command = sh script\nbuild out.o: r\n",
    }
    assert fail(runner, files)(GONE).tie == "mentioned"


@pytest.mark.parametrize(
    ("command", "first"),
    [
        ("node -e 'require(\"left-pad\")'", "Error: Cannot find module 'left-pad'"),
        ("perl -MData::Dumper -e 'die \"bad table\\n\", Dumper([1..9, {a => 1}])'", "bad table"),
        ("""printf '{\\n  "error": "no licence",\\n  "at": [\\n    1\\n  ]\\n}\\n'; false""",
         '"error": "no licence",'),
        ("perl -e 'system(\"cat nothing\") == 0 or die'", "cat: nothing: No such file"),
        ("perl -e 'system(\"cat nothing\") and die \"cat failed: $?\"'", "cat: nothing: No such"),
        (f"{sys.executable} -c 'import subprocess as s; s.check_call([\"cat\", \"nothing\"])'",
         "cat: nothing: No such file"),
        ("cmake -P run.cmake", "cat: nothing: No such file"),
        ("cmake -E env cat nothing", "cat: nothing: No such file"),
        ("cat nothing || echo 'dh_install: error: Aborting due to earlier error'; false",
         "cat: nothing: No such file"),
    ],
)  # fmt: skip
def test_the_evidence_is_not_a_dump_or_a_wrappers_last_words(fail, command, first):
    files = {
        "script": command,
        "Makefile": "all:\n\t@sh script\n",
        "run.cmake": "execute_process(COMMAND cat nothing COMMAND_ERROR_IS_FATAL ANY)",
    }
    if "node" in command or "cmake" in command:
        require_program(command.split()[0])
    assert fail("make", files)({}).lines[0].startswith(first)


def test_debhelpers_error_states_the_cause():
    lines = [
        "dh binary --with gone",
        "dh: error: unable to load addon gone: Can't locate Gone/Away.pm in @INC (you may need it)",
        "BEGIN failed--compilation aborted at (eval 5) line 1.",
        "make: *** [debian/rules:4: binary] Error 255",
        "dpkg-buildpackage: error: debian/rules binary subprocess returned exit status 2",
    ]
    assert_stated(lambda removed: cause_of(lines, 2, removed), "Gone/Away.pm")


def test_runs_that_fail_alike_have_one_signature(fail):
    script = 'echo "error: job $$ cannot lock $(mktemp -u) at $(date +%N)"; exit 3'
    first, second = fail(script)({}), fail(script)({})
    assert first.lines != second.lines
    assert first.signature == second.signature
    assert first.signature != fail("echo error: something else; exit 3")({}).signature


def test_a_long_line_is_not_cut_before_the_name():
    line = f"{'deep/' * 150}a.c:1:10: fatal error: gone.h: No such file or directory"
    assert "gone.h: No such file" in cause_of([line], 1, GONE).lines[0]


PIECES = ["CMake Error at x:", "  ", "", "FAILED: x", "Traceback (most recent call last):", "];"]
PIECES += [
    "make: *** [x] Error 1",
    "sh: 1: gonetool: not found",
    "ninja: build stopped",
    "Died at ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=20), max_size=12))
def test_any_output_has_a_cause(lines):
    assert cause_of(lines, 1, GONE).lines[0]


def test_a_linker_that_clang_cannot_run_is_stated_among_parallel_jobs():
    lines = [
        "[  4%] Generating kernel_gfx900",
        'clang-17: error: unable to execute command: Executable "ld.lld" doesn\'t exist!',
        "[  5%] Building CXX object a.cpp.o",
        "clang-17: error: ld.lld command failed with exit code 1 (use -v to see invocation)",
        "gmake[2]: *** [k/CMakeFiles/k.dir/build.make:73: k/kernel_gfx900] Error 1",
        "gmake[1]: *** Waiting for unfinished jobs....",
        "a.cpp:3:1: warning: unused variable",
        "gmake: *** [Makefile:156: all] Error 2",
    ]
    cause = cause_of(lines, 2, {"lld-17": ["/usr/lib/llvm-17/bin/ld.lld"]})
    assert (cause.tie, cause.lines) == ("stated", (lines[1],))


def test_symbols_that_a_library_loses_are_tied_to_a_removed_library(fail):
    require_program("dpkg-gensymbols")
    files = {"old.symbols": "libdemo.so.1 libdemo1 #MINVER#\n gone_init@Base 1\n main@Base 1\n"}
    build = "mkdir -p tree/lib; cc -shared -Wl,-soname,libdemo.so.1 main.c -o tree/lib/l.so"
    check = "dpkg-gensymbols -Ptree -plibdemo1 -v2 -Iold.symbols -Onew.symbols"
    gave_up = "echo 'dh_makeshlibs: error: failing due to earlier errors'; exit 25"
    cause = fail(f"{build}; {check} || {{ {gave_up}; }}", files)
    assert_stated(cause, "disappeared")
    assert "gone_init" in cause(GONE).lines[1]
