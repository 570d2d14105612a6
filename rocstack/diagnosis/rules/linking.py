"""Failures of the linker, other than a library that it cannot find."""

import posixpath
import re

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of, line_of
from rocstack.diagnosis.remedies import (
    Remedies,
    Remedy,
    add_flag,
    origin_of,
    other_version,
    set_option,
)

UNDEFINED = (
    r"undefined reference to (?:symbol )?'([^'@]+)"
    r"|undefined (?:hidden |protected )?symbol: ([^@\n]+)"
    r"|undefined reference(?: due to [\w-]+)?: ([^@\n]+)"
)
_OVERFLOW = r"relocation R_\w+ out of range|relocation truncated to fit|PC-relative offset overflow"


def too_large(step: FailedStep) -> Diagnosis | None:
    if not step.says(_OVERFLOW):
        return None
    facts, count = step.facts, len(step.facts.gpu_targets)
    remedies: Remedies = []
    if step.says(r"\.debug_"):
        message = "the binary's debugging information is too large to link"
        remedies = [add_flag(facts, step.name, "-gsplit-dwarf"), "build without -g"]
        return Diagnosis("too-large", message, remedies)
    if count > 1 and facts.takes_gpu_targets:
        remedies.append(
            f"build for fewer GPU targets than these {count}, with --gpu: each adds code"
        )
    elif not facts.takes_gpu_targets:
        remedies.append("if it holds GPU code, build for fewer GPU targets: each adds code")
    compress = add_flag(facts, step.name, "--offload-compress")
    remedies.append(Remedy(f"with Clang 18 or later, {compress.text}", compress.sign))
    remedies.append("split the library")
    message = "the binary is too large to link: parts of it lie more than 2 GiB apart"
    return Diagnosis("too-large", message, remedies, step.cause.lines)


def link_setting(step: FailedStep) -> Diagnosis | None:
    """Errors that one flag, for the linker or for the objects, is known to cure."""
    facts = step.facts
    if found := step.says(r"version script assignment of .* symbol '(.+)' failed"):
        message = f"the version script lists {found[1]}, which is not defined, and lld refuses that"
        flag = add_flag(facts, step.name, "-Wl,--undefined-version", "LDFLAGS")
        return Diagnosis("link", message, [flag, "patch the name out of the script"])
    if step.says(r"recompile with -fPI[CE]") and not step.says("R_AMDGPU"):
        return _not_relocatable(step)
    if (found := step.says(r"multiple definition of '(\w+)'")) and step.says(r"\(\.bss\+"):
        message = f"several files define the variable {found[1]}, which old C compilers let pass"
        flag = add_flag(facts, step.name, "-fcommon", "CFLAGS")
        return Diagnosis("compiler-version", message, ["patch all but one to say extern", flag])
    unreadable = r"file format not recognized|not an ELF file|plugin needed to handle lto object"
    if step.says(unreadable) and (origin := origin_of(facts, "-flto")):
        message = f"the linker cannot read the objects that -flto, from {origin}, makes"
        remedies = ["take -flto out", "link with the compiler that made them, and with -flto"]
        return Diagnosis("link", message, remedies)
    return None


def _not_relocatable(step: FailedStep) -> Diagnosis:
    facts = step.facts
    named = step.goes_on(r"([^\s:]+\.a)\(")
    what = posixpath.basename(named[1]) if named else "an object"
    remedies: Remedies
    if named and (owner := facts.installed.owner(named[1])):
        what += f" of {owner}"
        remedies = [f"build {owner.name} with -fPIC"] if owner.is_component else []
        remedies.append("link its shared library instead")
    else:
        remedies = [set_option("CMAKE_POSITION_INDEPENDENT_CODE", "ON")] if facts.uses_cmake else []
        variable = "CFLAGS" if step.goes_on(r"\.c\.o\b") else "CXXFLAGS"
        remedies.append(add_flag(facts, step.name, "-fPIC", variable))
    return Diagnosis("link", f"{what} was compiled without -fPIC, which this link needs", remedies)


def undefined_symbol(step: FailedStep) -> Diagnosis | None:
    if not (found := step.says(UNDEFINED)):
        return None
    symbol = group_of(found).strip()
    return _of_the_toolchain(step, symbol) or _of_a_library(step, symbol)


def _of_the_toolchain(step: FailedStep, symbol: str) -> Diagnosis | None:
    facts = step.facts

    def cured_by(message: str, flags: str, variable: str, *others: str) -> Diagnosis:
        return Diagnosis("link", message, [add_flag(facts, step.name, flags, variable), *others])

    if re.match(r"__(?:oclc|ocml|ockl|llvm_amdgcn)_", symbol):
        bitcode = next((p for p in facts.read_files() if p.endswith("/ocml.bc")), None)
        owner = facts.installed.owner(bitcode) if bitcode else None
        if origin := facts.setting_with("-nogpulib"):
            message = f"{symbol} is in the ROCm device libraries, which -nogpulib leaves out"
            return Diagnosis("link", message, [f"take -nogpulib out of {origin}"])
        message = f"the ROCm device libraries do not fit this compiler: {symbol} is undefined"
        return Diagnosis("wrong-version", message, [other_version(owner)])
    if re.match(r"__hip_(?:fatbin|gpubin_handle)", symbol):
        message = "objects that were compiled with -fgpu-rdc are linked without their GPU code"
        return cured_by(message, "-fgpu-rdc --hip-link", "LDFLAGS")
    if step.goes_on("amdgcn-link command failed"):
        message = f"GPU code calls {symbol}, which its own file does not define"
        return cured_by(message, "-fgpu-rdc", "CXXFLAGS", "patch the definition into that file")
    if re.fullmatch(r"__(?:trunc|extend)\w*[hb]f\w*2|__gnu_[fh]2[fh]_ieee", symbol):
        message = f"{symbol}, a helper for half-precision numbers, is not in this libgcc"
        return cured_by(message, "--rtlib=compiler-rt --unwindlib=libgcc", "LDFLAGS")
    if re.match(r"omp_|GOMP_|__kmpc_", symbol):
        return cured_by(f"{symbol} is OpenMP's, which is not linked", "-fopenmp", "LDFLAGS")
    if re.match(r"typeinfo for (?:llvm|clang)::", symbol):
        message = "LLVM was built without run-time type information, and this source with it"
        return cured_by(message, "-fno-rtti", "CXXFLAGS", "build LLVM with LLVM_ENABLE_RTTI")
    return None


def _of_a_library(step: FailedStep, symbol: str) -> Diagnosis | None:
    facts, installed = step.facts, step.facts.installed
    user = step.goes_on(r"(/\S+\.(?:so[.\d]*|a))(?:\(\S+\))?: (?:undefined ref|in function)")
    user = user or step.goes_on(r"^>>> referenced by (/\S+\.so[.\d]*)")
    owner = installed.owner(user[1]) if user else None
    needed = re.search(r"warning: (\S+), needed by \S+ not found", "\n".join(step.before[-200:]))
    if needed:
        message = f"a library needs {needed[1]}, which the linker does not find"
        at = [path for path in installed.paths if path.endswith(f"/{needed[1]}")]
        flags = [f"-Wl,-rpath-link,{posixpath.dirname(path)}" for path in at[:1]]
        cures = [add_flag(facts, step.name, flag, "LDFLAGS") for flag in flags]
        evidence = [line_of(needed), *step.cause.lines]
        return Diagnosis("link", message, cures or ["declare what supplies it"], evidence)
    libraries = installed.defining(symbol)
    remedies: Remedies = []
    if libraries:
        folder, file = posixpath.split(libraries[0])
        flag = "-l" + file.removeprefix("lib").rpartition(".")[0]
        is_usual = re.fullmatch(r"/usr/lib(?:/[\w-]+-linux-\w+|/gcc/.*)?", folder)
        flags_text = flag if is_usual else f"-L{folder} {flag}"
        remedies.append(Remedy(f"link with {flags_text}, after the objects that use it", flag))
    if user and owner:
        message = (
            f"{posixpath.basename(user[1])} of {owner} uses {symbol}, "
            "but is not linked with a library that defines it"
        )
        mend = f"mend the link of {owner.name}: the fault is there, and not in this source"
        remedies.insert(0, mend if owner.is_component else other_version(owner))
        return Diagnosis("link", message, remedies)
    if libraries:
        return Diagnosis("link", f"{symbol} is in {libraries[0]}, which is not linked", remedies)
    name = re.sub(r"[(<\[].*", "", symbol).rpartition(":")[2]
    headers = [path for path in facts.read_files() if "/include/" in path]
    if not re.fullmatch(r"\w{6,}", name) or next(
        facts.source.in_code(rf"\b{name}\b[^;]*\{{"), None
    ):
        return None
    for header in installed.holding(rf"\b{name} *\(", headers)[:1]:
        owner = installed.owner(header)
        message = f"{header} of {owner} declares {symbol}, but no installed library defines it"
        remedies = ["declare what supplies its library", other_version(owner)]
        return Diagnosis("link", message, remedies)
    return None
