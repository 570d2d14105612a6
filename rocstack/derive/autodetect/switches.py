"""The options of a CMake project that take it past the place where it failed."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from rocstack.derive.autodetect.cmake_outline import CMakeProject, Command, Outline
from rocstack.derive.autodetect.cmake_syntax import is_on
from rocstack.diagnosis.messages import errors_in, readable

_FRAME = re.compile(r"(?:CMake Error at |  )(\S.*):(\d+) \(\w+\):?")
_FETCHING = ("externalproject_add", "fetchcontent_declare")


def switches_around(
    project: CMakeProject, options: Mapping[str, str], output: Sequence[str], status: int
) -> Iterator[tuple[str, str]]:
    """Each option that keeps a failed command from running, with its new value; nearest first."""
    outline = project.outline(options)
    given = {name.partition(":")[0] for name in options}
    seen = set()
    for failed in _failed_commands(project, outline, readable(output), status):
        for name in failed.guards:
            if name in outline.switches and name not in given and name not in seen:
                value = "OFF" if is_on(outline.switches[name]) else "ON"
                after = project.outline({**options, name: value})
                if not any((c.file, c.call) == (failed.file, failed.call) for c in after.commands):
                    seen.add(name)
                    yield name, value


def _failed_commands(
    project: CMakeProject, outline: Outline, lines: Sequence[str], status: int
) -> Iterator[Command]:
    """Those in the call stack of CMake's errors, and those that declare what they name."""
    errors = errors_in(lines, status)
    in_error = False
    for line in lines[errors[0].at :]:
        if line.startswith("CMake "):
            in_error = line.startswith("CMake Error")
        if in_error and (frame := _FRAME.fullmatch(line)):
            file = posixpath.normpath(posixpath.join(project.top, frame[1]))
            yield from (
                c for c in outline.commands if c.file == file and int(frame[2]) in c.call.lines
            )
    # A download that runs in the build step has no call stack, only the name of its project.
    text = "\n".join(lines[errors[0].at :]).lower()
    for command in outline.named(*_FETCHING):
        name = "".join(command.call.arguments[:1]).lower()
        if f"/{name}-stamp/" in text or f"/{name}-populate" in text:
            yield command
