"""Deriving from lists that lack something, in real roots and with the real Contents index."""

import gzip
import json
import re

import pytest

from rocstack.derive.discovery.hints import optional_clues
from rocstack.diagnosis import guesses
from rocstack.diagnosis.clues import Clue
from rocstack.distro.contents import Contents, write_contents

BIN = 'install -D demo "$DESTDIR$PREFIX/bin/demo"'
ZLIB = "#include <zlib.h>\nint main(void) { return !zlibVersion(); }\n"
MAIN = "int main(void) { return 0; }\n"


def header(name, text="#define ANSWER 42"):
    target = f'"$DESTDIR$PREFIX/include/{name}"'
    return [f'mkdir -p "$DESTDIR$PREFIX/include" && echo "{text}" > {target}']


def derived(project, *options, status=0):
    return project.components("derive", "demo", *options, status=status)["demo"]


def test_an_empty_list_is_filled_in_and_a_repeat_builds_nothing(project):
    optional = "#if __has_include(<unpackaged.h>) || __has_include(<numa.h>)\nint numa;\n#endif\n"
    steps = ["cc -o demo a.c -lz", "xxd a.c > /dev/null", BIN]
    project.component("demo", {"a.c": ZLIB + optional}, steps=steps)
    result = derived(project)
    assert result["build_depends"] == result["added"] == ["xxd", "zlib1g-dev"]
    assert "zlib.h" in result["witnesses"]["zlib1g-dev"]["evidence"].splitlines()[0]
    assert result["hints"] == ["numa.h (libnuma-dev)"]

    again = project.run("derive", "demo", "--json")
    assert again.json["components"]["demo"] == result
    assert not re.search("reference build|trying|trials", again.stderr)

    project.component("other", {"a.c": ZLIB}, steps=steps)
    failure = project.components("build", "other", status=1)["other"]["failure"]
    assert "the package zlib1g-dev" in failure["message"]


def test_a_module_that_python_missed_is_tried_before_the_words_of_the_complaint(project):
    code = """
        cmake_minimum_required(VERSION 3.20)
        project(demo NONE)
        execute_process(COMMAND python3 -c "import ply" RESULT_VARIABLE status)
        if(status)
          message(FATAL_ERROR "The \\"Parser\\" Python3 package is not installed.")
        endif()
        install(FILES CMakeLists.txt DESTINATION share)
    """
    project.component(
        "demo", {"CMakeLists.txt": code}, cmake={}, build_depends=["cmake", "python3"]
    )
    assert re.findall("trying (.*)", project.run("build", "--mend").stderr)[0] == "python3-ply"


def test_a_compile_error_adds_nothing(project):
    project.component("demo", {"a.c": "int main(){ return }\n"}, steps=["xxd a.c || cc a.c"])
    result = project.run("derive", "demo", "--json", status=1)
    assert result.json["components"]["demo"]["failure"]["kind"] == "compile"
    assert "trying" not in result.stderr


def test_a_guess_that_does_not_help_is_dropped(project):
    project.component("demo", steps=["echo 'xxd not found' >&2; exit 1"])
    failure = derived(project, status=1)["failure"]
    assert failure["kind"] == "missing-dependency"
    assert "xxd did not help" in failure["hint"]
    assert "found so far" not in failure["hint"]


def test_a_silent_failure_is_solved_from_the_trace(project):
    project.component("demo", {"a.c": MAIN}, steps=["command -v xxd", "cc -o demo a.c", BIN])
    assert derived(project)["added"] == ["xxd"]


def test_an_addition_that_only_changes_the_output_is_taken_back(project):
    # One error names both programs, but the build passes with xxd alone.
    check = "command -v xxd || { echo 'Error: used but set to NOTFOUND: XXD, BC'; exit 1; }"
    steps = [check, "{ command -v bc || true; } > demo", BIN]
    project.component("demo", steps=steps)
    result = project.run("derive", "demo", "--json")
    assert "trying xxd, bc" in result.stderr
    assert result.json["components"]["demo"]["build_depends"] == ["xxd"]


def test_a_late_failure_keeps_the_objects_that_are_still_right(project):
    files = {
        "same.c": "#if __has_include(<numa.h>)\nint numa;\n#endif\nint same;\n",
        "stale.c": '#if __has_include(<zlib.h>)\nchar *z = "with zlib";\n#endif\n',
        "a.c": ZLIB,
    }
    steps = ["cc -c same.c; cc -c stale.c; cc -c a.c", "cc -o demo *.o -lz", BIN]
    project.component("demo", files, steps=steps, build_depends=["libnuma-dev"])
    result = derived(project)
    assert result["witnesses"]["libnuma-dev"]["kind"] == "changes-output"
    (reference,) = project.cache.glob("references/*")
    assert b"with zlib" in (reference / "tree/usr/bin/demo").read_bytes()
    (build,) = project.cache.glob("builds/*/record.json")
    # Of the three compiles and the link, only that of same.c stands from the failed attempt.
    assert json.loads(build.read_text())["reused"] == 1


def test_an_object_is_not_kept_past_a_header_that_the_build_now_writes(project):
    files = {"a.c": f'#if __has_include("made.h")\nchar *made = "with made.h";\n#endif\n{MAIN}'}
    steps = ["if command -v xxd; then touch made.h; fi", "cc -c a.c", "xxd a.c", "cc -o demo a.o"]
    project.component("demo", files, steps=[*steps, BIN])
    assert derived(project)["added"] == ["xxd"]
    (reference,) = project.cache.glob("references/*")
    assert b"with made.h" in (reference / "tree/usr/bin/demo").read_bytes()


def test_a_component_comes_before_the_distributions_copy_and_is_built_on_demand(project):
    source = "#include <numa.h>\nint main(void) { return ANSWER; }\n"
    project.component("demo", {"a.c": source}, steps=["cc -o demo a.c", BIN])
    # Its header needs a package that building it does not.
    steps = header("numa.h", "#include <zlib.h>\n#define ANSWER 42")
    project.component("own", steps=steps, debian={"dev": ["libnuma-dev"]})
    results = project.components("derive", "demo")
    assert results["demo"]["needs"] == ["own"]
    assert results["demo"]["build_depends"] == ["zlib1g-dev"]
    assert results["own"]["status"] == "derived"


def test_a_provided_component_is_preferred(project):
    project.provided("compression", "zlib1g-dev", "xxd")
    project.component("demo", {"a.c": ZLIB}, steps=["cc -o demo a.c -lz", BIN])
    result = derived(project)
    assert result["needs"] == result["added"] == ["compression"]
    assert result["build_depends"] == ["zlib1g-dev"]


def test_a_stand_in_does_not_stay_only_for_what_it_pulls_in(project):
    project.provided("tools", "xxd", "libpng-dev")
    steps = ["xxd a.c", "cc -o demo a.c -lz", BIN]
    project.component("demo", {"a.c": ZLIB}, steps=steps, needs=["tools"])
    result = derived(project)
    assert (result["build_depends"], result["added"]) == (["xxd", "zlib1g-dev"], ["zlib1g-dev"])


def test_an_earlier_component_with_no_telling_name_is_known_by_its_files(project):
    project.component("first", steps=["sleep 3", *header("qqfrob.h")])
    files = {"a.c": f"#include <qqfrob.h>\n{MAIN}"}
    project.component("demo", files, steps=["cc -o demo a.c", BIN])
    assert project.components("derive", "--jobs", "2")["demo"]["needs"] == ["first"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_components_that_ask_for_each_other_fail_and_do_not_hang(project, jobs):
    for name, other in (("qqa", "qqb"), ("qqb", "qqa")):
        files = {"a.c": f"#include <{other}.h>\n"}
        project.component(name, files, steps=["cc -c a.c", *header(f"{name}.h")])
    results = project.components("derive", "--jobs", jobs, "--keep-going", status=1)
    hints = " ".join(result["failure"]["hint"] for result in results.values())
    assert re.search(r"needs qq[ab] itself", hints)


def test_from_order_finds_the_tree(project):
    project.component("one", steps=header("one.h"))
    project.component("two", steps=header("two.h"))
    project.component("demo", {"a.c": f"#include <one.h>\n{MAIN}"}, steps=["cc -o demo a.c", BIN])
    results = project.components("derive", "--from-order")
    assert {name: r["needs"] for name, r in results.items()} == {
        "one": [],
        "two": [],
        "demo": ["one"],
    }


INDEX = """\
usr/bin/clang-19                                   devel/clang-19
usr/include/c10/util/numa.h                        libdevel/libtorch-dev
usr/include/numa.h                                 libdevel/libnuma-dev
usr/lib/llvm-19/lib/libclangAST.a                  libdevel/libclang-19-dev
usr/lib/python3/dist-packages/yaml/__init__.py     python/python3-yaml
usr/lib/python3/dist-packages/fast.cpython-313-x86_64-linux-gnu.so python/python3-fast
usr/lib/x86_64-linux-gnu/cmake/fmt/fmt-config.cmake libdevel/libfmt-dev
usr/lib/x86_64-linux-gnu/libelf.so                 libdevel/libelf-dev,libs/elf-compat
usr/lib/x86_64-linux-gnu/pkgconfig/libdrm.pc       libdevel/libdrm-dev
usr/share/doc/x/examples/include/numa.h            doc/x-doc
usr/share/perl5/File/Which.pm                      perl/libfile-which-perl
"""


@pytest.mark.parametrize(
    ("kind", "name", "packages"),
    [
        ("header", "numa.h", ["libnuma-dev"]),
        ("library", "elf", ["libelf-dev", "elf-compat"]),
        ("name", "LibElf", ["libelf-dev", "elf-compat"]),
        ("pkg-config", "libdrm", ["libdrm-dev"]),
        ("cmake", "fmt", ["libfmt-dev"]),
        ("python", "yaml", ["python3-yaml"]),
        ("python", "fast", ["python3-fast"]),
        ("perl", "File/Which.pm", ["libfile-which-perl"]),
        ("program", "clang-17", ["clang-17"]),
        ("file", "/usr/lib/llvm-17/lib/libclangAST.a", ["libclang-17-dev"]),
        ("header", "nowhere.h", []),
    ],
)
def test_from_a_clue_to_packages(tmp_path, kind, name, packages):
    (tmp_path / "Contents.gz").write_bytes(gzip.compress(INDEX.encode()))
    write_contents([tmp_path / "Contents.gz"], tmp_path / "files.sqlite")
    clue, lookup = Clue(kind, name), Contents(tmp_path / "files.sqlite").files
    paths = guesses.wanted_paths(clue, [])
    assert guesses.packages_with(paths, guesses.words_of(clue), lookup) == packages


def test_a_neighbours_package_stands_for_its_kin():
    names = {"libboost1.83-dev", "libboost1.88-dev", "libboost-dev", "xxd"}
    assert guesses.in_suite("libboost1.90-dev", names) == ["libboost1.88-dev"]
    assert guesses.in_suite("libnew-dev", names) == []


def test_hints_leave_out_probes_for_other_systems():
    log = [
        "checking for minix/config.h... no",
        "checking for gawk... no",
        "-- Looking for pthread_create in pthreads - not found",
        "-- Could NOT find ZLIB (missing: ZLIB_LIBRARY)",
    ]
    names = ("zlib.h", "tbb/tbb.h", "numa.h", "stddef.h")
    missed = [f"/usr/{folder}/{name}" for name in names for folder in ("local/include", "include")]
    clues = optional_clues(log, missed, ["/usr/lib/gcc/include/stddef.h"])
    assert [clue.name for clue in clues] == ["ZLIB", "numa.h"]


def test_the_tools_that_cpack_looks_for_are_never_guessed():
    missed = [f"/usr/bin/{name}" for name in ("xxd", "rpmbuild", "makensis", "dpkg-deb", "rpm")]
    assert guesses.lately_missed([*missed, "/usr/bin/ccmake"], [], 20) == ["/usr/bin/xxd"]


def test_a_download_is_put_down_to_the_last_cmake_package_that_was_not_found():
    missed = [f"/usr/{name}Config.cmake" for name in ("Early", "Frob", "hip")]
    used = ["/usr/lib/cmake/hip/hip-config.cmake"]
    assert guesses.last_missed_package(missed, used) == [Clue("cmake", "Frob")]
