"""What is chosen for a bare source, from its build files and from a failure's text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import write_files

from rocstack.derive.autodetect.advice import Adviser
from rocstack.derive.autodetect.cmake_outline import CMakeProject
from rocstack.derive.autodetect.cmake_syntax import calls_in, truth_of
from rocstack.diagnosis.failures import diagnose
from rocstack.execution.executor import StepFailure

HIP = "find_package(hip REQUIRED)\ntarget_link_libraries(a hip::device)\n"
HIPCC = {"CMAKE_CXX_COMPILER": "hipcc"}
LANGUAGE = {"CMAKE_HIP_COMPILER": "clang++-17", "CMAKE_HIP_ARCHITECTURES": "gfx1030"}
OPTIONAL = f'option(USE_HIP "" OFF)\nif(USE_HIP)\n{HIP}endif()'


class Toolchain:
    prefix = "/usr"

    def clang(self):
        return "clang++-17"

    def cmake_folder(self):
        return "/modules"


def adviser(folder, text, options=None, targets=("gfx1030",), files=None):
    write_files(folder, {"CMakeLists.txt": text, **(files or {})})
    return Adviser(CMakeProject(folder, "."), "", options or {}, {}, targets, Toolchain())


def settings(choices):
    return {choice["name"]: choice["value"] for choice in choices}


def remedies(adviser, text):
    lines = text.splitlines()
    failure = StepFailure(diagnose("configure", 1, None, lines), 0, 1, lines)
    return [(settings(r.choices), r.is_last_resort) for r in adviser.remedies(failure, ())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HIP, HIPCC | {"GPU_TARGETS": "gfx1030"}),
        (f'set(AMDGPU_TARGETS all CACHE STRING "")\n{HIP}', HIPCC | {"AMDGPU_TARGETS": "gfx1030"}),
        (
            f'set(AMDGPU_TARGETS "" CACHE STRING "")\nset(GPU_TARGETS all CACHE STRING "")\n{HIP}',
            HIPCC | {"GPU_TARGETS": "gfx1030"},
        ),
        (
            f'set(ARCHS gfx90a CACHE STRING "")\n{HIP}foreach(arch IN LISTS ARCHS)\n'
            "add_compile_options(--offload-arch=${arch})\nendforeach()",
            HIPCC | {"ARCHS": "gfx1030", "GPU_TARGETS": "gfx1030"},
        ),
        ("project(a LANGUAGES CXX HIP)", LANGUAGE),
        (
            "if(NOT MINE)\nset(MINE gfx90a)\nendif()\nset(CMAKE_HIP_ARCHITECTURES ${MINE})\n"
            "ENABLE_LANGUAGE( HIP )",
            LANGUAGE | {"MINE": "gfx1030"},
        ),
        (
            "find_package(HIP MODULE)\nhip_add_library(a a.cpp)",
            {
                "CMAKE_MODULE_PATH": "/modules",
                "GPU_TARGETS": "gfx1030",
                "HCC_AMDGPU_TARGET": "${GPU_TARGETS_COMMAS}",
            },
        ),
        ("find_package(hip REQUIRED)\ntarget_link_libraries(a hip::host)", {}),
        ("project(HIP C)", {}),
        (f"#[[\n{HIP}]]\n# enable_language(HIP)", {}),
        (f"if(WIN32)\n{HIP}endif()", {}),
        (OPTIONAL, {}),
        (f'set(API cpu CACHE STRING "")\nif(API STREQUAL "hip")\n{HIP}endif()', {}),
    ],
    ids=[
        *("package", "older-name", "both-names", "own-variable", "language", "own-fallback"),
        *("module", "host-only", "named-hip", "comments", "windows", "off", "other-back-end"),
    ],
)
def test_what_a_cmake_project_is_told(tmp_path, text, expected):
    assert settings(adviser(tmp_path, text).at_first()) == expected


def test_only_the_files_that_the_project_reads_count(tmp_path):
    files = {"modules/Gpu.cmake": "enable_language(HIP)", "samples/CMakeLists.txt": HIP}
    text = "list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR}/modules)\ninclude(Gpu)"
    assert settings(adviser(tmp_path, text, files=files).at_first()) == LANGUAGE


def test_nothing_outside_the_source_is_read_and_a_cycle_ends(tmp_path):
    write_files(tmp_path, {"outside.cmake": HIP, "src/a": ""})
    (tmp_path / "src/link.cmake").symlink_to("../outside.cmake")
    text = "include(../outside.cmake)\ninclude(link.cmake)\nadd_subdirectory(.)\nendif()\nelse()"
    assert adviser(tmp_path / "src", text).at_first() == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, HIPCC | {"GPU_TARGETS": "gfx1030"}),
        ({"CMAKE_CXX_COMPILER:FILEPATH": "clang++"}, {"GPU_TARGETS": "gfx1030"}),
        ({"AMDGPU_TARGETS": "gfx900"}, HIPCC),
    ],
)
def test_the_users_own_options_win(tmp_path, options, expected):
    assert settings(adviser(tmp_path, OPTIONAL, {"USE_HIP": "ON"} | options).at_first()) == expected


def test_with_no_targets_a_doubtful_use_of_hip_waits_for_a_failure(tmp_path):
    doubtful = adviser(tmp_path, f"if(EXISTS /somewhere)\n{HIP}endif()", targets=())
    assert doubtful.at_first() == []
    said = 'CMake Error at x:1 (y):\n  Could not find a package configuration file provided by "{}"'
    assert remedies(doubtful, said.format("hip")) == [(HIPCC | {"GPU_TARGETS": ""}, False)]
    assert remedies(doubtful, said.format("fmt")) == []


def test_a_makefiles_own_target_variable_is_overridden():
    text = "ARCH = gfx90a\nall:\n\thipcc --offload-arch=$(ARCH) a.cpp\n"
    chosen = Adviser(None, text, {}, {}, ("gfx90c", "gfx942"), Toolchain()).at_first()
    assert settings(chosen) == {"MAKEFLAGS": "ARCH=${GPU_TARGETS_COMMAS}"}


GUARDED = """
    option(ALL "" ON)
    option(SYSTEM_COPY "" OFF)
    option(IDLE "" ON)
    if(ALL AND (IDLE OR UNIX))
      add_subdirectory(part)
    endif()
"""
PART = {"part/CMakeLists.txt": "if(SYSTEM_COPY)\nelse()\n  fetch(\n x)\nendif()"}
DOWNLOAD = """CMake Error at /usr/share/cmake/Fetch.cmake:9 (message):
  error: could not find git for clone of x-populate
Call Stack (most recent call first):
  part/CMakeLists.txt:3 (fetch)
"""


def test_the_options_that_avoid_a_download_come_nearest_first_and_after_packages(tmp_path):
    found = remedies(adviser(tmp_path, GUARDED, files=PART), DOWNLOAD)
    assert found == [({"SYSTEM_COPY": "ON"}, True), ({"ALL": "OFF"}, True)]


def test_a_download_in_the_build_step_is_known_by_its_projects_name(tmp_path):
    text = 'option(DATA "" ON)\nif(DATA)\nExternalProject_Add(data URL x)\nendif()'
    said = """CMake Error at data-stamp/download-data.cmake:9 (message):
  error: downloading 'https://example.invalid/a.zip' failed
make[2]: *** [build.make:9: data-prefix/src/data-stamp/data-download] Error 1"""
    assert remedies(adviser(tmp_path, text), said) == [({"DATA": "OFF"}, True)]


def test_an_option_that_the_user_has_set_is_never_switched(tmp_path):
    given = {"SYSTEM_COPY": "OFF", "ALL:BOOL": "ON"}
    assert remedies(adviser(tmp_path, GUARDED, given, files=PART), DOWNLOAD) == []


def test_no_feature_is_switched_off_for_a_missing_package(tmp_path):
    said = "CMake Error at part/CMakeLists.txt:3 (fetch):\n  Could NOT find ZLIB"
    assert remedies(adviser(tmp_path, GUARDED, files=PART), said) == []


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ("YES_ AND NOT NO_", True),
        ("NO_ AND UNKNOWN", False),
        ("YES_ AND UNKNOWN", None),
        ("UNKNOWN OR ${YES_}", True),
        ("YES_ OR YES_ AND NO_", False),
        ("NOT ( NO_ OR EXISTS /a )", None),
        ("NO_ STREQUAL off", True),
    ],
)
def test_a_condition_is_true_false_or_unknown(condition, truth):
    assert truth_of(condition.split(), {"YES_": "1", "NO_": "off"}) is truth


@given(st.lists(st.sampled_from(["if", "(", ")", '"', "#", "[[", "\n", "\\", " NOT ", " OR "])))
def test_any_text_can_be_read(pieces):
    text = "".join(pieces)
    for call in calls_in(text):
        assert truth_of(call.arguments, {}) in (True, False, None)
        assert call.lines[-1] <= text.count("\n") + 1
