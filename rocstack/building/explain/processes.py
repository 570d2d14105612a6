"""Which of a step's failed processes is to blame, and what it looked for in vain."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from rocstack.diagnosis.messages import FINAL, Excerpt
from rocstack.tracing.processes import Process

COMPILER = (
    r"(?:\w+-linux-\w+-)?(?:cc|gcc|[cg]\+\+|(?:amd)?clang(?:\+\+)?|hipcc|gfortran|nvcc)(?:-\d+)?"
)
# These only pass on the failure of what they run. What they miss, passing builds miss too.
_RELAYS = re.compile(
    r"g?make|ninja|dh|dh_auto_\w+|dpkg-(?:buildpackage|source)|fakeroot|rules|env|xargs|ctest"
)
_CONFIGURES = ("cmake", "configure", "meson")
_PROBE = re.compile(r"/CMakeScratch/|/CMakeTmp|/CompilerId|/meson-private|\bconftest\b")


def name_of(process: Process) -> str:
    return posixpath.basename(process.program)


def is_compiler(process: Process) -> bool:
    is_inner = process.argv[1:2] in (["-cc1"], ["-cc1as"])
    return bool(re.fullmatch(COMPILER, name_of(process))) and not is_inner


def is_probe(process: Process) -> bool:
    """Whether configure ran it to learn something. Its files are gone by now."""
    return bool(_PROBE.search(" ".join([process.cwd, *process.argv])))


def compilers(processes: Sequence[Process]) -> list[Process]:
    """The compilers that the build itself called, without those that they ran in turn."""
    by_id = {process.id: process for process in processes}

    def is_inner(process: Process) -> bool:
        parent = by_id.get(process.parent)
        return bool(parent and (is_compiler(parent) or is_inner(parent)))

    return [each for each in processes if each.argv and is_compiler(each) and not is_inner(each)]


def last_to_fail(processes: Sequence[Process]) -> list[Process]:
    """From the step down, each process and then its last child to fail, other than a probe."""
    children = {each.parent: each for each in processes if not is_probe(each)}
    chain: list[Process] = []
    while child := children.pop(chain[-1].id if chain else 0, None):
        chain.append(child)
        if is_compiler(child):
            break
    return [process for process in chain if process.argv]


def suspects(processes: Sequence[Process], cause: Excerpt) -> list[Process]:
    """The commands that may have printed the error, the likeliest first."""
    chain = last_to_fail(processes)[::-1]
    if cause.tool in FINAL:
        return [each for each in chain if name_of(each) in _CONFIGURES][:1] or chain[:1]
    found = chain[:1] + [each for each in chain[1:3] if not _RELAYS.fullmatch(name_of(each))]
    if cause.tool in ("compiler", "linker"):
        # A script or a parallel build goes on after the first error.
        file = posixpath.basename(cause.lines[0].partition(":")[0])
        own = [each for each in compilers(processes) if not is_probe(each)]
        named = [each for each in own if any(word.endswith(file) for word in each.argv[1:])]
        found = [*named[:1], *filter(is_compiler, found), *own[:1], *found]
    return list({process.id: process for process in found}.values())


def missed_by(processes: Iterable[Process]) -> list[str]:
    """The paths that failed processes found nowhere under that name, the latest last.

    Those that they survived count too: a tool that fails in silence leaves a later error.
    """
    missed: list[str] = []
    for process in processes:
        if not _RELAYS.fullmatch(name_of(process)):
            found = set(map(posixpath.basename, process.read))
            missed += [path for path in process.missed if posixpath.basename(path) not in found]
    return missed
