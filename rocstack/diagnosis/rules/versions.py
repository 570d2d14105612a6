"""Failures over something that is installed, but at a version that does not serve."""

import posixpath
import re

from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.facts import Supplier
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of, line_of
from rocstack.diagnosis.remedies import (
    Remedies,
    declare,
    declare_package,
    other_version,
    set_option,
)

_V = r"\d[\w.+~-]*\w|\d"
# Each has the groups name, wanted and had. The last two may name the file that was found.
_UNSUITABLE = (
    rf"Requested '(?P<name>\S+) (?P<wanted>[<>=]+ \S+)' but version of .* is (?P<had>{_V})",
    r"Package '(?P<name>\S+)' has version '(?P<had>\S+)', required version is '(?P<wanted>.+)'",
    r"Invalid version, need '(?P<name>\S+)' \['(?P<wanted>.+)'\] found '(?P<had>\S+)'",
    r"Could NOT find (?P<name>\S+): Found unsuitable version \"(?P<had>[^\"]*)\", (?:but )?required"
    r" (?:range )?is (?P<wanted>[a-z ]*\"[^\"]+\")(?: \(found (?P<file>/[^\s,;)]+))?",
    r"configuration file for package \"(?P<name>\S+)\" that \w+(?: \w+)+ version (?:range )?"
    r"\"(?P<wanted>[^\"]*)\"[\s\S]*?(?P<file>/\S+\.cmake), version: (?P<had>\S+)",
)
_LEFT_PYTHON = {"distutils": "python3-setuptools", "imp": "python3-zombie-imp"}
_LEFT_PYTHON |= {"cgi": "python3-legacy-cgi", "pipes": "python3-standard-pipes"}


def cmake_version(step: FailedStep) -> Diagnosis | None:
    patch = "patch the source, or use an older container"
    if step.says(r"Compatibility with CMake < \S+ has been removed"):
        message = "this CMake no longer supports the version that the source asks for"
        remedies: Remedies = [set_option("CMAKE_POLICY_VERSION_MINIMUM", "3.5"), patch]
        return Diagnosis("cmake-version", message, remedies)
    if step.says(r"Policy \"?CMP\d+\"? may not be set to OLD"):
        message = "this CMake has dropped an old behaviour that the source asks for"
        return Diagnosis("cmake-version", message, [f"no package is missing: {patch}"])
    if step.says(r"CMake \S+ or higher is required|Policy \"CMP\d+\" is not known to this version"):
        remedies = ["use a newer container", "add a repository with a newer cmake to this one"]
        message = "the source needs a newer CMake than the container has"
        return Diagnosis("cmake-version", message, remedies)
    return None


def unsuitable_version(step: FailedStep) -> Diagnosis | None:
    installed = step.facts.installed
    # pkg-config has its say before the error that CMake or configure makes of it.
    told = [line for line in step.before[-8:] if re.search("Requested '|has version '", line)]
    considered = step.goes_on(r"/\S+\.cmake, version: .*")
    evidence = [*told, *step.cause.lines[:1], *([considered[0]] if considered else [])]
    text = "\n".join([*evidence, step.cause.text])
    if not (found := next(filter(None, (re.search(p, text) for p in _UNSUITABLE)), None)):
        return None
    name, wanted = found["name"], found["wanted"].replace('"', "")
    file = found.groupdict().get("file")
    file = file or next((path for path in installed.paths if path.endswith(f"/{name}.pc")), None)
    owner = installed.owner(file) if file else None
    remedies = [*_numbered_kin(step, owner, wanted), other_version(owner)]
    remedies.append("build a version of this component that goes with what is installed")
    source = f", from {owner}," if owner else ""
    message = f"{name} {found['had']}{source} is installed, but the source asks for {wanted}"
    return Diagnosis("wrong-version", message, remedies, [*evidence, *step.cause.lines[-1:]])


def _numbered_kin(step: FailedStep, owner: Supplier | None, wanted: str) -> list[str]:
    """llvm-19-dev, where llvm-17-dev is installed and 19 is wanted."""
    major = re.search(r"\d+", wanted)
    if not owner or owner.is_component or not major:
        return []
    return declare_package(step.facts, re.sub(r"(?<=-)\d+\b", major[0], owner.name))


def bitcode_version(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    if found := step.says(r"Producer: 'LLVM ?([\d.]+)\w*' Reader: 'LLVM ?([\d.]+)"):
        message = f"LLVM {found[2]} cannot read bitcode that LLVM {found[1]} made"
    elif step.says("'amdgpu_code_object_version': IDs have conflicting values"):
        message = "the ROCm device libraries are for another code object version than this code"
    elif found := step.says(r"cannot find ROCm device library for ABI version (\d+)"):
        if not any(path.endswith("/ocml.bc") for path in facts.installed.paths):
            return None
        message = f"the ROCm device libraries are too old for code object version {found[1]}"
    else:
        return None
    named = step.says(r"/usr/[^\s':]+\.bc")
    files = [named[0]] if named else [path for path in facts.read_files() if path.endswith(".bc")]
    owner = facts.installed.owner(files[0]) if files else None
    remedy = "take the compiler, the linker and all bitcode from one version of LLVM"
    remedy += f"; the bitcode is from {owner.with_version}" if owner else ""
    return Diagnosis("wrong-version", message, [remedy])


def wrong_gcc(step: FailedStep) -> Diagnosis | None:
    """Clang takes the C++ library from the newest GCC that it sees, whether that has one or not."""
    facts = step.facts
    absent = r"fatal error: '([a-z_]+|bits/c\+\+config\.h)' file not found|(-lstdc\+\+)"
    if not (found := step.says(absent)):
        return None
    paths, wanted = facts.installed.paths, found[1] or "libstdc++.so"
    if not any(re.search(r"/c\+\+/|/gcc/", p) and p.endswith(f"/{wanted}") for p in paths):
        return None

    def versions(file: str) -> set[str]:
        pattern = re.compile(rf"/usr/lib/gcc/[^/]+/(\d+)/{re.escape(file)}")
        return {match[1] for path in paths if (match := pattern.fullmatch(path))}

    whole = versions("libstdc++.so")
    bare = sorted(versions("crtbegin.o") - whole, key=int)
    tried = [v for v in bare if any(re.search(rf"c\+\+/{v}\b", path) for path in facts.asked)]
    if not (tried or bare) or not whole:
        if not (origin := facts.setting_with("-stdlib=libc++")):
            return None
        message = f"{origin} asks for LLVM's C++ library, which is not installed"
        remedies = [*declare_package(facts, "libc++-dev"), "take -stdlib=libc++ out"]
        return Diagnosis("missing-dependency", message, remedies)
    chosen, good = (tried or bare)[-1], max(whole, key=int)
    folder = next(posixpath.dirname(p) for p in paths if p.endswith(f"/{good}/libstdc++.so"))
    message = f"Clang takes its C++ library from GCC {chosen}, which is installed without one"
    flag = f"--gcc-install-dir={folder}"
    remedies = [*declare_package(facts, f"libstdc++-{chosen}-dev")]
    remedies += [] if facts.setting_with(flag) else [f"point Clang at GCC {good} with {flag}"]
    return Diagnosis("missing-dependency", message, remedies)


def python_version(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    if (found := step.says(r"No module named '(\w+)")) and found[1] in _LEFT_PYTHON:
        message = f"the source uses the module {found[1]}, which this Python no longer has"
        packages = declare_package(facts, _LEFT_PYTHON[found[1]])
        return Diagnosis("wrong-version", message, [*packages, "patch the source to do without it"])
    if step.says(r"load\(\) missing 1 required positional argument: 'Loader'"):
        message = "the source calls yaml.load with no loader, which PyYAML 6 no longer allows"
        return Diagnosis("wrong-version", message, ["patch it to call yaml.safe_load"])
    lacks = (
        r"cannot import name '\w+' from '([\w.]+)'|module '([\w.]+)' has no attribute"
        r"|No module named '(\w+)\.[\w.]+'$"
    )
    if not (found := step.says(lacks)):
        return None
    module = group_of(found).partition(".")[0]
    home = re.compile(rf"/python3[.\d]*/(?:\w+-packages/)?{module}(?:/__init__)?\.py$")
    owners = (facts.installed.owner(p) for p in facts.installed.paths if home.search(p))
    if not (owner := next(owners, None)):
        return None
    if any(clue.kind == "python" and _is_separate(step, clue) for clue in step.clues):
        return None
    message = f"the source is written for another {module} than that of {owner.with_version}"
    remedies = ["patch the source", other_version(owner)]
    remedies += ["pin one under 'wheels'"] if owner.name.startswith("python3-") else []
    return Diagnosis("wrong-version", message, remedies)


def _is_separate(step: FailedStep, clue: Clue) -> bool:
    """A submodule may have a package of its own."""
    supplier = step.facts.available.supplier(clue)
    return bool(supplier and not supplier.version)


def other_soname(step: FailedStep) -> Diagnosis | None:
    installed = step.facts.installed
    if found := step.says(r"(/\S+): version '(\S+)' not found \(required by (\S+)\)"):
        owner = installed.owner(found[1])
        message = f"{found[3]} was built against a {posixpath.basename(found[1])} with {found[2]}"
        return Diagnosis("wrong-version", message, [other_version(owner)], [line_of(found)])
    for clue in step.clues[:1]:
        stem = clue.name.partition(".so")[0] + ".so."
        kin = [path for path in installed.paths if posixpath.basename(path).startswith(stem)]
        if clue.kind != "soname" or not kin or any(p.endswith(f"/{clue.name}") for p in kin):
            continue
        had = min(kin, key=len)
        owner, supplier = installed.owner(had), step.facts.available.supplier(clue)
        if supplier and not supplier.version and not supplier.is_dependent:
            remedies = [declare(supplier)]
        else:
            remedies = ["build the program that asks for it again", other_version(owner)]
        message = f"{clue.name} is wanted, but {owner} has {posixpath.basename(had)}"
        return Diagnosis("wrong-version", message, remedies)
    return None
