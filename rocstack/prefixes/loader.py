"""Asking the loader what a file loads, and using the loader that a prefix has brought."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocstack.binaries.elf import elf_kind
from rocstack.prefixes.generations import ALL_BROUGHT, Generation
from rocstack.util.errors import InputError, MachineError

RESOLVED = re.compile(r"(?m)^\t(?:(\S+) => )?(?:not found|(.*/.*) \(0x[0-9a-f]+\))$")
TOO_OLD = re.compile(r": ([^:\n]+): version `([^']+)' not found \(required by (.*)\)")


def ask_loader(path: Path, env: Mapping[str, str]) -> str:
    """glibc's ldd uses the system's own loader, whichever one the file names."""
    if not (ldd := shutil.which("ldd")):
        raise MachineError("ldd is not installed", hint="install the package libc-bin")
    return _report([ldd, str(path)], path, env)


def ask_brought_loader(generation: Generation, path: Path, env: Mapping[str, str]) -> str | None:
    if not (loader := _brought_loader(generation, env)):
        return None
    return _report([*loader, str(path)], path, {**env, "LD_TRACE_LOADED_OBJECTS": "1"})


def starting(generation: Generation, argv: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """`argv`, behind the prefix's loader where this machine's libraries are too old for it."""
    loader = _brought_loader(generation, env)
    found = shutil.which(argv[0], path=env.get("PATH")) if loader else None
    if found and elf_kind(path := Path(os.path.realpath(found))) == "executable":
        try:
            if TOO_OLD.search(ask_loader(path, env)):
                return [*loader, "--argv0", argv[0], str(path), *argv[1:]]
        except (InputError, MachineError):
            pass  # It is linked statically, or nobody can be asked: the kernel will tell.
    return list(argv)


def _brought_loader(generation: Generation, env: Mapping[str, str]) -> list[str]:
    """The path is an option, so that the machine's programs do not inherit another libc."""
    brought = generation.tree / ALL_BROUGHT
    loaders = sorted(brought.glob("ld*.so.[0-9]"))
    searched = ":".join(filter(None, [env.get("LD_LIBRARY_PATH"), str(brought)]))
    return [str(loaders[0]), "--library-path", searched] if loaders else []


def _report(argv: Sequence[str], path: Path, env: Mapping[str, str]) -> str:
    done = subprocess.run(
        argv, env={**env, "LC_ALL": "C"}, capture_output=True, stdin=subprocess.DEVNULL
    )
    report = os.fsdecode(done.stdout + done.stderr)
    if done.returncode and not RESOLVED.search(report):
        raise InputError(
            f"this machine's loader cannot list the libraries of {path}",
            hint="it may be linked statically, or be for another architecture",
            evidence=[line.strip() for line in report.splitlines()[:3]],
        )
    return report
