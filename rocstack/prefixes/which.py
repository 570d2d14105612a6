"""Which copy of each ROCm library the loader picks. The loader is asked, and nothing is run."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rocstack.binaries.elf import elf_kind
from rocstack.prefixes.generations import Generation, parse_choice, prefixes_home
from rocstack.prefixes.manage import OLDER_CONTAINER, host_libc, select
from rocstack.prefixes.selection import SELECTED, applied
from rocstack.util.errors import InputError, MachineError

_ROCM = re.compile(
    r"lib(hsa|amdhip|amd_comgr|amd_smi|amdocl|hip|roc(?![k._])|rccl|rdc|MIOpen|migraphx)"
)
_RESOLVED = re.compile(r"(?m)^\t(?:(\S+) => )?(?:not found|(.*/.*) \(0x[0-9a-f]+\))$")
_TOO_OLD = re.compile(r": ([^:\n]+): version `([^']+)' not found \(required by (.*)\)")


@dataclass(frozen=True)
class Library:
    """A library that the loader picks.

    `origin` is NAME@NUMBER, `system`, `elsewhere` or `missing`.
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
    path = _find(binary, env)
    report = _ask_loader(path, env)
    resolved = {
        soname or Path(place).name: Path(place) if place else None
        for soname, place in _RESOLVED.findall(report)
    }
    offered = _offered(selected)
    libraries = [
        library
        for library in (_library(soname, place) for soname, place in resolved.items())
        if "@" in library.origin or _stem(library.soname) in offered or _ROCM.match(library.soname)
    ]
    problems = [f"{soname} is not found" for soname, place in resolved.items() if place is None]
    problems += _too_old(report)
    warnings = [_fallback(lib, selected) for lib in libraries if _falls_back(lib, selected)]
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


def _ask_loader(path: Path, env: Mapping[str, str]) -> str:
    """glibc's ldd uses the system's own loader, whichever one the file names."""
    if not (ldd := shutil.which("ldd")):
        raise MachineError("ldd is not installed", hint="install the package libc-bin")
    done = subprocess.run(
        [ldd, str(path)], env={**env, "LC_ALL": "C"}, capture_output=True, stdin=subprocess.DEVNULL
    )
    report = os.fsdecode(done.stdout + done.stderr)
    if done.returncode and not _RESOLVED.search(report):
        raise InputError(
            f"this machine's loader cannot list the libraries of {path}",
            hint="it may be linked statically, or be for another architecture",
            evidence=[line.strip() for line in report.splitlines()[:3]],
        )
    return report


def _library(soname: str, place: Path | None) -> Library:
    if place is None:
        return Library(soname, None, "missing")
    real, home = Path(os.path.realpath(place)), prefixes_home()
    inside = real.relative_to(home).parts if real.is_relative_to(home) else ()
    if len(inside) < 3:
        is_system = re.match(r"/(usr/|lib|opt/rocm)", str(real))
        return Library(soname, real, "system" if is_system else "elsewhere")
    prefix, number = parse_choice(f"{inside[0]}@{inside[1]}")
    generation = prefix.generation(number)
    for name, facts in generation.components.items():
        if soname in facts["sonames"]:
            return Library(soname, real, str(generation), name, facts["version"])
    return Library(soname, real, str(generation))


def _stem(soname: str) -> str:
    return soname.partition(".so")[0]


def _offered(generation: Generation | None) -> dict[str, str]:
    components = generation.components.values() if generation else ()
    return {_stem(soname): soname for facts in components for soname in facts["sonames"]}


def _falls_back(library: Library, selected: Generation | None) -> bool:
    if library.path is None:
        return False
    return library.origin != str(selected) if selected else library.origin == "system"


def _fallback(library: Library, selected: Generation | None) -> str:
    origin = "the system" if library.origin == "system" else library.origin
    start = f"{library.soname} comes from {origin}"
    if selected is None:
        return f"{start}: no prefix is selected"
    own = _offered(selected).get(_stem(library.soname))
    if own == library.soname:
        return f"{start}, though {selected} has it: an RPATH or an earlier search folder wins"
    return f"{start}: {selected} has {own or 'none'}"


def _too_old(report: str) -> Iterator[str]:
    wanted: dict[tuple[str, str], list[str]] = {}
    for library, version, user in _TOO_OLD.findall(report):
        wanted.setdefault((Path(library).name, Path(user).name), []).append(version)
    for (library, user), versions in wanted.items():
        text = f"{library} is too old: {user} needs {', '.join(versions)}"
        if versions[0].startswith("GLIBC_"):
            text = f"this machine's {text}, and glibc is {host_libc()}; {OLDER_CONTAINER}"
        elif versions[0].startswith(("GLIBCXX_", "CXXABI_", "GCC_")):
            text = f"this machine's {text}; {OLDER_CONTAINER}"
        yield text
