"""Code that does not fit the headers or the CMake modules of what it is built against."""

import posixpath
import re
from collections.abc import Sequence

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of, line_of
from rocstack.diagnosis.remedies import other_version
from rocstack.diagnosis.rules.gpu import UNDECLARED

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
        return _undeclared(step, group_of(undeclared))
    if step.says(_MISFIT) and (note := step.goes_on(_NOTE_IN_ROOT)):
        for header in step.facts.installed.added([step.facts.installed.real(note[1])]):
            evidence = [*step.cause.lines[:3], line_of(note)]
            if twice := step.says(r"redefinition of '([^']+)'"):
                return _mismatch(step, header, f"defines {twice[1]} too", evidence)
            return _mismatch(
                step, header, "declares this otherwise than the source expects", evidence
            )
    return None


def _headers(paths: Sequence[str]) -> list[str]:
    # A compiler's own headers are no library's interface.
    return [path for path in paths if "/include/" in path and not re.search(r"/clang/\d", path)]


def _absent_member(step: FailedStep, scope: str, name: str) -> Diagnosis | None:
    facts = step.facts
    words = re.findall(r"\w+", re.sub(r"<.*>", "", scope))
    if not words or "std" in words:
        return None
    kind = r"(struct|class|union|enum|namespace)( +\w+)*"
    defines = rf"\b{kind} +(\w+::)*{words[-1]} *([{{:]|$)|\}} *{words[-1]} *[;,]"
    found = facts.installed.holding(defines, _headers(facts.read_files()))
    if not found:
        return None
    is_extended = next(
        facts.source.in_code(rf"\b(?:struct|class|union) +{words[-1]}\s*[{{:]"), None
    )
    if is_extended:
        return _shadowed(step, name)
    if _DISTINCTIVE.fullmatch(name) or name[0].isupper():
        is_namespace = facts.installed.holding(rf"namespace +{words[-1]}\b", found[:1])
        if is_namespace and (unread := _not_included(step, name)):
            return unread
    return _mismatch(step, found[0], f"has no {name} in {words[-1]}")


def _undeclared(step: FailedStep, name: str) -> Diagnosis | None:
    facts = step.facts
    if not _DISTINCTIVE.fullmatch(name):
        return None
    if diagnosis := _shadowed(step, name) or _not_included(step, name):
        return diagnosis
    if any(
        re.search(r"\.h\w*(?:\.in)?$", line.file) for line in facts.source.in_code(_declares(name))
    ):
        return None
    # A library's names start with its own: hipMalloc is in hip/, and HSA_STATUS_ERROR in hsa/.
    start = re.match(r"[a-z]+|[A-Z]+(?=_)|[A-Z][a-z]+", name)
    stem = start[0] if start else ""
    read = _headers(facts.read_files())
    named = [path for path in read if f"/{stem.lower()}" in path.partition("/include")[2].lower()]
    if len(stem) < 3 or not (kin := facts.installed.holding(rf"\b{stem}[A-Z_]", named)):
        return None
    if guarded := facts.installed.holding(rf"\b{name}\b", named):
        return _mismatch(step, guarded[0], f"names {name}, but does not declare it for this build")
    return _mismatch(step, kin[0], f"has no {name}")


def _declares(name: str) -> str:
    """For Python's `re` and for `grep -E` alike."""
    return (
        rf"(define|struct|class|enum|union|using) +{name}\b|^ *{name} *(=[^;]*,|,) *$"
        rf"|^[A-Za-z_][^=(]*[ *&]{name} *[(;]|\}} *{name} *;"
    )


def _shadowed(step: FailedStep, name: str) -> Diagnosis | None:
    """An installed, older copy of one of the source's own headers was included in its place."""
    facts = step.facts
    read = {posixpath.basename(path): path for path in _headers(facts.read_files()) if facts.asked}
    for line in facts.source.in_code(rf"\b{name}\b") if read else ():
        copy = read.get(posixpath.basename(line.file))
        if copy and not facts.installed.holding(rf"\b{name}\b", [copy]):
            owner = facts.installed.owner(copy)
            message = f"{copy} of {owner} is included in place of the source's own {line.file}"
            remedies = ["patch the source to search its own folder first"]
            if owner and not owner.is_component and not owner.is_folder:
                remedies.append(f"put {owner.name} under 'build-conflicts'")
            return Diagnosis("wrong-path", message, remedies)
    return None


def _not_included(step: FailedStep, name: str) -> Diagnosis | None:
    facts = step.facts
    if not facts.asked:
        return None
    read = set(facts.read_files())
    found = facts.installed.holding(
        _declares(name), _headers(facts.installed.added(facts.installed.paths))
    )
    if not found or not read.isdisjoint(found):
        return None
    header = re.sub(r"^.*/include/(?:llvm-\d+/)?", "", found[0])
    message = f"{name} is declared in {found[0]}, which the source does not include"
    return Diagnosis("compile", message, [f"patch the source to include <{header}>"])


def _mismatch(step: FailedStep, file: str, what: str, evidence: Sequence[str] = ()) -> Diagnosis:
    owner = step.facts.installed.owner(file)
    assert owner
    message = f"{owner.with_version} {what}, so the source seems to be for another version of it"
    return Diagnosis(
        "wrong-version", message, [other_version(owner), "patch the source to fit"], evidence
    )


def unknown_cmake_command(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    module = step.says(r"include could not find (?:requested|load) file: (\w+)$")
    command = step.says(r"Unknown CMake command \"(\w+)\"")
    modules = facts.installed.added(
        path for path in facts.installed.paths if path.endswith(".cmake")
    )
    if module:
        name = module[1]
        for path in (path for path in modules if path.endswith(f"/{name}.cmake")):
            message = f"the CMake module {name} is installed at {path}, where CMake does not look"
            remedy = f"add {posixpath.dirname(path)} to the CMake option CMAKE_MODULE_PATH"
            is_set = posixpath.dirname(path) in (facts.value_of("CMAKE_MODULE_PATH") or "")
            remedies = [] if is_set else [remedy]
            return Diagnosis("wrong-path", message, [*remedies, "patch in a find_package for it"])
    elif command:
        name = command[1]
        either_case = "".join(f"[{c.lower()}{c.upper()}]" for c in name)
        defines = rf"(function|FUNCTION|macro|MACRO) *\( *{either_case}\b"
        for path in facts.installed.holding(defines, modules)[:1]:
            message = (
                f"the CMake command {name} is defined in {path}, which the source does not load"
            )
            finder = re.search(r"/Find(\w+)\.cmake$", path)
            call = f"find_package({finder[1]} MODULE)" if finder else f"include({path})"
            also = f", with {posixpath.dirname(path)} in CMAKE_MODULE_PATH" if finder else ""
            return Diagnosis("compile", message, [f"have the source call {call}{also}"])
    else:
        return None
    start = re.match(r"[A-Z]+(?=[A-Z][a-z])|[A-Za-z]+(?=_)", name)
    loaded = [path for path in facts.read_files() if path.endswith(".cmake")]
    for path in loaded if start and len(start[0]) > 2 else ():
        is_kin = start and posixpath.basename(path).lower().startswith(start[0].lower())
        if is_kin and not path.startswith("/usr/share/cmake-"):
            return _mismatch(step, path, f"has no CMake {'module' if module else 'command'} {name}")
    return None
