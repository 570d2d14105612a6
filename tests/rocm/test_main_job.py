"""The main job on the real sources. The expected lists were found by leave-one-out."""

import json

import pytest
from support.cli import rocstack

pytestmark = pytest.mark.rocm

THUNK = ["cmake", "libdrm-dev", "libnuma-dev", "pkgconf"]
LLVM = ["clang-17", "libclang-17-dev", "llvm-17-dev"]


@pytest.mark.xdist_group("rocr-runtime")
def test_the_lists_of_rocr_runtime_and_its_needs_are_derived_from_nothing(rocr_runtime, new_cache):
    env, results = {"ROCSTACK_CACHE_DIR": rocr_runtime.cache}, rocr_runtime.derivations
    assert {name: result["build_depends"] for name, result in results.items()} == {
        "roct-thunk-interface": THUNK,
        "rocm-device-libs": sorted([*LLVM, "cmake", "libzstd-dev", "zlib1g-dev"]),
        "rocr-runtime": sorted(
            [*LLVM, "cmake", "libdrm-dev", "libelf-dev", "lld-17", "pkgconf", "xxd"]
        ),
    }
    rocr = results["rocr-runtime"]
    assert rocr["needs"] == ["llvm-amdgpu", "rocm-device-libs", "roct-thunk-interface"]
    assert "hsakmt" in rocr["witnesses"]["roct-thunk-interface"]["evidence"]
    assert "libdrm-amdgpu1" in rocr["depends"]
    assert results["roct-thunk-interface"]["depends"] == [
        "libc6",
        "libdrm-amdgpu1",
        "libdrm2",
        "libnuma1",
    ]
    for result in results.values():
        assert result["checks"] == []
        assert set(result["witnesses"]) == {*result["build_depends"], *result["needs"]}
        assert (result["unused"], result["added"], result["comparison"]) == ([], [], "bit-for-bit")
    built = rocstack("build", "rocr-runtime", "--json", env=env).json["components"]
    assert {result["status"] for result in built.values()} == {"cached", "provided"}
    assert rocr["witnesses"]["libelf-dev"]["cause"] == "named"
    plain = rocstack(
        "build", "thunk", "--no-reuse", "--json", env={"ROCSTACK_CACHE_DIR": new_cache()}
    )
    name = "roct-thunk-interface"
    assert plain.json["components"][name]["digest"] == built[name]["digest"]


def test_an_ordinary_user_derives_from_a_wheel_with_an_empty_cache(warm_cache, user):
    user.take_over_home()
    results = json.loads(user.shell("rocstack derive thunk --json"))["components"]
    assert results["roct-thunk-interface"]["build_depends"] == THUNK
    assert (user.home / ".cache/rocstack/bases").stat().st_uid != 0
