"""Failures over GPU targets, and those that come of giving HIP code to the wrong compiler."""

import re

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of, line_of
from rocstack.diagnosis.remedies import (
    Remedies,
    Remedy,
    add_flag,
    declare_package,
    origin_of,
    set_option,
)

_UNSUPPORTED = (
    r"(?i)unsupported (?:\w+ )?gpu architecture|invalid (?:or unsupported )?(?:offload )?target"
    r"(?: ID|:) '?(?:gfx|amdgcn)|(?:unknown target CPU|invalid processor) 'gfx"
    r"|'gfx\w+' is not a recognized processor|unsupported (?:\w+ ){0,2}gfx\d"
    r"|cannot find ROCm device library for gfx|KeyError: 'gfx\w+'"
    r"|gfx\d\w*\W* is (?:not |un)(?:a )?supported|Architecture gfx\w+ not supported"
)
_LACKS_INSTRUCTION = (
    r"needs target feature|instruction not supported on this GPU|invalid operand for instruction"
    r"|Cannot select: intrinsic %llvm\.amdgcn|Illegal instruction detected"
)
_OVER_LIMIT = r"(stack frame size|local memory|scalar registers) \(\d+\) exceeds limit"
_DETECTS = (
    r"(?i)cannot determine \w+ architecture|(?:failed|unable) to (?:auto-?)?detect "
    r".*(?:gpu|hip|cuda)|no (?:AMD )?GPU (?:was )?(?:detected|found)|Unable to open /dev/kfd"
    r"|GPU targets? not found|/sys/class/kfd|ROCk module is NOT loaded|hipErrorNoDevice"
    r"|no ROCm-capable device|Failed to find a default HIP architecture|\bgfx000\b"
    r"|HIP_ARCHITECTURES is empty"
)
_TARGET = r"\bgfx\d[0-9a-z]{2,3}\b|\b(?:sm|compute)_\d+"
_TARGETS_VARIABLE = r"\b(?:AMDGPU_TARGETS|GPU_TARGETS|CMAKE_HIP_ARCHITECTURES|GPU_ARCHS?)\b"
UNDECLARED = (
    r"'(\w+)' (?:was not declared|undeclared|has not been declared|does not name a type)"
    r"|(?:undeclared (?:identifier|function)|unknown type name|declaration of function) '(\w+)'"
)
_GCC_REJECTS = (
    r"unrecognized command.line option .--(?:offload-arch|hip-link|amdgpu-target|cuda-gpu-arch)"
    r"|language hip not recognized"
)
_KERNEL_WORDS = re.compile(
    r"\W(?:hipLaunchKernelGGL|(?:hip)?(?:[Tt]hreadIdx|[Bb]lockIdx|[Bb]lockDim|[Gg]ridDim)(?:_[xyz])?"
    r"|__syncthreads)\W was not declared|\| .*<<<.*>>>"
)
_GCC_CHOSEN = "-- The CXX compiler identification is GNU"
# Only the AMD side of HIP's CMake package prints this.
_AMD_HIP_FOUND = "-- hip::amdhip64 is "


def target_list(step: FailedStep) -> Diagnosis | None:
    """CMake's lists have semicolons, at which a shell starts a new command."""
    if re.search(r"(?m): gfx\d\S*: (?:command )?not found$", "\n".join(step.lines[-200:])):
        trouble = "a shell splits the list of GPU targets at its semicolons"
    elif step.says(r"(?:target ID|target CPU|architecture:?) '?gfx\S*[;, ] ?gfx"):
        trouble = "the compiler is given a whole list of GPU targets as one target"
    else:
        return None
    remedy = (
        "an option can name the list as ${GPU_TARGETS}, or with commas as ${GPU_TARGETS_COMMAS}"
    )
    told = [line for line in step.lines[-200:] if re.search(r"gfx\d\S*: .*not found$", line)]
    remedies = [f"give the source the form that it takes: {remedy}"]
    return Diagnosis("gpu-target", trouble, remedies, [*told[:1], *step.cause.lines])


def unsupported_target(step: FailedStep) -> Diagnosis | None:
    if not step.says(_UNSUPPORTED) or step.says(r"\bgfx000\b"):
        return None
    named = step.says(_TARGET)
    target = named[0] if named else None
    message = f"the compiler or the source does not support {_called(target)}"
    newer = "compiler" if step.cause.tool == "compiler" else "source"
    remedies = [*_without(step, target), f"use a version of the {newer} that supports it"]
    return Diagnosis("gpu-target", message, remedies)


def code_for_other_targets(step: FailedStep) -> Diagnosis | None:
    """The compiler knows the target, but the code was not written for it."""
    named = step.goes_on(r"when compiling for (gfx\w+)")
    target = named[1] if named else None
    evidence = [*step.cause.lines[:5], *([line_of(named)] if named else [])]
    remedies = _without(step, target)
    if step.says(_LACKS_INSTRUCTION):
        message = f"the source uses an instruction that {_called(target)} does not have"
        remedies.append("patch the source to use it only on targets that have it")
    elif limit := step.says(_OVER_LIMIT):
        message = f"a kernel exceeds the {limit[1]} of {_called(target)}"
        if origin := origin_of(step.facts, "=Debug") or origin_of(step.facts, "-O0"):
            remedies.insert(0, f"build with optimisation, which {origin} turns off")
    elif target and (macro := step.says(UNDECLARED)):
        name = group_of(macro)
        defined = list(step.facts.source.in_code(rf"#\s*define\s+{name}\b"))
        guards = " ".join(guard for line in defined for guard in line.guards)
        if "__gfx" not in guards or f"__{target}__" in guards:
            return None
        message = f"{defined[0].file} defines {name} for some GPU targets, but not for {target}"
        remedies.append(f"patch {defined[0].file} to define it for {target}")
    else:
        return None
    return Diagnosis("gpu-target", message, remedies, evidence)


def _called(target: str | None) -> str:
    return f"the GPU target {target}" if target else "a GPU target"


def _without(step: FailedStep, target: str | None) -> Remedies:
    """How to leave a target out depends on who asked for it."""
    facts = step.facts
    asked = [each.partition(":")[0] for each in facts.gpu_targets]
    if target and target in asked and facts.takes_gpu_targets:
        return [f"leave {target} out of --gpu, or of 'gpu' in the graph"]
    if target and (origin := origin_of(facts, target)):
        return [f"take {target} out of {origin}"]
    return ["choose other targets with --gpu, or take this one out of the source's own list"]


def detects_a_gpu(step: FailedStep) -> Diagnosis | None:
    if not step.says(_DETECTS):
        return None
    if step.name == "test":
        remedy = "leave the tests that need one out of 'test'"
        return Diagnosis("test", "a test needs a GPU, and builds see none", [remedy])
    return gpu_detection(step)


def gpu_detection(step: FailedStep) -> Diagnosis:
    facts = step.facts
    line = next(facts.source.in_build_files(_TARGETS_VARIABLE), None)
    named = re.search(_TARGETS_VARIABLE, line.text) if line else None
    remedies: Remedies = []
    if named and facts.uses_cmake:
        text = f"write 'gpu: {{option: {named[0]}}}' in the manifest, and name targets with --gpu"
        remedies.append(Remedy(text, f"{named[0]}=gfx"))
    elif not facts.takes_gpu_targets:
        remedies.append(
            "name the targets with --gpu, and the variable that takes them as 'gpu: option'"
        )
    remedies.append("patch the source to take its targets from $GPU_TARGETS")
    return Diagnosis("gpu-target", "the build tries to detect a GPU, and sees none", remedies)


def wrong_hip_compiler(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    if step.says("CMAKE_HIP_COMPILER is set to the hipcc wrapper"):
        clangs = [p for p in facts.installed.paths if re.search(r"/bin/clang\+\+(?:-\d+)?$", p)]
        clang = min(clangs, key=len, default="the clang++ that hipcc runs")
        message = "CMake's HIP language takes Clang itself as its compiler, and refuses hipcc"
        return Diagnosis("hip-compiler", message, [set_option("CMAKE_HIP_COMPILER", clang)])
    if step.says(r"Must define exactly one of _*HIP_PLATFORM_(?:AMD|HCC)"):
        macro = "__HIP_PLATFORM_AMD__" if step.says("PLATFORM_AMD") else "__HIP_PLATFORM_HCC__"
        message = "HIP's headers are compiled without being told which GPU vendor they are for"
        remedies: Remedies = [add_flag(facts, step.name, f"-D{macro}")]
        remedies += ["patch the target to link hip::host"] if facts.uses_cmake else []
        return Diagnosis("hip-compiler", message, remedies, step.cause.lines)
    if not _gave_hip_to_gcc(step):
        return None
    message = "the source is HIP, which g++ cannot compile for AMD GPUs"
    chosen = (facts.value_of(name) or "" for name in ("CMAKE_CXX_COMPILER", "CXX"))
    if any(re.search("hipcc|clang", value) for value in chosen):
        line = next(facts.source.in_build_files(r"(?:_COMPILER|CXX|CC)\b.*(?:[cg]\+\+|gcc)"), None)
        where = f"at {line}" if line else "for this file"
        remedy = f"the manifest names a HIP compiler already: patch the choice of GCC {where}"
        return Diagnosis("hip-compiler", message, [remedy])
    remedy = (
        "make hipcc the C++ compiler: set the CMake option CMAKE_CXX_COMPILER, "
        "or else the variable CXX, to hipcc"
    )
    has_hipcc = any(path.endswith("/bin/hipcc") for path in facts.installed.paths)
    absent = [] if has_hipcc else declare_package(facts, "hipcc")
    return Diagnosis("hip-compiler", message, [", and ".join([remedy, *absent])])


def _gave_hip_to_gcc(step: FailedStep) -> bool:
    """ROCm's projects take g++ as a wish for NVIDIA's platform, and then ask for nvcc."""
    cause, lines = step.cause, step.lines
    if step.says(_GCC_REJECTS):
        return True
    if cause.tool == "compiler":
        is_gccs = re.search("was not declared|expected primary-expression before", cause.lines[0])
        return bool(is_gccs) and any(map(_KERNEL_WORDS.search, cause.lines))
    if cause.tool != "cmake" or not any(line.startswith(_GCC_CHOSEN) for line in lines):
        return False
    if step.says("nvcc|CUDA") and any(line.startswith(_AMD_HIP_FOUND) for line in lines):
        return True
    demands_hipcc = step.says(r"(?i)\b(?:hipcc|hip-clang|amdclang)\b")
    return bool(demands_hipcc and re.search("(?i)compiler", cause.lines[0]))
