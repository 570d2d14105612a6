"""The kind of a failure, where the error alone tells it.

A row has a remedy only if the error itself proves it. All others are found by trying.
"""

import re
from typing import NamedTuple

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of


class Row(NamedTuple):
    """`{}` in the message stands for what the pattern has captured."""

    kind: str
    message: str
    pattern: str
    remedy: str = ""


BASH_ONLY = (
    r"^(\S+): \d+: (?:(?:\[\[|source|pushd|popd|declare|shopt|function|let): not found"
    r"|Bad substitution|Syntax error: (?:\"\(\" unexpected|redirection unexpected|Bad for loop)"
    r"|set: Illegal option -o pipefail|\[: .*unexpected operator)"
)
_NO_GPU = (
    r"(?i)cannot determine \w+ architecture|(?:failed|unable) to (?:auto-?)?detect "
    r".*(?:gpu|hip|cuda)|no (?:AMD )?GPU (?:was )?(?:detected|found)|Unable to open /dev/kfd"
    r"|GPU targets? not found|/sys/class/kfd|ROCk module is NOT loaded|hipErrorNoDevice"
    r"|no ROCm-capable device|Failed to find a default HIP architecture|\bgfx000\b"
    r"|HIP_ARCHITECTURES is empty"
)
_CRASH = (
    r"PLEASE submit a bug report|error in backend: |internal compiler error: |^LLVM ERROR: "
    r"|frontend command failed (?:due to signal|with exit code (?:70|13[49]))"
)
_GIVEN_TO_GCC = "the source is HIP, which g++ cannot compile for AMD GPUs"
# The first row that matches has its say.
ROWS = (
    Row(
        "cmake-version",
        "this CMake has dropped something that the source asks for",
        r"Compatibility with CMake < \S+ has been removed|CMP\d+\"? may not be set to OLD",
    ),
    Row(
        "cmake-version",
        "the source needs a newer CMake than the container has",
        r"CMake \S+ or higher is required|Policy \"CMP\d+\" is not known to this version",
        "use a container with a newer CMake",
    ),
    Row(
        "gpu-target",
        "the list of GPU targets is not in the form that the build takes",
        r": gfx\d\S*: (?:command )?not found$|(?:target ID|CPU|architecture:?) '?gfx\S*[;, ] ?gfx",
    ),
    Row("gpu-target", "the build tries to detect a GPU, and sees none", _NO_GPU),
    Row(
        "gpu-target",
        "the compiler or the source does not support a GPU target",
        r"(?i)unsupported (?:\w+ )?gpu architecture|invalid (?:or unsupported )?(?:offload )?target"
        r"(?: ID|:) '?(?:gfx|amdgcn)|(?:unknown target CPU|invalid processor) 'gfx"
        r"|'gfx\w+' is not a recognized processor|unsupported (?:\w+ ){0,2}gfx\d"
        r"|cannot find ROCm device library for gfx|KeyError: 'gfx\w+'"
        r"|gfx\d\w*\W* is (?:not |un)(?:a )?supported|Architecture gfx\w+ not supported",
    ),
    Row(
        "gpu-target",
        "the code asks for more than its target offers",
        r"__builtin_amdgcn\w+' needs target feature|instruction not supported on this GPU"
        r"|Cannot select: intrinsic %llvm\.amdgcn|Illegal instruction detected"
        r"|(?:stack frame size|local memory|scalar registers) \(\d+\) exceeds limit",
    ),
    Row(
        "hip-compiler",
        "CMake's HIP language takes Clang itself as its compiler, and refuses hipcc",
        "CMAKE_HIP_COMPILER is set to the hipcc wrapper",
    ),
    Row(
        "hip-compiler",
        "HIP's headers are compiled without being told which GPU vendor they are for",
        r"Must define exactly one of _*HIP_PLATFORM_",
    ),
    Row(
        "hip-compiler",
        _GIVEN_TO_GCC,
        r"unrecognized command.line option .--(?:offload-arch|hip-link|amdgpu-target|cuda-gpu-arch)"
        r"|language hip not recognized|'(?:hipLaunchKernelGGL|__syncthreads|(?:hip)?(?:[Tt]hreadIdx"
        r"|[Bb]lockIdx|[Bb]lockDim|[Gg]ridDim)(?:_[xyz])?)' was not declared",
    ),
    Row(
        "compiler-flag",
        "a flag that is for the CPU only reaches the GPU's code too",
        r"option '\S+' cannot be specified on this target|for target '(?:amdgcn|nvptx)"
        r"|lld: error: undefined (?:\w+ )?symbol: __stack_chk_|%StackGuardSlot"
        r"|reference to __host__ function '__glibcxx_assert_fail'",
    ),
    Row(
        "compiler-flag",
        "a tool does not know the flag {}",
        r"(?:unknown argument:?|unrecognized (?:command.line )?option|unsupported option"
        r"|Unknown command line argument|unknown warning option|optimization flag) '(-[^']+)'",
    ),
    Row(
        "compiler-flag",
        "-Werror turns the compiler's warning -W{} into an error",
        r"error: .*\[-Werror(?:=|,-W)([\w+#-]+)=?\]",
    ),
    Row(
        "compiler-flag",
        "the code needs C++{}, but is compiled as an older C++",
        r"less than C\+\+(\d\d)|(?i:requires?|at least|needs?) (?:\w+ ){0,4}?[Cc]\+\+ ?(\d\d)\b"
        r"|C\+\+(\d\d) (?:or \w+ )?(?:is required|extension)|only available (?:with|from) "
        r"(?:'-std=c|C)\+\+(\d\d)",
    ),
    Row(
        "compiler-version",
        "the compiler rejects code that older ones accepted",
        r"is defined in header .<[a-z_.]+>.; (?:did you forget|this is probably fixable)"
        r"|note: include .<[a-z]+\.h>. or provide a declaration"
        r"|is a keyword with .-std=c23|error: ISO C\+\+\d\d does not allow"
        r"|error: .*\[-W(?:incompatible-(?:function-)?pointer-types|int-conversion|implicit-int"
        r"|template-body|missing-template-arg-list-after-template-kw|enum-constexpr-conversion"
        r"|c\+\+11-narrowing[\w-]*)\]|\(\.bss\+\w+\): multiple definition of",
    ),
    Row("compiler-crash", "the compiler crashed", _CRASH),
    Row(
        "too-large",
        "the binary is too large to link: parts of it lie too far apart",
        r"relocation R_\w+ out of range|relocation truncated to fit|PC-relative offset overflow",
        "put less into the one binary: each GPU target adds code, and so does -g",
    ),
    Row(
        "too-large",
        "a command has more arguments than Linux allows",
        "Argument list too long",
        "patch the build to pass fewer at once, or in a response file",
    ),
    Row(
        "too-large",
        "a program opened more files than its limit allows",
        "Too many open files",
        "raise 'ulimit -n' in the shell that starts rocstack",
    ),
    Row("link", "an object was compiled without -fPIC", r"recompile with -fPI[CE]"),
    Row(
        "link",
        "the version script lists {}, which is not defined",
        r"version script assignment of .* symbol '(.+)' failed",
    ),
    Row(
        "wrong-version",
        "the bitcode is for another version of LLVM than the tool that reads it",
        r"Producer: 'LLVM.* Reader: 'LLVM|'amdgpu_code_object_version': IDs have conflicting",
        "take the compiler, the linker and all bitcode from one version of LLVM",
    ),
    Row("script", "a script is written for bash, but is run by sh, which is dash", BASH_ONLY),
    Row(
        "script",
        "pip refuses to install into the distribution's Python",
        "externally-managed-environment",
        "drop the call of pip and declare python3- packages, or install 'wheels' into a venv",
    ),
    Row(
        "writes-outside",
        "the build calls sudo",
        r"\bsudo: (?:(?:command )?not found|No such)",
        "take sudo out: a build installs under $DESTDIR, as an ordinary user",
    ),
    Row(
        "writes-outside",
        "the build writes to {}, which is outside its own folders",
        r"\A.*(?<![\w./])(/(?:usr|opt|etc|var|lib|root|home)\b[\w./+~-]*).*(?:Read-only file system"
        r"|Maybe need administrative)|Read-only file system: '(/[^']+)'",
        "patch it to install under $DESTDIR, or to leave this out",
    ),
)


def known_error(step: FailedStep) -> Diagnosis | None:
    if step.name == "test" and step.says(_NO_GPU):
        remedy = "leave the tests that need one out of 'test'"
        return Diagnosis("test", "a test needs a GPU, and builds see none", [remedy])
    for row in ROWS:
        if found := step.says(row.pattern):
            remedies = [row.remedy] if row.remedy else []
            return Diagnosis(row.kind, row.message.format(group_of(found)), remedies)
    return None


def compiler_crash(step: FailedStep) -> Diagnosis | None:
    """Its report is no error message, so it may stand anywhere. A test may crash one on purpose."""
    is_vague = step.cause.tool == "other" or step.says("unable to execute command")
    told = [line for line in step.lines if re.search(_CRASH, line)] if is_vague else []
    if not told or step.name == "test":
        return None
    return Diagnosis("compiler-crash", "the compiler crashed", (), [*step.cause.lines[:3], *told])


def hip_given_to_gcc(step: FailedStep) -> Diagnosis | None:
    """ROCm's projects take g++ as a wish for NVIDIA's platform, and then ask for nvcc."""
    cause = step.cause

    def printed(start: str) -> bool:
        return any(line.startswith(start) for line in step.lines)

    if step.says("expected primary-expression before"):
        is_hip = any("<<<" in line for line in cause.lines)
    elif cause.tool != "cmake" or not printed("-- The CXX compiler identification is GNU"):
        is_hip = False
    elif step.says("nvcc|CUDA"):
        # Only the AMD side of HIP's CMake package prints this.
        is_hip = printed("-- hip::amdhip64 is ")
    else:
        is_hip = bool(step.says(r"(?i)\A(?=.*compiler).*\b(?:hipcc|hip-clang|amdclang)\b"))
    return Diagnosis("hip-compiler", _GIVEN_TO_GCC) if is_hip else None
