"""Each kind of failure, provoked by a small real build."""

import json

import pytest

CMAKE = "cmake_minimum_required(VERSION 3.16)\nproject(demo NONE)\n"
INSTALL = 'mkdir -p "$DESTDIR$PREFIX/share" && echo done > "$DESTDIR$PREFIX/share/done"'
HOG = """
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    int main(void) { memset(malloc(60 << 20), 1, 60 << 20); return sleep(2); }
"""


def failure_of(project, *options, name="demo"):
    result = project.components("build", name, *options, status=1)[name]
    assert result["status"] == "failed"
    assert result["failure"]["hint"]
    return result["failure"]


def cmake_failure(project, text, files=None):
    project.component("demo", {"CMakeLists.txt": text, **(files or {})}, build_depends=["cmake"])
    return failure_of(project)


@pytest.mark.parametrize(
    ("source", "step", "kind", "message", "evidence"),
    [
        ("#include <nosuch/x.h>", "cc -c a.c", "missing-dependency", "header nosuch/x.h", "x.h"),
        ("int main(){}", "cc a.c -lnosuch", "missing-dependency", "library nosuch", "-lnosuch"),
        ("all:\n\tnosuch", "make -f a.c", "missing-dependency", "program nosuch", "nosuch"),
        ("use No::Such;", "perl a.c", "missing-dependency", "Perl module No/Such.pm", "locate"),
        ("int main(){ return }", "git describe || cc a.c", "compile", "failed", "a.c:1:"),
        ("#include <string>\nuint32_t x;", "c++ -c a.c", "compiler-version", "older", "uint32_t"),
        ("", "sh -c 'kill -KILL $$'", "out-of-memory", "memory", "Killed"),
        ("", "ulimit -v 60000; cc -c a.c -x c /dev/zero", "out-of-memory", "memory", "memory"),
        ("int a;", "cc -S a.c -o - | cat > /dev/full", "disk-full", "full", "No space left"),
    ],
)
def test_a_step_that_fails_is_diagnosed(project, source, step, kind, message, evidence):
    project.component("demo", {"a.c": source + "\n"}, steps=[step])
    failure = failure_of(project)
    assert failure["kind"] == kind, failure
    assert message in failure["message"]
    assert evidence in failure["evidence"][0]


def test_the_component_that_supplies_a_header_is_named(project):
    project.component("base", steps=[INSTALL], outputs=["include/frob.h"])
    project.component("demo", {"a.c": "#include <frob.h>\n"}, steps=["cc -c a.c"])
    failure = failure_of(project)
    assert "the component base" in failure["message"]
    assert "add base to 'needs'" in failure["hint"]


def test_a_timeout_shows_the_last_words_of_the_step(project):
    project.component("demo", steps=["echo waiting for godot; sleep 600"])
    failure = failure_of(project, "--timeout", "3s")
    assert (failure["kind"], failure["evidence"]) == ("timeout", ["waiting for godot"])


def test_a_patch_that_no_longer_applies(project):
    (project.folder / "old.patch").write_text("--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-old\n+new\n")
    project.component("demo", {"a.c": "other\n"}, patches=["../old.patch"], steps=[INSTALL])
    failure = failure_of(project)
    assert failure["kind"] == "patch"
    assert failure["evidence"][0].startswith("a.c: Hunk #1 FAILED")


def test_a_download_is_named(project):
    url = "http://127.0.0.1:9/dep.tar.gz"
    fetch = f"include(FetchContent)\nFetchContent_Declare(dep URL {url})\n"
    failure = cmake_failure(project, CMAKE + fetch + "FetchContent_MakeAvailable(dep)\n")
    assert failure["kind"] == "network"
    assert url in failure["message"]


def test_a_cmake_package_is_named_and_an_optional_one_is_not(project):
    finds = "find_package(Doxygen)\nfind_package(nosuch REQUIRED)\n"
    failure = cmake_failure(project, CMAKE + finds)
    assert failure["message"] == "configure cannot find the CMake package nosuch"
    assert 'provided by "nosuch"' in failure["evidence"][0]


def test_too_old_a_cmake_is_named_as_the_cause(project):
    failure = cmake_failure(project, "cmake_minimum_required(VERSION 99.0)\n")
    assert failure["kind"] == "cmake-version"
    assert "99.0 or higher" in failure["evidence"][0]


def test_a_gpu_target_that_the_source_refuses(project):
    failure = cmake_failure(project, CMAKE + 'message(FATAL_ERROR "Unsupported target gfx803")\n')
    assert failure["kind"] == "gpu-target"


def test_an_empty_submodule_is_named_as_the_cause(project):
    (project.folder / "sources/demo/extern/json").mkdir(parents=True)
    files = {".gitmodules": '[submodule "json"]\n\tpath = extern/json\n'}
    failure = cmake_failure(project, CMAKE + "add_subdirectory(extern/json)\n", files)
    assert failure["kind"] == "missing-source"
    assert "folder extern/json is empty" in failure["message"]


def test_a_kill_for_memory_is_retried_with_fewer_jobs_and_remembered(project):
    hogs = 'for n in $(seq "$JOBS"); do ./hog & done; wait'
    limits = ("--jobs", "2", "--memory", "100M")
    project.component("demo", {"hog.c": HOG}, steps=["cc -o hog hog.c", hogs, INSTALL])
    assert "trying again with -j1" in project.run("build", *limits).stderr
    (record,) = project.cache.glob("latest/*.json")
    assert json.loads(record.read_text())["measures"]["peak_memory"] >= 60 << 20

    project.component("demo", {"hog.c": HOG, "NEWS": "2"}, steps=["cc -o hog hog.c", hogs, INSTALL])
    again = project.run("build", *limits).stderr
    assert "built in" in again
    assert "trying again" not in again


def test_jobs_beyond_the_limit_are_named_as_the_cause_of_a_kill_for_memory(project):
    hogs = "for n in 1 2 3; do ./hog & done; wait"
    project.component(
        "demo", {"hog.c": HOG.replace("(2)", "(30)")}, steps=["cc -o hog hog.c", hogs]
    )
    failure = failure_of(project, "--jobs", "1", "--memory", "100M")
    assert failure["kind"] == "out-of-memory"
    assert "jobs ran at once, though the limit was 1" in failure["message"]
    assert "more memory" not in failure["hint"]


def test_tests_may_need_a_later_component(project):
    check = 'grep done "$PREFIX/share/done"'
    own = 'mkdir -p "$DESTDIR$PREFIX/share" && touch "$DESTDIR$PREFIX/share/early"'
    project.component("demo", steps=[own], test=[check], test_needs=["later"])
    project.component("later", steps=[INSTALL], needs=["demo"])
    assert project.components("build", "demo", "--test")["later"]["status"] == "built"

    project.component("demo", steps=[own], test=["echo 2 != 3; false"], test_needs=["later"])
    failure = failure_of(project, "--test")
    assert (failure["kind"], failure["evidence"][0]) == ("test", "2 != 3")
