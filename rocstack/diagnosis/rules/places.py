"""Failures over something that is there, but not where the build looks for it."""

import posixpath
import re
from collections.abc import Iterator

from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.facts import Facts, Setting, Supplier
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.remedies import (
    Remedies,
    Remedy,
    add_flag,
    add_to_variable,
    declare,
    set_option,
    set_variable,
)
from rocstack.model.recipe import SOURCE_DIR

_PATH = re.compile(
    r"(?:(?<![\w./}+-])|(?<=-[IL]))/(?!build\b|tmp\b|dev\b|proc\b|sys\b|/)[\w.+/-]*\w"
)
_ABSENCE = (
    r"(?i)no such file|not (?:be )?found|not exist|cannot (?:find|open)"
    r"|non-existent|be read|full path|No rule to|missing|n't (?:exist|open|exec)"
)
_ROCM_HOME = r"/opt/rocm(?:-[\d.]*\d)?"
# How a build file gives a variable a default, and how a manifest overrides that.
_DEFAULTS = (
    (r"(?i)set\s*\(\s*(\w+)\s+\"?(/[\w./-]+)", "option"),
    (r"(\w+)\s*\?=\s*(/[\w./-]+)", "variable"),
    (r"\$\{(\w+):?[-=]\"?(/[\w./-]+)", "variable"),
    (r"(?:environ\.get|getenv)\(\W(\w+)\W, *\W(/[\w./-]+)", "variable"),
)


def faulty_cmake_package(step: FailedStep) -> Diagnosis | None:
    found = step.says(r"Imported target \"(\S+)\" includes non-existent path \"([^\"]*)\"")
    if not found:
        return None
    facts, (target, path) = step.facts, found.groups()
    configs = [file for file in facts.read_files() if file.endswith(".cmake")]
    files = facts.installed.holding(rf"add_library *\( *{re.escape(target)} ", configs)
    owner = facts.installed.owner(files[0]) if files else None
    where = f"{files[0]} of {owner}" if files else "the CMake package that defines it"
    message = f"{where} gives {target} the include folder {path}, which does not exist"
    remedies = [
        f"mend that file{f' in {owner.name}' if owner else ''}: the fault is not in this source"
    ]
    if re.fullmatch(r"/(?:\.\./)?include|.*NOTFOUND.*", path):
        remedies.insert(0, "set the variable from which that file makes the path: it is empty")
    return Diagnosis("wrong-path", message, remedies)


def absent_path(step: FailedStep) -> Diagnosis | None:
    """The error names a whole path, at which nothing is."""
    facts, installed = step.facts, step.facts.installed
    if not installed.paths or not step.says(_ABSENCE):
        return None
    for wanted in _PATH.findall(step.cause.text):
        if installed.has(wanted) or wanted.startswith("/.rocstack"):
            continue
        is_foreign = not wanted.startswith((f"{facts.prefix}/", "/usr/", "/bin/", "/lib/"))
        usual = re.sub(rf"^{_ROCM_HOME}|^{re.escape(facts.prefix)}", "/usr", wanted)
        supplier = facts.available.supplier(Clue("file", usual))
        supplier = supplier if supplier and not supplier.version else None
        if supplier and not is_foreign:
            return None
        outside = f", outside the prefix {facts.prefix}" if is_foreign else ""
        message = f"the build looks for {wanted}{outside}"
        if is_foreign and re.fullmatch(_ROCM_HOME, wanted):
            return Diagnosis("wrong-path", message, _redirect(facts, wanted, facts.prefix))
        if there := _counterpart(facts, wanted):
            owner = installed.owner(there)
            message += f", but {owner} has it at {there}" if owner else f", but it is at {there}"
            return Diagnosis("wrong-path", message, _redirect(facts, wanted, there))
        if is_foreign and re.match(_ROCM_HOME, wanted):
            there = facts.prefix + usual.removeprefix("/usr")
            first = declare(supplier) if supplier and not supplier.is_dependent else None
            message += f"; {supplier} has that file" if supplier else "; nothing installed has it"
            texts = [
                r.text if isinstance(r, Remedy) else r for r in _redirect(facts, wanted, there)
            ]
            remedy = f"{first or 'declare what supplies it'}, and {texts[0]}"
            return Diagnosis("wrong-path", message, [remedy])
    return None


def _counterpart(facts: Facts, wanted: str) -> str | None:
    """The installed file whose path ends most like `wanted`."""
    installed, parts = facts.installed, posixpath.normpath(wanted).split("/")[1:]
    named = [path for path in installed.paths if path.endswith(f"/{parts[-1]}")]
    for start in range(len(parts)):
        rest = "/" + "/".join(parts[start:])
        if installed.has(facts.prefix + rest):
            return facts.prefix + rest
        alike = installed.added(path for path in named if path.endswith(rest))
        # A plain word, such as "version", says too little by itself.
        if alike and (start < len(parts) - 1 or re.search(r"\w\.\w", rest) or "bin" in parts):
            return alike[0]
    return None


def _redirect(facts: Facts, wanted: str, there: str) -> Remedies:
    """How to make the build look `there`, by what made it look at `wanted`."""

    def moved(folder: str) -> str | None:
        rest = wanted.removeprefix(folder.rstrip("/"))
        if rest == wanted or rest[:1] not in ("", "/") or not there.endswith(rest):
            return None
        return there.removesuffix(rest)

    for setting, path in _dead_paths(facts):
        if value := moved(path):
            return [f"change {path} to {value} in {setting}"]
    top = "/".join(wanted.split("/")[:3])
    lines = list(facts.source.in_build_files(re.escape(top)))
    lines = [line for line in lines if any(map(moved, _PATH.findall(line.text)))] or lines
    for line in lines:
        for pattern, kind in _DEFAULTS:
            if (default := re.search(pattern, line.text)) and (value := moved(default[2])):
                name, patch = default[1], f"patch {line}, where that path is written"
                is_cached = "CACHE" in line.text
                from_env = not is_cached and f"ENV{{{name}}}" in facts.source.text(line.file)
                if kind == "variable" or from_env:
                    return [set_variable(name, value), patch]
                if is_cached or name in " ".join(line.guards):
                    return [set_option(name, value), patch]
    if lines:
        return [f"patch {lines[0]}, where that path is written"]
    if (home := re.match(_ROCM_HOME, wanted)) and (value := moved(home[0])):
        return [set_variable("ROCM_PATH", value), "patch the build to look there"]
    return ["patch the build to look there"]


def _dead_paths(facts: Facts) -> Iterator[tuple[Setting, str]]:
    """The paths in the recipe that lead nowhere."""
    for setting in facts.settings:
        is_own = setting.kind != "patch" and setting.name not in ("PREFIX", "CMAKE_INSTALL_PREFIX")
        for path in _PATH.findall(setting.value) if is_own else ():
            if not facts.installed.has(path) and not path.startswith("/usr/local/"):
                yield setting, path


def installed_elsewhere(
    step: FailedStep, clue: Clue, supplier: Supplier | None
) -> Diagnosis | None:
    facts, installed = step.facts, step.facts.installed
    pattern = _installed_as(clue)
    matching = re.compile(pattern or "$^")
    alike = [path for path in installed.paths if matching.search(path)]
    # The base has headers of any name, so one of those counts only if the index points to it too.
    found = installed.added(alike) or [
        p for p in alike if supplier and installed.owner(p) == supplier
    ]
    found = [path for path in found if not path.startswith("/usr/share/cmake-")]
    if clue.kind == "program":
        found.sort(key=lambda path: not path.endswith(f"/{clue.name}"))
    found.sort(key=lambda path: posixpath.basename(path).startswith("Find"))
    if not found:
        return None
    there, folder = found[0], posixpath.dirname(found[0])
    owner = installed.owner(there)
    if clue.kind in ("cmake", "name") and there in facts.read_files() and facts.asked:
        return _loaded_in_vain(step, clue, there)
    if target := step.says(r"([\w+-]+::[\w:+-]+)\"? but the target was not found"):
        message = f"the source links {target[1]}, but does not load {there}, which is installed"
        remedy = f"patch it to call find_package({clue.name}) before, in that folder or above"
        return Diagnosis("compile", message, [remedy])
    shown = folder if clue.kind == "bitcode" else there
    message = f"{clue} is installed at {shown}, from {owner}"
    for setting, path in _dead_paths(facts):
        is_about = posixpath.basename(path) in shown.split("/")[-2:]
        if is_about or (
            clue.kind == "bitcode"
            and re.search("DEVICE_LIB|device-lib", f"{setting}{setting.value}")
        ):
            value = there if posixpath.basename(path) == posixpath.basename(there) else folder
            message += f", but {setting} names {path}, which does not exist"
            return Diagnosis("wrong-path", message, [f"change that path to {value}"])
    remedies = _look_in(step, clue, there)
    home = next((m for path in facts.asked if (m := re.match(_ROCM_HOME, path))), None)
    if home and not installed.has(home[0]) and there.startswith(f"{facts.prefix}/"):
        wanted = home[0] + there.removeprefix(facts.prefix)
        if facts.setting_with(home[0]) or next(facts.source.in_build_files(home[0]), None):
            message += f", but the build looks in {home[0]}"
            return Diagnosis(
                "wrong-path", message, [*_redirect(facts, wanted, there), *remedies[:1]]
            )
    return Diagnosis("wrong-path", f"{message}, where the build does not look", remedies)


def _loaded_in_vain(step: FailedStep, clue: Clue, config: str) -> Diagnosis | None:
    target = step.says(r"([\w+-]+::[\w:+-]+)\"? but the target was not found")
    if not target:
        return None
    owner = step.facts.installed.owner(config)
    message = f"{config} of {owner} was loaded, but gave no target {target[1]} to this folder"
    remedies = [f"patch the source to call find_package({clue.name}) in the folder that links it"]
    return Diagnosis("compile", message, [*remedies, "use a version of it that has this target"])


def _installed_as(clue: Clue) -> str | None:
    name = re.escape(clue.name)
    folder, _, base = clue.name.rpartition("/")
    # ROCm has moved its headers into folders of their own, as rocblas.h to rocblas/rocblas.h.
    moved = (
        rf"|/include/(?:\w*{re.escape(folder.partition('/')[0])}\w*/(?:.*/)?)?{re.escape(base)}$"
    )
    package = rf"(?i)/(?:{name}Config|{name}-config|Find{name})\.cmake$"
    return {
        "header": rf"/include/(?:[^/]+/)?{name}$" + (moved if folder else ""),
        "library": rf"/(?:lib{name}\.(?:so|a)|{name}(?<=\.so)|{name}(?<=\.a))$",
        "soname": rf"/{name}$",
        "program": rf"/(?:s?bin|libexec(?:/[^/]+)?)/{name}(?:-\d+)?$",
        "pkg-config": rf"/{name}\.pc$",
        "cmake": package,
        "name": package + rf"|/lib{name}\.so$|/bin/{name}$",
        "python": rf"(?:-packages|/lib|/libexec/[^/]+|/share/[^/]+)/{name}(?:/__init__)?\.py$",
        "bitcode": r"/ocml(?:\.amdgcn)?\.bc$",
    }.get(clue.kind)


def _look_in(step: FailedStep, clue: Clue, there: str) -> Remedies:
    facts, folder = step.facts, posixpath.dirname(there)
    if found := step.says(r"Could not find (\w+) using the following"):
        is_folder = clue.kind == "header" and there.endswith(f"/{clue.name}")
        return [set_option(found[1], there.removesuffix(f"/{clue.name}") if is_folder else there)]
    if step.says("cannot find HIP runtime"):
        return [add_flag(facts, step.name, f"--rocm-path={there.partition('/include/')[0]}")]
    if clue.kind == "header":
        remedies: Remedies = []
        if (inner := there.rpartition("/include/")[2]) != clue.name and "/include/" in there:
            remedies.append(f"patch the source to include <{inner}>")
        if there.endswith(f"/{clue.name}"):
            variable = "CFLAGS" if step.place and step.place[0].endswith(".c") else "CXXFLAGS"
            flag = "-I" + there.removesuffix(f"/{clue.name}")
            remedies.append(add_flag(facts, step.name, flag, variable))
        return remedies
    if clue.kind == "python":
        folder = posixpath.dirname(there.removesuffix("/__init__.py"))
        if folder.endswith("/python3/dist-packages"):
            return ["run it with the distribution's python3, or a venv with --system-site-packages"]
        return [add_to_variable("PYTHONPATH", folder)]
    if there.endswith(".cmake"):
        is_module = posixpath.basename(there).startswith("Find")
        return [set_option("CMAKE_MODULE_PATH" if is_module else f"{clue.name}_DIR", folder)]
    if clue.kind == "name":
        lacks = step.says(r"\(missing: (\w+)")
        prefix = re.sub(r"/(?:bin|lib)(?:/[\w-]+-linux-\w+)?$", "", folder)
        return [set_option(lacks[1], there) if lacks else set_option("CMAKE_PREFIX_PATH", prefix)]
    if clue.kind == "program" and not there.endswith(f"/{clue.name}"):
        return [f"have the build call it as {posixpath.basename(there)}"]
    if clue.kind == "library":
        return [add_flag(facts, step.name, f"-L{folder}", "LDFLAGS")]
    if clue.kind == "bitcode":
        return [
            set_variable("HIP_DEVICE_LIB_PATH", folder),
            add_flag(facts, step.name, f"--rocm-device-lib-path={folder}"),
        ]
    if clue.kind == "program":
        return [Remedy(f"set PATH to {folder}:/usr/bin:/bin under 'env'", f"{folder}:")]
    return [
        add_to_variable("LD_LIBRARY_PATH" if clue.kind == "soname" else "PKG_CONFIG_PATH", folder)
    ]


def in_the_source(step: FailedStep, clue: Clue) -> Diagnosis | None:
    source = step.facts.source
    if clue.kind == "header":
        found = source.ending_in(clue.name)
    elif clue.kind == "python":
        module = clue.name.replace(".", "/")
        found = source.ending_in(f"{module}/__init__.py") + source.ending_in(f"{module}.py")
    else:
        return None
    if not found:
        return None
    there = f"{SOURCE_DIR}/{found[0]}"
    remedies: Remedies
    if clue.kind == "python":
        remedies = [add_to_variable("PYTHONPATH", there.rpartition(f"/{module}")[0])]
    else:
        remedies = [r for r in _look_in(step, clue, there) if isinstance(r, Remedy)]
    message = f"{clue} is in the source, as {found[0]}, where the build does not look"
    return Diagnosis("wrong-path", message, remedies)
