"""The main job on the real sources. The expected lists were found by leave-one-out."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.cli import rocstack

from rocstack.store.files import remove_tree

pytestmark = pytest.mark.rocm

CHECKOUT = Path(__file__).parents[2]
THUNK = ["cmake", "libdrm-dev", "libnuma-dev", "pkgconf"]
LLVM = ["clang-17", "libclang-17-dev", "llvm-17-dev"]
NOBODY = 65534


@pytest.mark.xdist_group("rocr-runtime")
def test_derive_rocr_runtime(warm_cache):
    """In the cache that is kept, so that the tests of its packages need no second build."""
    env = {"ROCSTACK_CACHE_DIR": warm_cache}
    results = rocstack("derive", "rocr-runtime", "--deps", "--json", env=env).json["components"]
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
    assert "amdgpu_" in rocr["checks"][0]["message"]
    assert results["roct-thunk-interface"]["depends"] == [
        "libc6",
        "libdrm-amdgpu1",
        "libdrm2",
        "libnuma1",
    ]
    for result in results.values():
        assert set(result["witnesses"]) == {*result["build_depends"], *result["needs"]}
        assert (result["unused"], result["added"], result["comparison"]) == ([], [], "bit-for-bit")
    built = rocstack("build", "rocr-runtime", "--json", env=env).json["components"]
    assert {result["status"] for result in built.values()} == {"cached", "provided"}


@pytest.fixture
def home():
    """pytest's own folders are closed to other users."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    remove_tree(folder)


def test_an_ordinary_user_derives_from_a_wheel_with_an_empty_cache(warm_cache, home):
    as_root = os.geteuid() == 0
    # Root's own Python may lie in root's home.
    python = shutil.which("python3", path="/usr/bin") if as_root else sys.executable
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", home, CHECKOUT], check=True)
    subprocess.run([python, "-m", "venv", "--without-pip", home / "venv"], check=True)
    wheel = next(home.glob("*.whl"))
    subprocess.run(
        [*pip, "--python", home / "venv/bin/python", "install", "--no-compile", wheel], check=True
    )
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if as_root else {}
    if as_root:
        os.chown(home, NOBODY, NOBODY)
    inherited = {
        name: value for name, value in os.environ.items() if name.endswith(("_proxy", "_MIRROR"))
    }
    done = subprocess.run(
        [home / "venv/bin/rocstack", "derive", "thunk", "--json"],
        env=inherited | {"HOME": str(home), "PATH": "/usr/bin:/bin"},
        cwd=home,
        capture_output=True,
        text=True,
        **user,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["components"]["roct-thunk-interface"]["build_depends"] == THUNK
    assert (home / ".cache/rocstack/bases").stat().st_uid != 0
