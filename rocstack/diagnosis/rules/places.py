"""Things that are there, but not where the build looks for them."""

import posixpath
import re
from collections.abc import Iterator

from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.source_search import SourceSearch

PATH = re.compile(
    r"(?:(?<![\w./}+-])|(?<=-[IL]))/(?!build\b|tmp\b|dev\b|proc\b|sys\b|/|\.rocstack)[\w.+/-]*\w"
)
ROCM_HOME = r"/opt/rocm(?:-[\d.]*\d)?"
_ABSENCE = (
    r"(?i)no such file|not (?:be )?found|not exist|cannot (?:find|open)"
    r"|non-existent|be read|full path|No rule to|missing|n't (?:exist|open|exec)"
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
    return Diagnosis("wrong-path", message, [f"mend that path in {owner}"] if owner else [])


def absent_path(step: FailedStep) -> Diagnosis | None:
    """The error names a whole path, at which nothing is."""
    facts = step.facts
    for wanted, there in moved_paths(step) if step.says(_ABSENCE) else ():
        is_foreign = not wanted.startswith((f"{facts.prefix}/", "/usr/", "/bin/", "/lib/"))
        supplier = None if is_foreign else facts.available.supplier(Clue("file", wanted))
        if supplier and not supplier.version:
            return None
        message = f"the build looks for {wanted}"
        message += f", outside the prefix {facts.prefix}" if is_foreign else ""
        if owner := facts.installed.owner(there):
            message += f", but {owner} has it at {there}"
        return Diagnosis("wrong-path", message)
    return None


def moved_paths(step: FailedStep) -> Iterator[tuple[str, str]]:
    """Each path in the error that does not exist, with the likeliest place of the real thing."""
    installed = step.facts.installed
    for wanted in dict.fromkeys(PATH.findall(step.cause.text)) if installed.paths else ():
        if not installed.has(wanted) and (there := counterpart(step.facts, wanted)):
            yield wanted, there


def counterpart(facts: Facts, wanted: str) -> str | None:
    """The installed file whose path ends most like `wanted`, or else its place in the prefix."""
    installed, parts = facts.installed, posixpath.normpath(wanted).split("/")[1:]
    home = re.match(ROCM_HOME, wanted)
    named = [path for path in installed.paths if path.endswith(f"/{parts[-1]}")]
    for start in range(len(parts)) if not home or home[0] != wanted else ():
        rest = "/" + "/".join(parts[start:])
        if installed.has(facts.prefix + rest):
            return facts.prefix + rest
        alike = installed.added(path for path in named if path.endswith(rest))
        # A plain word, such as "version", says too little by itself.
        if alike and (start < len(parts) - 1 or re.search(r"\w\.\w", rest) or "bin" in parts):
            return alike[0]
    return facts.prefix + wanted[home.end() :] if home and home[0] != facts.prefix else None


def installed_elsewhere(facts: Facts, clue: Clue) -> list[str]:
    """The installed files that could be the missing thing, the likeliest first."""
    if not (pattern := _installed_as(clue)):
        return []
    alike = [*filter(re.compile(pattern).search, facts.installed.paths)]
    # The base has headers of any name. Those of its compiler are the ones that others miss.
    found = facts.installed.added(alike) or [path for path in alike if "/lib/gcc/" in path]
    found = [path for path in found if not path.startswith("/usr/share/cmake-")]
    return sorted(found, key=lambda path: ("/Find" in path, not path.endswith(f"/{clue.name}")))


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


def in_tree(tree: SourceSearch, clue: Clue) -> list[str]:
    """The files of a source or a build folder that could be the missing thing."""
    module = clue.name.replace(".", "/")
    endings = [clue.name] if clue.kind in ("header", "perl", "soname") else []
    endings += [f"{module}/__init__.py", f"{module}.py"] if clue.kind == "python" else []
    return [file for ending in endings for file in tree.ending_in(ending)]
