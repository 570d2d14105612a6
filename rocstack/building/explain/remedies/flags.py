"""Changes to the flags of a compile or a link."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from rocstack.building.explain.case import Case, Change, causing, fewest, rewritten
from rocstack.building.explain.lab import Variation
from rocstack.building.explain.processes import COMPILER, name_of
from rocstack.diagnosis.failed_step import group_of
from rocstack.diagnosis.rules.interfaces import declares, headers, unknown_name
from rocstack.diagnosis.rules.linking import UNDEFINED

# Flags without which a command still does its job.
_OPTIONAL = re.compile(
    r"-(?:[fmWOg]|std=|stdlib=|pedantic|static|nogpu|D_(?!_HIP_PLAT)|DNDEBUG|-\w)"
)
_WARNING = r"error: .*\[-W(?:error[=,](?:-W)?)?([\w+#-]+)"
_WITH_ARGUMENT = ("-Xclang", "-Xarch_host", "-Xarch_device", "-Xlinker", "-mllvm", "-o", "-x")
_STANDARD_HEADERS = {
    "CXXFLAGS": "cstdint cstring cstdio cstdlib cmath cassert climits limits algorithm array memory"
    " string stdexcept functional utility vector optional chrono mutex thread iomanip iostream"
    " sstream numeric unistd.h",
    "CFLAGS": "stdint.h stdlib.h string.h stdio.h stdbool.h limits.h errno.h ctype.h math.h time.h"
    " unistd.h libgen.h sys/stat.h sys/time.h",
}
# What compilers have changed their minds about, and so what old or new code often needs.
_USUAL = {
    "CXXFLAGS": ("-std=gnu++17", "-std=gnu++20", "-std=gnu++14", "-O2", "-fpermissive"),
    "CFLAGS": ("-std=gnu17", "-D_GNU_SOURCE", "-std=gnu89"),
    "LDFLAGS": (
        "-Wl,--no-as-needed",
        "-fopenmp",
        "-fuse-ld=bfd",
        "-fuse-ld=lld",
        "--rtlib=compiler-rt --unwindlib=libgcc",
    ),
}
_USUAL_FOR_GPUS = (
    "-fgpu-rdc",
    "-fgpu-rdc --hip-link",
    "-D_GLIBCXX_NO_ASSERTIONS",
    "-mcode-object-version=4",
    "-mcode-object-version=5",
)
_INSTRUCTION_SETS = (
    "-msse4.2",
    "-mavx",
    "-mavx2",
    "-mfma",
    "-mf16c",
    "-mbmi2",
    "-mwaitpkg",
    "-mmwaitx",
)
# These help only if the objects are compiled again.
_FOR_OBJECTS = (
    ("recompile with -fPI", "-fPIC"),
    ("multiple definition", "-fcommon"),
    ("typeinfo for", "-fno-rtti"),
    ("relocation truncated|relocation .* out of range", "-mcmodel=large"),
    ("(?i)dwarf|dwz", "-gdwarf-4"),
)
_OPTIONS = {"CFLAGS": "CMAKE_C_FLAGS", "CXXFLAGS": "CMAKE_CXX_FLAGS", "HIPFLAGS": "CMAKE_HIP_FLAGS"}


def named(case: Case) -> Iterator[Change]:
    """Without the flags that the error names, or with them if they were not given."""
    step, given = case.step, _given(case)
    text = step.cause.text + "\n" + "\n".join(step.lines[step.cause.at :][:12])
    text = "\n".join(line for line in text.splitlines() if line.count(" -") < 4)
    header = re.search(r"(?:in header|note: include(?: the header)?) \W?<([\w./]+)>", text)
    if header and case.compile:
        yield from _including_headers(case, [header[1]])
    if step.says(_WARNING):
        every = dict.fromkeys(re.findall(_WARNING, "\n".join([step.cause.text, *step.lines])))
        yield from adding_flags(case, [f"-Wno-error={each}" for each in every][:4])
        yield from dropping_flags(case, ["-Werror"]) if "-Werror" in given else ()
    for flag in given:
        stem = re.sub(r"^-(?:Wl,-*|-|[fmWD])?|=.*", "", flag)
        if len(stem) > 2 and flag.startswith("-") and _is_named(flag, stem, step.cause.text):
            yield from dropping_flags(case, [flag])
    if not case.compile:
        return
    # A GPU that is named has the features that it has, whatever the compiler is told.
    lacking = re.findall(r"(?:needs|requires) target feature '?([\w,.-]+)", text)
    for features in [] if re.search(r"gfx\d", " ".join(given)) else lacking[:1]:
        each = features.split(",")
        yield from adding_flags(case, [f"-m{name}" for name in each])
        words = [["-Xclang", "-target-feature", "-Xclang", f"+{name}"] for name in each]
        yield from adding_flags(case, [word for four in words for word in four])
    mentioned = re.findall(r"(?<![\w-])-(?:f|m|std=)[\w+=-]*[\w+]", text.replace("-fPIE", "-fPIC"))
    for flag in [flag for flag in dict.fromkeys(mentioned) if flag not in given][:3]:
        yield from adding_flags(case, [flag]) if case.can_recompile else ()
    if step.says("version script"):
        yield from adding_flags(case, ["-Wl,--undefined-version"])
    for macro in re.findall(r"#\s*error.*?\b(_+[A-Z_]{6,})", text)[:1]:
        yield from adding_flags(case, [f"-D{macro}"])


def looked_up(case: Case) -> Iterator[Change]:
    """The library that has an undefined symbol, and the header that declares an unknown name."""
    step, installed = case.step, case.facts.installed
    if found := step.says(UNDEFINED):
        for library in installed.defining(group_of(found).strip())[:2]:
            folder, file = posixpath.split(library)
            is_usual = re.fullmatch(r"/usr/lib(?:/[\w-]+-linux-\w+|/gcc/.*)?", folder)
            flag = "-l" + re.sub(r"^lib|(?:-[\d.]+(?=\.a))?\.\w+$", "", file)
            yield from adding_flags(case, [flag] if is_usual else [f"-L{folder}", flag])
    for pattern, flag in _FOR_OBJECTS:
        if step.cause.tool != "compiler" and step.says(pattern):
            yield from _in_the_build(case, flag, ("CFLAGS", "CXXFLAGS"), None)
    if case.can_recompile and (name := unknown_name(step)):
        argv, every = _given(case), headers(installed.added(installed.paths))
        usual = _STANDARD_HEADERS.get(_variables(case)[0], _STANDARD_HEADERS["CXXFLAGS"]).split()
        if needed := fewest(usual, lambda some: case.passes([*argv, *_including(some)])):
            message = f"the source uses {name} without including <{'>, <'.join(needed)}>"
            for change in _including_headers(case, needed):
                yield causing(change, "compiler-version", message)
        for path in installed.holding(declares(name), every)[:2]:
            message = f"{name} is declared in {path}, which the source does not include"
            for change in _including_headers(case, [path.removeprefix("/usr/include/")]):
                yield causing(change, "compile", message)


def unnamed(case: Case) -> Iterator[Change]:
    """The flags that the error is silent about: without some, and with the usual ones."""
    given = _given(case)
    optional = [
        flag
        for before, flag in pairwise(given)
        if _OPTIONAL.match(flag) and before not in _WITH_ARGUMENT and not _is_target(flag)
    ]
    if not case.can_recompile:
        # A probe of configure's has failed, and it takes the whole build to try that again.
        is_blamed = case.compile and case.step.cause.tool not in ("python", "perl", "shell")
        own = [flag for flag in optional if any(flag in each.value for each in case.facts.settings)]
        for flag in sorted(own, key=lambda flag: flag[1] in "OgW")[:4] if is_blamed else ():
            yield from dropping_flags(case, [flag])
        return
    if harmful := fewest(optional, lambda some: case.passes([w for w in given if w not in some])):
        yield from dropping_flags(case, harmful)
    if any(clue.kind != "words" for clue in case.step.clues):
        return
    variable = _variables(case)[0]
    usual = _USUAL.get(variable, _USUAL["CXXFLAGS"])
    usual = _USUAL["LDFLAGS"] if case.step.cause.tool == "linker" else usual
    if case.step.says("target specific option|ISA"):
        needed = fewest(_INSTRUCTION_SETS, lambda some: case.passes([*given, *some]))
        usual = (" ".join(needed),) if needed else usual
    if case.step.says(r"C\+\+ ?(?:2[03])"):
        usual = ("-std=gnu++20", "-std=gnu++23")
    for flags in (*(_USUAL_FOR_GPUS if _is_for_gpus(case) else ()), *usual):
        if flags not in given:
            for change in adding_flags(case, flags.split()):
                kind = "link" if flags in _USUAL["LDFLAGS"] or "rdc" in flags else "compiler-flag"
                yield causing(change, kind, f"the code needs {flags}")


def adding_flags(case: Case, flags: Sequence[str]) -> Iterator[Change]:
    argv = [*_given(case), *flags] if case.can_recompile else None
    is_link = flags[-1].startswith(("-l", "-Wl,", "-fuse-ld", "--unwindlib"))
    text = " ".join(flags)
    variables = ("LDFLAGS",) if is_link else _variables(case)
    if flags[-1].startswith("-std=") and argv and case.passes(argv):
        # The last one counts, so the old one has to go.
        for old in [flag for flag in _given(case) if flag.startswith("-std=")][-1:]:
            yield from (_of_command(c, argv, text) for c in case.replacing(old, flags[-1]))
        if case.runs_cmake and "++" in text:
            yield _of_command(case.setting_options({"CMAKE_CXX_STANDARD": text[-2:]}), argv, text)
    yield from _in_the_build(case, text, variables, argv)


def dropping_flags(case: Case, flags: Sequence[str]) -> Iterator[Change]:
    given, text = _given(case), " ".join(flags)
    argv = [word for word in given if word not in flags] if case.can_recompile else None
    for_host = [w for word in given for w in (["-Xarch_host", word] if word in flags else [word])]
    new = ""
    if (
        argv
        and _is_for_gpus(case)
        and len(flags) == 1
        and text[1] in "fmD"
        and case.passes(for_host)
    ):
        argv, new = for_host, f"-Xarch_host {text}"
    changes = list(case.replacing(flags[0], new)) if len(flags) == 1 else []
    # dpkg-buildflags adds these, wherever a build calls it.
    if case.form == "source package" or any(
        "dpkg-buildflags" in s.value for s in case.facts.settings
    ):
        names = {"-D": ["CPPFLAGS"], "-W": ["LDFLAGS"] if "-Wl," in text else []}.get(text[:2])
        names = names or ["CFLAGS", "CXXFLAGS", *(["LDFLAGS"] if "lto" in text else [])]
        change = case.setting_variables({f"DEB_{name}_STRIP": text for name in names})
        advice = change.advice.replace("_STRIP", "_MAINT_STRIP")
        changes.append(replace(change, label=f"without {text}", advice=advice))
    for_command = f"have the build give the compiler '{new}' in place of {text}"
    for_command = for_command if new else f"keep the build from passing {text} to the compiler"
    for change in changes or [Change(f"without {text}", for_command, Variation())]:
        change = replace(change, variation=replace(change.variation, argv=argv))
        change = replace(change, advice_for_command=for_command)
        yield causing(change, "compiler-flag", f"the build fails because of the flag {text}")


def _in_the_build(
    case: Case, flags: str, variables: Sequence[str], argv: Sequence[str] | None
) -> Iterator[Change]:
    """Each way to give the compiler `flags`, by how the build calls it."""
    call = re.compile(rf"(?:^|(?<=[\s/;&(])){COMPILER} +[^;&|\n>]*[^;&|\n> ]")
    steps = [s for s in case.facts.settings if s.kind == "step" and call.search(s.value)]
    options = {
        name: f"{value} {flags}"
        for name in (_OPTIONS.get(variable, "") for variable in variables)
        if (value := case.facts.value_of(name)) is not None
    }
    changes = []
    if steps and case.form == "manifest":
        texts = {step.value: call.sub(lambda m: f"{m[0]} {flags}", step.value) for step in steps}
        recipe = rewritten(case.recipe, lambda text: texts.get(text, text))
        advice = f"add {flags} to the compiler's command in {' and '.join(s.name for s in steps)}"
        changes.append(Change(flags, advice, Variation(recipe=recipe)))
    elif flags.startswith(("-l", "-L")):
        # A library has to come after the objects.
        if case.runs_cmake:
            names = ("CMAKE_C_STANDARD_LIBRARIES", "CMAKE_CXX_STANDARD_LIBRARIES")
            changes.append(case.setting_options(dict.fromkeys(names, flags)))
        else:
            changes += [case.adding_to_variable(name, flags) for name in ("LDLIBS", "LIBS")]
    elif options:
        # CMake passes over the variable once it has the option.
        changes.append(case.setting_options(options))
    else:
        is_debian = case.form == "source package"
        names_ = [f"DEB_{name}_APPEND" if is_debian else name for name in variables]
        each = [case.adding_to_variable(name, flags) for name in names_]
        env = {name: text for change in each for name, text in change.variation.env.items()}
        advice = each[0].advice.replace(names_[0], " and ".join(names_))
        changes.append(
            Change(flags, advice.replace("_APPEND", "_MAINT_APPEND"), Variation(env=env))
        )
    yield from (_of_command(change, argv, flags) for change in changes)


def _of_command(change: Change, argv: Sequence[str] | None, flags: str) -> Change:
    return replace(
        change,
        label=flags,
        variation=replace(change.variation, argv=argv),
        advice_for_command=f"patch the build to pass {flags} to the failed command",
    )


def _given(case: Case) -> list[str]:
    if case.compile:
        return [case.compile.program, *case.compile.argv[1:]]
    return ["", *(word for setting in case.facts.settings for word in setting.value.split())]


def _is_named(flag: str, stem: str, text: str) -> bool:
    if flag.startswith(("-I", "-L", "-l", "-o", "-Werror")) or _is_target(flag):
        return False
    return bool(
        re.search(rf"(?<![\w/.]){re.escape(stem if _OPTIONAL.match(flag) else flag)}\b", text)
    )


def _is_target(flag: str) -> bool:
    return bool(re.search(r"gfx\d|^--target|^--hip-link|^--cuda-device-only", flag))


def _is_for_gpus(case: Case) -> bool:
    return bool(re.search(r"hipcc|gfx\d|-x ?hip|\.hip\b", " ".join(_given(case))))


def _variables(case: Case) -> tuple[str, ...]:
    """Those that reach the failed compile."""
    if not case.compile:
        return ("CFLAGS", "CXXFLAGS")
    words = case.compile.argv[1:]
    if any(word.endswith(".c") for word in words):
        return ("CFLAGS",)
    if case.runs_cmake and any(word.endswith(".hip") for word in words):
        return ("CXXFLAGS", "HIPFLAGS")
    is_c = not re.search(r"\+\+|hipcc", name_of(case.compile))
    has_other_source = any(re.search(r"\.(?:cc|cpp|cxx|cu|hip)$", word) for word in words)
    return ("CFLAGS",) if is_c and not has_other_source else ("CXXFLAGS",)


def _including_headers(case: Case, files: Sequence[str]) -> Iterator[Change]:
    """The flag shows that the source lacks the line."""
    lines = f"include <{'> and <'.join(files)}> in the source"
    for change in adding_flags(case, _including(files)):
        yield replace(change, advice=f"{lines}, or {change.advice}", advice_for_command=lines)


def _including(files: Sequence[str]) -> list[str]:
    return [word for file in files for word in ("-include", file)]
