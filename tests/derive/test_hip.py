"""Bare sources that use HIP, on Debian's own hipcc."""

import pytest
import yaml
from support.cli import rocstack, write_files

# Without HIP's headers a kernel compiles in a fraction of the time.
KERNEL = """
    struct dim3 { unsigned x, y, z; };
    extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
    __attribute__((global)) void fill(int *out) { *out = 1; }
"""
START = "cmake_minimum_required(VERSION 3.21)\n"
LIBRARY = {
    "kernel.cpp": KERNEL,
    "extra/.keep": "",
    "CMakeLists.txt": START
    + """
        project(demo CXX)
        find_package(ROCM QUIET CONFIG)
        if(NOT ROCM_FOUND)
          include(FetchContent)
          FetchContent_Declare(tools GIT_REPOSITORY https://example.invalid/tools.git)
          FetchContent_MakeAvailable(tools)
        endif()
        include(ROCMInstallTargets)
        option(WITH_EXTRA "A submodule" ON)
        if(WITH_EXTRA)
          add_subdirectory(extra)
        endif()
        set(AMDGPU_TARGETS gfx900 gfx906 CACHE STRING "")
        find_package(hip REQUIRED)
        add_library(demo SHARED kernel.cpp)
        target_link_libraries(demo PRIVATE hip::device)
        install(TARGETS demo)
    """,
}


@pytest.fixture
def run(tmp_path, new_cache):
    env = {"ROCSTACK_CACHE_DIR": new_cache()}
    return lambda *arguments, status=0: rocstack(*arguments, env=env, cwd=tmp_path, status=status)


def settings(result):
    return {choice["name"]: choice["value"] for choice in result["chosen"]}


def built_targets(run, tmp_path, targets):
    """Build the manifest that `new` wrote. Gives the status, and the targets in the output."""
    graph = {"schema": 1, "container": "debian-trixie", "gpu": targets}
    write_files(tmp_path, {"graphs/own.yaml": yaml.dump(graph | {"components": {"demo": "dev"}})})
    status = run("build", "--graph", "own", "--json").json["components"]["demo"]["status"]
    (package,) = run("package", "demo", "--graph", "own", "-o", "out", "--json").json["packages"]
    (file,) = run("inspect", package, "--json").json["files"]
    return status, sorted(file["targets"])


def test_a_hip_library_needs_only_its_gpu_target_and_new_writes_what_was_chosen(tmp_path, run):
    write_files(tmp_path / "demo", LIBRARY)
    done = run("new", "demo", "demo", "--gpu", "gfx1030", "--json")
    result = done.json["components"]["demo"]
    assert result["build_depends"] == ["cmake", "hipcc", "rocm-cmake"]
    options = {"CMAKE_CXX_COMPILER": "hipcc", "WITH_EXTRA": "OFF"}
    assert settings(result) == options | {"AMDGPU_TARGETS": "gfx1030"}
    assert "trying git" not in done.stderr
    manifest = yaml.safe_load((tmp_path / "components/demo.yaml").read_text())
    assert (manifest["gpu"], manifest["cmake"]["options"]) == (
        {"option": "AMDGPU_TARGETS"},
        options,
    )
    assert built_targets(run, tmp_path, ["gfx1030"]) == ("cached", ["gfx1030"])

    again = run("derive", "./demo", "--gpu", "gfx1030")
    assert "Chose -D WITH_EXTRA=OFF: otherwise it needs a folder that" in again.stdout
    assert "reference build" not in again.stderr


def test_cmakes_hip_language_gets_the_clang_behind_hipcc(tmp_path, run):
    text = "project(demo HIP)\nadd_library(demo SHARED kernel.hip)\ninstall(TARGETS demo)\n"
    write_files(tmp_path / "demo", {"kernel.hip": KERNEL, "CMakeLists.txt": START + text})
    result = run("new", "demo", "demo", "--gpu", "gfx90c,gfx1030", "--json").json
    assert result["components"]["demo"]["build_depends"] == ["cmake", "hipcc"]
    assert built_targets(run, tmp_path, ["gfx90c", "gfx1030"]) == ("cached", ["gfx1030", "gfx90c"])


def makefile(flags=""):
    rule = f"$(ROCM_PATH)/bin/hipcc {flags} -c -o kernel.obj kernel.cpp"
    return {"kernel.cpp": KERNEL, "Makefile": f"ROCM_PATH ?= /opt/rocm\nall:\n\t{rule}\n"}


def test_a_makefile_is_told_where_hipcc_is_and_what_to_compile_for(tmp_path, run):
    write_files(tmp_path / "demo", makefile())
    result = run("new", "demo", "demo", "--gpu", "gfx1030", "--json").json
    assert result["components"]["demo"]["build_depends"] == ["hipcc"]
    assert built_targets(run, tmp_path, ["gfx90c", "gfx942"]) == ("built", ["gfx90c", "gfx942"])


def test_a_source_that_ignores_the_gpu_target_fails(tmp_path, run):
    write_files(tmp_path / "demo", makefile("--offload-arch=gfx900"))
    result = run(
        "derive", "./demo", "--gpu", "gfx1030", "--candidates", "hipcc", "--json", status=1
    )
    failure = result.json["components"]["demo"]["failure"]
    assert failure["kind"] == "gpu-target"
    assert "no code for gfx1030" in failure["message"]


def test_a_manifest_that_gives_hip_to_gcc_is_told_so(project):
    needed = ["cmake", "hipcc", "rocm-cmake"]
    project.component(
        "demo", LIBRARY, cmake={"options": {"WITH_EXTRA": "OFF"}}, build_depends=needed
    )
    assert project.components("build", status=1)["demo"]["failure"]["kind"] == "hip-compiler"
