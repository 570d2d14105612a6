"""Changes to the compiler, and to the GPU targets that it compiles for."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from rocstack.building.explain.case import Case, Change, causing, rewritten
from rocstack.building.explain.lab import Variation
from rocstack.building.explain.processes import name_of
from rocstack.building.explain.remedies.flags import adding_flags
from rocstack.diagnosis.rules.interfaces import unknown_name

_TARGET = r"gfx\d[0-9a-f]{2,3}(?::[a-z]+[+-])*"
# One of each family that sources are most often written for.
_USUAL_TARGETS = ("gfx90a", "gfx1030")
_TARGET_OPTIONS = r"\b(?:AMDGPU_TARGETS|GPU_TARGETS|CMAKE_HIP_ARCHITECTURES|GPU_ARCHS?)\b"
_COMPILER_PACKAGE = re.compile(r"(clang|gcc|g\+\+)-(\d+)")


def gpu_targets(case: Case) -> Iterator[Change]:
    """Fewer targets, or others, where the failure has to do with one."""
    step, chosen = case.step, case.recipe.env.get("GPU_TARGETS", "")
    words = [word for process in case.suspects[:1] for word in process.argv]
    around = "\n".join([*words, *step.cause.lines, *step.lines[step.cause.at :][:30]])
    named = [name for name in dict.fromkeys(re.findall(_TARGET, around)) if name != "gfx000"]
    if not named and case.diagnosis.kind != "gpu-target":
        return
    for whole in re.findall(rf"{_TARGET}(?:;{_TARGET})+", "\n".join(map(str, _values(case))))[:1]:
        if step.cause.tool == "shell" or step.says(rf"{_TARGET}[;, ] ?gfx"):
            for change in case.replacing(whole, whole.replace(";", ",")):
                yield replace(change, advice=f"{change.advice}; ${{GPU_TARGETS_COMMAS}} gives that")
    if chosen:
        yield from _instead_of(case, chosen.split(";"), named)
    elif named:
        for other in _others(case, named):
            message = f"the source does not build for the GPU target {named[0]}"
            argv = [word.replace(named[0], other) for word in words] if case.can_recompile else None
            for change in case.replacing(named[0], other):
                change = replace(change, variation=replace(change.variation, argv=argv))
                yield causing(change, "gpu-target", message)
    else:
        yield from _naming_targets(case)


def _values(case: Case) -> list[str]:
    return [setting.value for setting in case.facts.settings]


def _instead_of(case: Case, chosen: list[str], named: list[str]) -> Iterator[Change]:
    blamed = re.findall(_TARGET, case.step.cause.text) or named
    if found := case.step.goes_on(rf"when compiling for ({_TARGET})"):
        blamed = [found[1]]
    rests = [[each for each in chosen if each not in blamed]] + [[each] for each in chosen]
    rests += [[other] for other in _others(case, chosen)]
    for rest in (rest for rest in rests if rest and rest != chosen):
        gone = ", ".join(each for each in chosen if each not in rest)

        def rewrite(text: str, rest: list[str] = rest) -> str:
            text = text.replace(";".join(chosen), ";".join(rest))
            return text.replace(",".join(chosen), ",".join(rest))

        advice = (
            f"leave {gone} out of --gpu, or of 'gpu' in the graph, and build for {', '.join(rest)}"
        )
        variation = Variation(recipe=rewritten(case.recipe, rewrite))
        if not (case.lab and case.lab.can_build) and case.can_recompile and case.command:
            variation = replace(variation, argv=_for_targets(case.command.argv, rest))
        message = f"the source builds for {', '.join(rest)}, but not with the GPU target {gone}"
        yield Change(f"for {', '.join(rest)}", advice, variation, cause=("gpu-target", message))


def _for_targets(argv: list[str], targets: list[str]) -> list[str]:
    own = [word for word in argv if re.fullmatch(rf"-[\w-]+={_TARGET}", word)]
    flag = own[0].partition("=")[0] if own else "--offload-arch"
    return [*(word for word in argv if word not in own), *(f"{flag}={each}" for each in targets)]


def _others(case: Case, tried: list[str]) -> list[str]:
    """Those that the source names come first."""
    line = next(case.facts.source.in_code(r"__gfx\w+__"), None)
    own = re.findall(r"__(gfx\d[0-9a-f]{2,3})__", line.text) if line else []
    return [each for each in dict.fromkeys([*own[:1], *_USUAL_TARGETS]) if each not in tried]


def _naming_targets(case: Case) -> Iterator[Change]:
    """A build that is told its targets need not look for a GPU."""
    target = _USUAL_TARGETS[0]
    lines = case.facts.source.in_build_files(_TARGET_OPTIONS)
    names = [name for line in lines for name in re.findall(_TARGET_OPTIONS, line.text)]
    for name in list(dict.fromkeys([*names, "CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS"]))[:3]:
        setting = case.setting_options if case.runs_cmake else case.setting_variables
        change = setting({name: target})
        if case.form == "manifest" and case.facts.uses_cmake:
            advice = f"write 'gpu: {{option: {name}}}' in the manifest, and give --gpu {target}"
            change = replace(change, advice=f"{advice}, or another target")
        yield change
    if case.compile:
        yield from adding_flags(case, [f"--offload-arch={target}"])


def hip_compiler(case: Case) -> Iterator[Change]:
    """hipcc or Clang in place of GCC, where the error speaks of them or of HIP."""
    step = case.step
    if case.diagnosis.kind != "hip-compiler" and not step.says(r"(?i)hip|clang|amdgcn|__device__"):
        return
    clangs = sorted(name for name in _programs(case) if re.fullmatch(r"clang\+\+(?:-\d+)?", name))
    if step.says("CMAKE_HIP_COMPILER") and clangs:
        yield case.setting_options({"CMAKE_HIP_COMPILER": clangs[-1]})
    if case.can_recompile and case.compile and re.search("hipcc|clang", name_of(case.compile)):
        return
    absent = [] if "hipcc" in _programs(case) else ["hipcc"]
    for name, packages in [("hipcc", absent), *((clang, []) for clang in clangs[-1:])]:
        if not packages or (
            case.diagnosis.kind == "hip-compiler" and name in case.suggester.distribution.names
        ):
            for change in _compiling_with(case, name, packages):
                yield causing(change, "hip-compiler", f"the source has to be compiled with {name}")


def other_compilers(case: Case) -> Iterator[Change]:
    """Another compiler or another version of it: first those that are installed."""
    step, kind = case.step, case.diagnosis.kind
    is_mistake = step.says(
        r"expected \S+|#error|No such file|not found|undefined ref"
    ) or unknown_name(step)
    if not case.can_recompile or not case.compile or (is_mistake and kind == "compile"):
        return
    if kind in ("missing-dependency", "wrong-path", "wrong-version", "link", "too-large"):
        return
    own = name_of(case.compile)
    real = posixpath.basename(case.facts.installed.real(f"/usr/bin/{own}"))
    is_cxx, is_clang = "++" in own, "clang" in own
    programs = _programs(case)
    offered = filter(None, map(_COMPILER_PACKAGE.fullmatch, case.suggester.distribution.names))
    family = "clang" if is_clang else "g++" if is_cxx else "gcc"
    others = []
    for package in offered if "hipcc" not in own else ():
        program = f"clang++-{package[2]}" if package[1] == "clang" and is_cxx else package[0]
        is_fit = package[1] == family or (package[1] == "clang" and program in programs)
        if is_fit and program != own and not real.endswith(program):
            others.append((program not in programs, int(package[2]), program, package[0]))
    others.sort()
    # The oldest and the newest differ most.
    for absent, _, program, name in dict.fromkeys([*others[:1], *others[-1:]]):
        for change in _compiling_with(case, program, [name] if absent else []):
            yield causing(change, "compiler-version", f"{own} rejects code that {program} accepts")


def numbered_kin(case: Case) -> Iterator[Change]:
    """llvm-17-dev in place of llvm-19-dev, where the source is for another version."""
    misfit = case.diagnosis.misfit
    if not misfit or not (found := re.fullmatch(r"([a-z+-]+-)(\d+)((?:-\w+)?)", misfit.name)):
        return
    start, had, end = found.groups()
    kin = re.compile(rf"{re.escape(start)}(\d+){end}")
    offered = filter(None, map(kin.fullmatch, case.suggester.distribution.names))
    numbers = sorted((each[1] for each in offered if each[1] != had), key=int)
    numbers.sort(key=lambda number: not case.step.says(rf"\b{number}\b"))
    for number in numbers[:2]:
        packages = [f"{start}{number}{end}"]
        family = start.removeprefix("lib")
        for change in case.replacing(f"/usr/lib/{family}{had}", f"/usr/lib/{family}{number}"):
            yield case.also_installing(change, packages)
        if case.runs_cmake:
            option = case.setting_options({"CMAKE_PREFIX_PATH": f"/usr/lib/{family}{number}"})
            yield case.also_installing(option, packages)


def _compiling_with(case: Case, program: str, packages: list[str]) -> Iterator[Change]:
    own = name_of(case.compile) if case.can_recompile and case.compile else None
    is_cxx = "++" in program or program == "hipcc"
    changes = list(case.replacing(own, program)) if own else []
    if case.runs_cmake:
        name = "CMAKE_CXX_COMPILER" if is_cxx else "CMAKE_C_COMPILER"
        changes.insert(0, case.setting_options({name: program}))
    changes.append(case.setting_variables({"CXX" if is_cxx else "CC": program}))
    argv = [program, *case.compile.argv[1:]] if own and case.compile else None
    for change in changes:
        change = replace(change, variation=replace(change.variation, argv=argv))
        also = f"{case.declaring(packages)}, and " if packages else ""
        change = replace(change, label=program, advice_for_command=f"{also}compile with {program}")
        yield case.also_installing(change, packages)


def _programs(case: Case) -> set[str]:
    folders = ("/usr/bin", f"{case.facts.prefix}/bin")
    parts = (path.rpartition("/") for path in case.facts.installed.paths)
    return {name for folder, _, name in parts if folder in folders}
