"""What diagnose makes of output that takes a large toolchain, or bad luck, to provoke."""

import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocstack.diagnosis.failures import MACHINE_FAULTS, diagnose
from rocstack.diagnosis.rules.errors import ROWS

MAKE = "make[2]: *** [Makefile:7: all] Error 1"
TYPO = "a.c:3:5: error: expected ';' before 'return'"


def failure(text, step="build", status=2):
    return diagnose(step, status, None, textwrap.dedent(text).strip("\n").splitlines())


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("a.c:1:10: fatal error: 'hip/hip.h' file not found", "the header hip/hip.h"),
        ("clang-17: error: cannot find ROCm device library; provide its path", "device library"),
        ("ld.lld: error: unable to find library -lnuma", "the library numa"),
        ("/usr/bin/ld: cannot find -lelf: No such file or directory", "the library elf"),
        ("/usr/bin/env: 'python3': No such file or directory", "the program python3"),
        ("/bin/bash: ./gen: /usr/bin/ruby: bad interpreter: No such", "the file /usr/bin/ruby"),
        ('clang: error: unable to execute command: Executable "ld.lld" doesn\'t exist!', "ld.lld"),
        ("./gen: error while loading shared libraries: libz.so.1: cannot open shared object "
         "file: No such file or directory", "the shared library libz.so.1"),
        ('meson.build:3:6: ERROR: Dependency "libdrm" not found, tried pkgconfig', "libdrm"),
        ("/a/clang-offload-bundler: error: unable to find 'llvm-objcopy' in path", "llvm-objcopy"),
        ("meson.build:4:0: ERROR: Program 'flex' not found or not executable", "program flex"),
        ("configure.ac:5: error: possibly undefined macro: AC_PROG_LIBTOOL", "AC_PROG_LIBTOOL"),
        ("ninja: error: '/usr/lib/libx.so', needed by 'a', missing and no known rule", "libx.so"),
        ("dh: error: unable to load addon python3: Can't locate Debian/Debhelper/Sequence/"
         "python3.pm in @INC (you may need to install it)", "Sequence/python3.pm"),
        ("dpkg-checkbuilddeps: error: Unmet build dependencies: cmake (>= 3.20)", "package cmake"),
    ],
)  # fmt: skip
def test_what_is_missing_is_named(line, named):
    error = failure(f"[ 10%] Building a.o\n{line}\n{MAKE}")
    assert (error.kind, error.evidence[0]) == ("missing-dependency", line)
    assert named in error.message


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("clang++: error: invalid target ID 'gfx940'; format is a processor name", "gpu-target"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_35'", "gpu-target"),
        ("clang: error: cannot determine amdgcn architecture: no device", "gpu-target"),
        ("c++: fatal error: Killed signal terminated program cc1plus", "out-of-memory"),
        ("clang-17: error: unable to execute command: Killed", "out-of-memory"),
        ("collect2: fatal error: ld terminated with signal 9 [Killed]", "out-of-memory"),
        ("make[1]: *** [Makefile:3: big] Error 137", "out-of-memory"),
        ("/usr/bin/ld: final link failed: No space left on device", "disk-full"),
        ("a.c:9:1: fatal error: error writing to /tmp/a.s: No space left on device", "disk-full"),
        ("ERROR: No matching distribution found for joblib", "network"),
        ("/usr/bin/ld: a.o: undefined reference to `frob'", "compile"),
        ("a.c:2:3: error: implicit declaration of function 'frob'", "compile"),
        ("cc1: fatal error: gone.c: No such file or directory", "compile"),
        ("make: *** No rule to make target 'gone.c', needed by 'a'.  Stop.", "compile"),
    ],
)
def test_each_kind_of_failure_is_told_from_its_log(line, kind):
    error = failure(f"[ 10%] Building a.o\n{line}\n{MAKE}")
    assert (error.kind, error.evidence[0]) == (kind, line)
    assert error.hint


@pytest.mark.parametrize(
    "harmless",
    [
        "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)",
        "-- Looking for numa.h - not found",
        "checking for zlib.h... no",
        "/bin/sh: 1: git: not found\ncc -c b.c",
        "fatal: not a git repository (or any of the parent directories): .git",
        "curl: (6) Could not resolve host: example.invalid",
        "x.c:1:10: fatal error: x.h: No such file or directory\nmake: [x] Error 1 (ignored)",
        "expecting: write: No space left on device\nok 1",
        'Traceback (most recent call last):\n  File "/usr/bin/rocm_agent_enumerator", line 9\n'
        "FileNotFoundError: [Errno 2] No such file or directory: '/sys/class/kfd'",
        "Killed\nok 2",
        "malloc: Cannot allocate memory\nok 3",
    ],
)
def test_what_the_build_survived_is_not_the_cause(harmless):
    error = failure(f"{harmless}\n{TYPO}\n{MAKE}")
    assert (error.kind, error.evidence[0]) == ("compile", TYPO)


def test_quoted_source_is_no_machine_fault():
    error = failure(f'{TYPO}\n    3 |   puts("write: No space left on device")\n{MAKE}')
    assert error.kind == "compile"


def test_a_failing_test_may_print_anything():
    assert failure("expected: Cannot allocate memory", step="test").kind == "test"


def test_debhelpers_dump_of_the_probes_is_passed_over():
    error = failure("""
        checking for numa.h... no
        configure: error: libnuma is required
        \ttail -v -n \\+0 config.log
        ==> config.log <==
        conftest.c:9:10: fatal error: ac_nonexistent.h: No such file or directory
        configure:99: error: something else
        dh_auto_configure: error: ./configure --prefix=/usr returned exit code 1
        make: *** [debian/rules:4: binary] Error 25
    """)
    assert error.message == "build cannot find the header numa.h"
    assert error.evidence[0] == "configure: error: libnuma is required"


def test_ninja_shows_the_output_and_not_the_command():
    error = failure("""
        [1/2] Generating table
        FAILED: table
        cd /build/obj && ./generate --error-limit 3
        the table has a hole
        ninja: build stopped: subcommand failed.
    """)
    assert error.evidence[0] == "the table has a hole"


@pytest.mark.parametrize(
    "text",
    [
        "Compatibility with CMake < 3.5 has been removed from CMake.",
        "Policy CMP0053 may not be set to OLD behavior because this version of\n  CMake no "
        "longer supports it.",
    ],
)
def test_cmake_4_is_not_a_missing_package(text):
    error = failure(f"CMake Error at CMakeLists.txt:1 (cmake_policy):\n  {text}")
    assert error.kind == "cmake-version"
    assert error.evidence[0] == " ".join(text.split())


def test_an_old_cmake_leaves_it_to_pkg_config_to_name_the_module():
    error = failure("""
        --   Package 'libdrm', required by 'virtual:world', not found
        CMake Error at /usr/share/cmake-3.25/Modules/FindPkgConfig.cmake:607 (message):
          A required package was not found
    """)
    assert error.message == "build cannot find the pkg-config module libdrm"


def test_a_clone_is_a_download_even_where_git_is_absent():
    error = failure("CMake Error at x:9:\n  error: could not find git for clone of fmt-populate")
    assert error.message == "build tried to download fmt, and builds have no network"


GNU = "-- The CXX compiler identification is GNU 14.2.0"
NO_NVCC = "CMake Error at x.cmake:8 (message):\n  Failed to find nvcc."


@pytest.mark.parametrize(
    "text",
    [
        f"c++: error: unrecognized command-line option '--offload-arch=gfx1030'\n{MAKE}",
        f"c++: error: language hip not recognized\n{MAKE}",
        f"a.cpp:3:9: error: 'threadIdx' was not declared in this scope\n{MAKE}",
        "a.cpp:5:8: error: expected primary-expression before '<' token\n  5 | k<<<1, 1>>>();",
        f"{GNU}\n-- hip::amdhip64 is SHARED_LIBRARY\n{NO_NVCC}",
        f"{GNU}\nCMake Error at x:8 (message):\n  'hipcc' must be used as C++ compiler.",
    ],
    ids=["flag", "language", "builtin", "launch", "asks-for-nvcc", "own-check"],
)
def test_hip_that_is_given_to_gcc_is_told_from_a_missing_nvcc(text):
    error = failure(text)
    assert error.kind == "hip-compiler"
    assert "nvcc" not in error.message + error.hint


def test_a_cuda_project_that_lacks_nvcc_is_not_sent_to_hipcc():
    assert failure(f"{GNU}\n{NO_NVCC}").kind == "missing-dependency"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('Unknown CMake command "rocm_install".', "the CMake package ROCM"),
        (
            "include could not find requested file:\n\n    ROCMSetupVersion",
            "the CMake package ROCM",
        ),
        ("Failed to find ROCm root directory.", "the program hipcc"),
    ],
)
def test_an_error_that_only_implies_what_it_lacks(text, named):
    assert failure(f"CMake Error at x:1 (y):\n  {text}").message == f"build cannot find {named}"


def test_advice_to_fetch_submodules_means_a_missing_source():
    error = failure("CMake Error at x:1 (message):\n  Not found. Run git submodule update --init")
    assert error.kind == "missing-source"


CMAKE = "CMake Error at CMakeLists.txt:1 (x):\n  "
# One for each row of the table, in its order.
KNOWN = [
    f"{CMAKE}Compatibility with CMake < 3.5 has been removed from CMake.",
    f"{CMAKE}CMake 9.1 or higher is required.",
    "clang: error: invalid target ID 'gfx900;gfx906'",
    "clang: error: cannot determine amdgcn architecture: no device",
    "clang: error: unsupported HIP gpu architecture: gfx1300",
    "k.hip:1:2: error: local memory (70000) exceeds limit (65536) in 'k'",
    f"{CMAKE}CMAKE_HIP_COMPILER is set to the hipcc wrapper:",
    'h.h:1:2: error: ("Must define exactly one of __HIP_PLATFORM_AMD__ or another")',
    "c++: error: language hip not recognized",
    "error: option 'cf-protection=return' cannot be specified on this target",
    "clang: error: unknown argument: '-fno-canonical-system-headers'",
    "a.c:1:2: error: unused variable 'n' [-Werror=unused-variable]",
    "a.h:1:2: error: #error This library requires at least C++17",
    "a.c:1:2: error: return type defaults to 'int' [-Wimplicit-int]",
    "a.c:1:2: internal compiler error: Segmentation fault",
    "ld.lld: error: a.o: relocation R_X86_64_PC32 out of range: 3000000000",
    "make: /bin/sh: Argument list too long",
    "/usr/bin/ld: cannot find a.o: Too many open files",
    "/usr/bin/ld: a.o: relocation R_X86_64_32 can not be used; recompile with -fPIC",
    "ld.lld: error: version script assignment of 'V1' to symbol 'f' failed: symbol not defined",
    "ld.lld: error: Unknown attribute kind (86) (Producer: 'LLVM17.0.6' Reader: 'LLVM 15.0.7')",
    "a.sh: 3: Bad substitution",
    "error: externally-managed-environment",
    "sh: 1: sudo: not found",
    "mkdir: cannot create directory '/opt/rocm': Read-only file system",
]


@pytest.mark.parametrize(("row", "text"), list(zip(ROWS, KNOWN, strict=True)))
def test_each_known_error_gets_its_row(row, text):
    error = failure(f"{text}\n{MAKE}")
    assert error.kind == row.kind
    assert re.fullmatch(re.escape(row.message).replace(r"\{\}", ".+"), error.message)


def test_a_crash_is_found_outside_the_error_but_not_in_a_test():
    text = "PLEASE submit a bug report\n" + "frame\n" * 9 + "the job failed"
    assert (failure(text).kind, failure(text, step="test").kind) == ("compiler-crash", "test")


def test_a_test_that_needs_a_gpu_is_no_fault_of_the_targets():
    assert failure("hipErrorNoDevice", step="test").message.startswith("a test needs a GPU")


@pytest.mark.parametrize(
    "label",
    ["[runtime] ", "[a/b configure] [inner] ", "12: ", "job_1  | ", "llvm> ",
     "\x1b[1m<<x>>\x1b[0m ",
     "2026-01-01T10:00:00.123Z ", "[10:00:00] "],
)  # fmt: skip
def test_no_label_hides_an_error(label):
    said = [
        "CMake Error at x:1 (message):",
        "  It needs",
        "  more",
        "",
        "-- Configuring incomplete",
    ]
    error = diagnose("build", 1, None, [*(label + line for line in said), MAKE])
    assert error.evidence[0] == "It needs more"


def test_interleaved_jobs_do_not_tear_an_error_apart():
    error = failure("""
        [a] CMake Error at x:1 (message):
        [b] -- Looking for x.h
        [a]   It is broken
        [b] -- Configuring done
    """)
    assert error.evidence[0] == "It is broken"


PIECES = ["CMake Error at x:", "  ", "", "FAILED: x", "Traceback (most recent call last):", MAKE]
PIECES += [TYPO, "sh: 1: x: not found", "configure: error: ", "  Could NOT find ", "==> a <=="]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=20), max_size=12))
def test_any_output_gets_a_diagnosis(lines):
    error = diagnose("build", 1, None, lines)
    assert error.hint
    assert error.kind not in MACHINE_FAULTS


@pytest.mark.parametrize(
    "line",
    [
        f"/build/{'deep/' * 400}a.cc:1:10: fatal error: 'needle.h' file not found",
        f"a.cc:1:2: error: no match in Tuple<{'Sequence<1>, ' * 400}> for 'needle.h'",
        f"{'x/' * 900}a.cc:1:2: error: 'needle.h' file not found, in {'T<int>, ' * 400}",
    ],
    ids=["long path", "long type", "both"],
)
def test_a_long_line_keeps_the_error_and_the_name(line):
    (shown, *_) = failure(f"{line}\n{MAKE}").evidence
    assert len(shown) <= 400
    assert "error: " in shown
    assert "'needle.h'" in shown
