"""Code that does not fit the headers or the CMake modules of what it is built against."""

import posixpath
import re
from collections.abc import Sequence

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of, line_of

UNDECLARED = (
    r"'(\w+)' (?:was not declared|undeclared|has not been declared|does not name a type)"
    r"|(?:undeclared (?:identifier|function)|unknown type name|declaration of function) '(\w+)'"
)
_NO_MEMBER = (
    r"'(?P<scope>[^']+)'(?: \{aka '[^']+'\})? has no "
    r"(?:non-static data )?member named '(?P<name>\w+)'",
    r"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?P<scope>[^']+)'",
    r"'(?P<name>\w+)' (?:is not a member of|in namespace|in) '(?P<scope>[^']+)'",
)
_MISFIT = (
    r"no matching (?:member )?(?:function|constructor)|too (?:few|many) arguments|cannot convert"
    r"|conflicting (?:types|declaration)|redefinition of|redeclar|marked 'override'|abstract class"
    r"|invalid conversion|cannot initialize|is private|deleted function|is ambiguous"
)
_NOTE_IN_ROOT = r"^(/(?!build/)\S+?):\d+(?::\d+)?: note: (?!in expansion|expanded from|in inst)"
# Shorter or plainer names turn up in any header.
_DISTINCTIVE = re.compile(r"(?=\w{6})[A-Za-z]+(?:_\w|[a-z][A-Z])\w*")


def header_mismatch(step: FailedStep) -> Diagnosis | None:
    if step.cause.tool != "compiler":
        return None
    if member := next(filter(None, map(step.says, _NO_MEMBER)), None):
        return _absent_member(step, member["scope"], member["name"])
    if undeclared := step.says(UNDECLARED):
        name = group_of(undeclared)
        return _for_other_gpus(step, name) or _undeclared(step, name)
    installed = step.facts.installed
    if step.says(_MISFIT) and (note := step.goes_on(_NOTE_IN_ROOT)):
        for header in installed.added([installed.real(note[1])]):
            twice = step.says(r"redefinition of '([^']+)'")
            what = f"defines {twice[1]} too" if twice else "declares this in another way"
            return _mismatch(step, header, what, [*step.cause.lines[:3], line_of(note)])
    return None


def unknown_name(step: FailedStep) -> str | None:
    """The name for which the compiler finds no declaration."""
    if member := next(filter(None, map(step.says, _NO_MEMBER)), None):
        return member["name"]
    return group_of(found) if (found := step.says(UNDECLARED)) else None


def headers(paths: Sequence[str]) -> list[str]:
    # A compiler's own headers are no library's interface.
    return [path for path in paths if "/include/" in path and not re.search(r"/clang/\d", path)]


def declares(name: str) -> str:
    """For Python's `re` and for `grep -E` alike."""
    return (
        rf"(define|struct|class|enum|union|using) +{name}\b|^ *{name} *(=[^;]*,|,) *$"
        rf"|^[A-Za-z_][^=(]*[ *&]{name} *[(;]|\}} *{name} *;"
    )


def _absent_member(step: FailedStep, scope: str, name: str) -> Diagnosis | None:
    facts = step.facts
    words = re.findall(r"\w+", re.sub(r"<.*>", "", scope))
    if not words or "std" in words:
        return None
    kind = r"(struct|class|union|enum|namespace)( +\w+)*"
    defines = rf"\b{kind} +(\w+::)*{words[-1]} *([{{:]|$)|\}} *{words[-1]} *[;,]"
    found = facts.installed.holding(defines, headers(facts.read_files()))
    if not found or next(facts.source.in_code(rf"\b(?:struct|class) +{words[-1]}\s*[{{:]"), None):
        return None
    return _mismatch(step, found[0], f"has no {name} in {words[-1]}")


def _for_other_gpus(step: FailedStep, name: str) -> Diagnosis | None:
    if not (target := step.goes_on(r"when compiling for (gfx\w+)")):
        return None
    defined = list(step.facts.source.in_code(rf"#\s*define\s+{name}\b"))
    guards = " ".join(guard for line in defined for guard in line.guards)
    if "__gfx" not in guards or f"__{target[1]}__" in guards:
        return None
    message = f"{defined[0].file} defines {name} for some GPU targets, but not for {target[1]}"
    return Diagnosis("gpu-target", message, [f"patch it to define {name} for {target[1]}"])


def _undeclared(step: FailedStep, name: str) -> Diagnosis | None:
    facts = step.facts
    # A library's names start with its own: hipMalloc is in hip/, and HSA_STATUS_ERROR in hsa/.
    start = re.match(r"[a-z]{3,}|[A-Z]{3,}(?=_)|[A-Z][a-z]{2,}", name)
    if not start or not _DISTINCTIVE.fullmatch(name):
        return None
    if any(".h" in line.file for line in facts.source.in_code(declares(name))):
        return None
    every = headers(facts.installed.added(facts.installed.paths))
    named = [
        path for path in every if f"/{start[0].lower()}" in path.partition("/include")[2].lower()
    ]
    kin = facts.installed.holding(rf"\b{start[0]}[A-Z_]", {*named}.intersection(facts.read_files()))
    if not kin or facts.installed.holding(rf"\b{name}\b", named):
        return None
    return _mismatch(step, min(kin), f"has no {name}")


def _mismatch(step: FailedStep, file: str, what: str, evidence: Sequence[str] = ()) -> Diagnosis:
    owner = step.facts.installed.owner(file)
    assert owner
    remedy = f"patch the source to fit {owner.name}, or use the version that it was written for"
    return Diagnosis("wrong-version", f"{owner.with_version} {what}", [remedy], evidence, owner)


def unknown_cmake_command(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    found = step.says(r"Unknown CMake command \"(\w+)\"|not find (?:requested|load) file: (\w+)$")
    if not found:
        return None
    name, installed = group_of(found), facts.installed
    modules = installed.added(path for path in installed.paths if path.endswith(".cmake"))
    for path in (path for path in modules if found[2] and path.endswith(f"/{name}.cmake")):
        message = f"the CMake module {name} is installed at {path}, where CMake does not look"
        return Diagnosis("wrong-path", message)
    either_case = "".join(f"[{c.lower()}{c.upper()}]" for c in name)
    defines = rf"(function|FUNCTION|macro|MACRO) *\( *{either_case}\b"
    for path in installed.holding(defines, modules)[:1]:
        message = f"the CMake command {name} is defined in {path}, which the source does not load"
        finder = re.search(r"/Find(\w+)\.cmake$", path)
        call = f"find_package({finder[1]} MODULE)" if finder else f"include({path})"
        also = f", with {posixpath.dirname(path)} in CMAKE_MODULE_PATH" if finder else ""
        return Diagnosis("compile", message, [f"have the source call {call}{also}"])
    start = re.match(r"[A-Z]{3,}(?=[A-Z][a-z])|[A-Za-z]{3,}(?=_)", name)
    for path in facts.read_files() if start else ():
        is_kin = start and posixpath.basename(path).lower().startswith(start[0].lower())
        if is_kin and path.endswith(".cmake") and not path.startswith("/usr/share/cmake-"):
            return _mismatch(step, path, f"has no CMake command or module {name}")
    return None
