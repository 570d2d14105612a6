"""Trying an SDK as a user would: unpacked elsewhere, in a root with only its system packages."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocstack.distro.component_deb import checked
from rocstack.model.parts import LIBRARY_FOLDER
from rocstack.packaging.sdk.tree import SdkTree
from rocstack.sandbox.protocol import Job, Limits, Mount, Outcome, Root, Sandbox

# What a user brings. The base has the C and C++ compilers.
USER_TOOLS = ("cmake",)
_WORK, _ARCHIVE = "/.rocstack/user", "/.rocstack/sdk-archive"
_LIMITS = Limits(seconds=1800)
_WRONG_VALUE = 42
# The places under a prefix where find_package looks.
_CONFIG = re.compile(
    rf"(?:{LIBRARY_FOLDER}|share)/(?:cmake/)?([^/]+)/(?:cmake/)?([^/]+?)(?:Config|-config)\.cmake"
)
_PROJECT = r"""
cmake_minimum_required(VERSION 3.21)
project(probe C CXX)
foreach(name IN LISTS PACKAGES)
  find_package(${name} CONFIG REQUIRED)
  string(FIND "${${name}_DIR}" "$ENV{ROCSTACK_SDK}/" at)
  if(NOT at EQUAL 0)
    message(FATAL_ERROR "${name} was found outside the SDK, in ${${name}_DIR}")
  endif()
endforeach()
if(KERNEL)
  find_package(hip CONFIG REQUIRED)
  add_executable(probe kernel.cpp)
  target_link_libraries(probe hip::device)
else()
  add_executable(probe plain.cpp)
endif()
target_link_options(probe PRIVATE LINKER:--no-as-needed)
get_directory_property(targets IMPORTED_TARGETS)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(SHARED|STATIC)_LIBRARY$")
    # Device libraries are "static libraries" too, but of bitcode.
    get_target_property(file ${target} LOCATION)
    if(file MATCHES "\\.(a|so[.0-9]*)$")
      target_link_libraries(probe ${target})
    endif()
  endif()
endforeach()
"""
_KERNEL = f"""
#include <hip/hip_runtime.h>
__global__ void fill(int *out) {{ out[threadIdx.x] = 3 * threadIdx.x; }}
int main(int count, char **) {{
    if (count == 1) return 0;  // It has loaded, and is not asked to use a GPU.
    int *there, here[8] = {{}};
    if (hipMalloc(&there, sizeof here) != hipSuccess) return 1;
    fill<<<1, 8>>>(there);
    if (hipGetLastError() != hipSuccess) return 1;
    if (hipMemcpy(here, there, sizeof here, hipMemcpyDeviceToHost) != hipSuccess) return 1;
    return here[7] == 21 ? 0 : {_WRONG_VALUE};
}}
"""
_LOAD_EACH = """xargs -0 -r -a binaries -n 1 sh -c 'echo "== $0"; ldd "$0" || true'"""


@dataclass
class SdkCheck:
    """What was tried, and what went wrong.

    `kernel` is `none` where there is no hipcc for AMD's GPUs, else `compiled` or `ran`.
    """

    binaries: int = 0
    cmake_packages: list[str] = field(default_factory=list)
    kernel: str = "none"
    findings: list[str] = field(default_factory=list)


def cmake_packages(paths: Iterable[str]) -> list[str]:
    """But for hip-lang, which CMake loads itself for the language HIP."""
    matches = (match for path in paths if (match := _CONFIG.fullmatch(path)))
    names = {m[2] for m in matches if m[1].lower().startswith(m[2].lower())}
    return sorted(names - {"hip-lang"})


def check_sdk(
    sandbox: Sandbox,
    root: Root,
    tree: SdkTree,
    archive: Path,
    top_in_archive: str,
    targets: Sequence[str],
    work: Path,
) -> SdkCheck:
    top = f"{_WORK}/unpacked/{top_in_archive}"
    binaries = [f"{top}/{binary.paths[0]}" for binary in tree.binaries if binary.is_dynamic]
    check = SdkCheck(len(binaries), cmake_packages(tree.placed))
    sources = {"CMakeLists.txt": _PROJECT, "kernel.cpp": _KERNEL, "plain.cpp": "int main() {}\n"}
    (work / "unpacked").mkdir(parents=True)
    for name, text in sources.items():
        (work / name).write_text(text)
    has_gpu = os.access("/dev/kfd", os.R_OK | os.W_OK)
    mounts = [Mount(work, _WORK, writable=True), Mount(archive, _ARCHIVE)]
    with sandbox.open(root, mounts, gpu=has_gpu) as session:
        unpack = Job(["tar", "--extract", f"--file={_ARCHIVE}", f"--directory={_WORK}/unpacked"])
        checked(session.run(unpack), "unpacking the SDK")

        def as_user(script: str) -> Outcome:
            argv = ["bash", "-c", f'. "$0/activate" && {script}', top]
            return session.run(Job(argv, cwd=_WORK, limits=_LIMITS))

        has_hipcc = as_user('test "${HIP_PLATFORM-}" != nvidia && command -v hipcc').ok
        options = ["-DPACKAGES=" + ";".join(check.cmake_packages)]
        if has_hipcc:
            options += ["-DKERNEL=ON", "-DCMAKE_CXX_COMPILER=hipcc"]
            options += [f"-D{name}_TARGETS={';'.join(targets)}" for name in ("GPU", "AMDGPU")]
        build = f"cmake -S . -B obj {shlex.join(options)} && cmake --build obj && obj/probe"
        if (built := as_user(f"{{ {build}; }} > /dev/null")).ok:
            binaries.append(f"{_WORK}/obj/probe")
            check.kernel = "compiled" if has_hipcc else "none"
        else:
            check.findings += ["a CMake project that uses it fails:", *_errors(built.stderr)]
        (work / "binaries").write_bytes(os.fsencode("\0".join(binaries)))
        loaded = checked(as_user(_LOAD_EACH), "asking the loader").stdout
        check.findings += _load_findings(loaded, top, tree.libraries)
        if has_gpu and check.kernel == "compiled":
            # Any other failure may only mean that the SDK is for another GPU than this one.
            status = as_user("obj/probe run").status
            check.kernel = "ran" if status in (0, _WRONG_VALUE) else "compiled"
            check.findings += ["a kernel gave a wrong value"] if status == _WRONG_VALUE else []
    return check


def _errors(said: str) -> list[str]:
    # CMake's warnings would push the error out of sight.
    warning = r"(?ms)^CMake (Deprecation )?Warning.*?(?=^(?!Call Stack|This warning is)\S|\Z)"
    lines = re.sub(warning, "", said).splitlines()
    return [line for line in lines if line.strip()][:20]


def _load_findings(said: str, top: str, own: Iterable[str]) -> Iterator[str]:
    own = set(own)
    for section in re.split(r"(?m)^== ", said)[1:]:
        path, _, report = section.partition("\n")
        name = path.removeprefix(f"{top}/").replace(f"{_WORK}/obj/probe", "a program that uses it")
        for soname, place in re.findall(r"(?m)^\t(\S+) => (not found|.*(?= \(0x))", report):
            if place == "not found":
                yield f"{name} needs {soname}, which is in neither the SDK nor its system packages"
            elif soname in own and not posixpath.normpath(place).startswith(f"{top}/"):
                yield f"{name} loads {place}, though the SDK has {soname}"
