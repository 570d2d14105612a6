"""Failures that come of giving HIP code to GCC."""

import re
from collections.abc import Sequence

from rocstack.diagnosis.messages import Excerpt

_GCC_REJECTS = re.compile(
    r"unrecognized command.line option .--(?:offload-arch|hip-link|amdgpu-target|cuda-gpu-arch)"
    r"|language hip not recognized"
)
_KERNEL_WORDS = re.compile(
    r"\W(?:hipLaunchKernelGGL|(?:hip)?(?:[Tt]hreadIdx|[Bb]lockIdx|[Bb]lockDim|[Gg]ridDim)(?:_[xyz])?"
    r"|__syncthreads)\W was not declared|\| .*<<<.*>>>"
)
_DEMANDS_HIPCC = re.compile(r"\b(?:hipcc|hip-clang|amdclang)\b", re.IGNORECASE)
_CUDA = re.compile(r"nvcc|CUDA")
_GCC_CHOSEN = "-- The CXX compiler identification is GNU"
# Only the AMD side of HIP's CMake package prints this.
_AMD_HIP_FOUND = "-- hip::amdhip64 is "


def gave_hip_to_gcc(cause: Excerpt, lines: Sequence[str]) -> bool:
    """ROCm's projects take g++ as a wish for NVIDIA's platform, and then ask for nvcc."""
    if _GCC_REJECTS.search(cause.text):
        return True
    if cause.tool == "compiler":
        return any(map(_KERNEL_WORDS.search, cause.lines)) and _is_gccs(cause.lines[0])
    if cause.tool != "cmake" or not any(line.startswith(_GCC_CHOSEN) for line in lines):
        return False
    if _CUDA.search(cause.text) and any(line.startswith(_AMD_HIP_FOUND) for line in lines):
        return True
    return bool(_DEMANDS_HIPCC.search(cause.text) and re.search("(?i)compiler", cause.lines[0]))


def _is_gccs(error: str) -> bool:
    return "was not declared" in error or "expected primary-expression before" in error
