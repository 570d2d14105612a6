"""Which copy of each ROCm library the loader picks. The loader is asked, and nothing is run."""

import os
import platform
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rocstack.binaries.elf import elf_kind
from rocstack.prefixes.generations import (
    ALL_BROUGHT,
    Generation,
    folders_of,
    homes,
    parse_choice,
)
from rocstack.prefixes.loader import RESOLVED, TOO_OLD, ask_brought_loader, ask_loader
from rocstack.prefixes.manage import select, selection_of
from rocstack.prefixes.selection import SELECTED, applied
from rocstack.util.errors import InputError, MachineError

_ROCM = re.compile(
    r"lib(hsa|amdhip|amd_comgr|amd_smi|amdocl|hip|roc(?![k._])|rccl|rdc|MIOpen|migraphx)"
)
_REMEDY = (
    "install it with --with-depends and start it with 'rocstack prefix run', "
    "or build it with an older --container"
)


@dataclass(frozen=True)
class Library:
    """A library that the loader picks.

    `origin` is NAME@NUMBER, `folder` (one that the prefix stands on), `system`,
    `elsewhere` or `missing`.
    """

    soname: str
    path: Path | None
    origin: str
    component: str | None = None
    version: str | None = None


@dataclass(frozen=True)
class Loading:
    """What the loader does with one binary. With `problems`, the binary cannot start."""

    binary: Path
    prefix: str | None
    libraries: list[Library]
    warnings: list[str]
    problems: list[str]


def which(binary: str, choice: str | None) -> Loading:
    """Under the prefix `choice`, or else in the environment as it is."""
    env = applied(os.environ, select(choice) if choice else {})
    selected = None
    if name := env.get(SELECTED):
        prefix, number = parse_choice(name)
        selected = prefix.generation(number)
    return _loading(_find(binary, env), selected, env)


def is_rocm(soname: str) -> bool:
    return bool(_ROCM.match(soname))


def loading_of(generation: Generation, path: str) -> Loading | None:
    """What `which` says of a path in the prefix. None if it is static, or for another machine."""
    env = applied(os.environ, selection_of(generation, os.environ))
    with suppress(InputError, MachineError):
        return _loading(generation.tree / path, generation, env)
    return None


def _loading(path: Path, selected: Generation | None, env: Mapping[str, str]) -> Loading:
    report, warnings = ask_loader(path, env), []
    is_too_old = TOO_OLD.search(report)
    if is_too_old and selected and (own := ask_brought_loader(selected, path, env)):
        report = own
        warnings.append(
            f"this machine's libraries are too old for {selected}, so only "
            f"'rocstack prefix run {selected.name} -- PROGRAM' starts a program that uses it"
        )
    resolved = {
        Path(soname or place).name: Path(place) if place else None
        for soname, place in RESOLVED.findall(report)
    }
    offered = _offered(selected)
    libraries = [
        library
        for library in (_library(soname, place, selected) for soname, place in resolved.items())
        if _is_built(library) or _stem(library.soname) in offered or is_rocm(library.soname)
    ]
    problems = [f"{soname} is not found" for soname, place in resolved.items() if place is None]
    problems += _too_old(report)
    warnings += [_fallback(lib, selected) for lib in libraries if _falls_back(lib, selected)]
    return Loading(path, str(selected) if selected else None, libraries, warnings, problems)


def _find(binary: str, env: Mapping[str, str]) -> Path:
    found = binary if "/" in binary else shutil.which(binary, path=env.get("PATH")) or binary
    # The loader reckons $ORIGIN from the file itself, not from a link to it.
    path = Path(os.path.realpath(found))
    if not path.exists():
        raise InputError(f"there is no program or file {binary}", hint="give its path")
    if elf_kind(path) not in ("executable", "shared"):
        raise InputError(
            f"{found} is no ELF program or library",
            hint="for a script, name the program or the module that it loads",
        )
    return path


def _library(soname: str, place: Path | None, selected: Generation | None) -> Library:
    if place is None:
        return Library(soname, None, "missing")
    real = Path(os.path.realpath(place))
    inside = next((real.relative_to(h).parts for h in homes() if real.is_relative_to(h)), ())
    if len(inside) < 3:
        folders = folders_of(selected.components) if selected else ()
        if any(real.is_relative_to(os.path.realpath(folder["path"])) for folder in folders):
            return Library(soname, real, "folder")
        is_system = re.match(r"/(usr/|lib|opt/rocm)", str(real))
        return Library(soname, real, "system" if is_system else "elsewhere")
    prefix, number = parse_choice(f"{inside[0]}@{inside[1]}")
    generation = prefix.generation(number)
    for name, facts in generation.components.items():
        if soname in facts["sonames"]:
            return Library(soname, real, str(generation), name, facts["version"])
    return Library(soname, real, str(generation))


def _is_built(library: Library) -> bool:
    return "@" in library.origin and f"/{ALL_BROUGHT}/" not in str(library.path)


def _stem(soname: str) -> str:
    return soname.partition(".so")[0]


def _offered(generation: Generation | None) -> dict[str, str]:
    components = generation.components.values() if generation else ()
    return {_stem(soname): soname for facts in components for soname in facts["sonames"]}


def _falls_back(library: Library, selected: Generation | None) -> bool:
    if library.path is None:
        return False
    if library.origin == "folder":
        return _stem(library.soname) in _offered(selected)
    return library.origin != str(selected) if selected else library.origin == "system"


def _fallback(library: Library, selected: Generation | None) -> str:
    words = {"system": "the system", "folder": str(library.path and library.path.parent)}
    origin = words.get(library.origin, library.origin)
    start = f"{library.soname} comes from {origin}"
    if selected is None:
        return f"{start}: no prefix is selected"
    own = _offered(selected).get(_stem(library.soname))
    if own == library.soname:
        return f"{start}, though {selected} has it: an RPATH or an earlier search folder wins"
    return f"{start}: {selected} has {own or 'none'}"


def _too_old(report: str) -> Iterator[str]:
    """One line for each library, however many others want more of it."""
    wanted: dict[str, list[tuple[str, str]]] = {}
    for library, version, user in TOO_OLD.findall(report):
        wanted.setdefault(Path(library).name, []).append((version, Path(user).name))
    for library, pairs in wanted.items():
        versions, users = (list(dict.fromkeys(column)) for column in zip(*pairs, strict=True))
        who = f"{users[0]} and {len(users) - 1} more need" if users[1:] else f"{users[0]} needs"
        text = f"{library} is too old: {who} {', '.join(versions)}"
        if versions[0].startswith("GLIBC_"):
            text = f"this machine's {text}, and glibc is {platform.libc_ver()[1]}; {_REMEDY}"
        elif versions[0].startswith(("GLIBCXX_", "CXXABI_", "GCC_")):
            text = f"this machine's {text}; {_REMEDY}"
        yield text
