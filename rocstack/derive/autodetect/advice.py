"""The settings that rocstack chooses for a bare source, from its files and from its failures."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

from rocstack.building.buildable import Buildable
from rocstack.derive.autodetect.cmake_outline import CMakeProject, Command, Outline
from rocstack.derive.autodetect.cmake_syntax import is_on
from rocstack.derive.autodetect.hip_choices import (
    HipProject,
    is_target_choice,
    makefile_choices,
    sets_targets,
)
from rocstack.derive.autodetect.hip_toolchain import HipToolchain
from rocstack.diagnosis.clues import named_clues
from rocstack.diagnosis.messages import errors_in, readable
from rocstack.execution.executor import StepFailure
from rocstack.model.derivation import Choice

_OF_HIP = re.compile(r"hip|hip/.+|(?:.*/)?hip(?:cc|config)", re.IGNORECASE)
_SWITCHED = {
    "missing-source": "otherwise it needs a folder that the source lacks",
    "network": "otherwise it downloads something",
}
_FRAME = re.compile(r"(?:CMake Error at |  )(\S.*):(\d+) \(\w+\):?")
_FETCHING = ("externalproject_add", "fetchcontent_declare")


@dataclass(frozen=True)
class Remedy:
    """Settings that may get a build past its failure, and whether packages are tried first."""

    choices: Sequence[Choice]
    is_last_resort: bool = False


@runtime_checkable
class Adjustable(Buildable, Protocol):
    """Something to build whose settings discovery may add to."""

    @property
    def chosen(self) -> Sequence[Choice]: ...

    def remedies(self, failure: StepFailure) -> Sequence[Remedy]: ...

    def choosing(self, choices: Sequence[Choice]) -> Self: ...


@dataclass(frozen=True)
class Adviser:
    """Knows one source: its CMake `project`, or else the text of its `makefile`.

    It never touches the user's own `options`, nor the variables in a graph's `env`.
    """

    project: CMakeProject | None
    makefile: str
    options: Mapping[str, str]
    env: Mapping[str, str]
    targets: Sequence[str]
    # None where the build is for NVIDIA's GPUs.
    toolchain: HipToolchain | None

    def at_first(self) -> list[Choice]:
        """Where the use of HIP is in doubt, only GPU targets or a failure settle it."""
        is_sure = self.project and HipProject(self.project.outline(self.options)).needs_hip
        return self._for_hip(self.options) if is_sure or self.targets else []

    def remedies(self, failure: StepFailure, chosen: Sequence[Choice]) -> Iterator[Remedy]:
        kind = failure.error.kind
        options = {c["name"]: c["value"] for c in chosen if c["kind"] == "option"} | {
            **self.options
        }
        lacking = (clue.name for clue in named_clues(failure.lines, failure.status))
        if kind == "hip-compiler" or any(map(_OF_HIP.fullmatch, lacking)):
            wanted = self._for_hip(options, gcc_failed=kind == "hip-compiler")
            if new := [choice for choice in wanted if choice not in chosen]:
                yield Remedy(new)
        if self.project and kind in _SWITCHED:
            for name, value in _switches_around(
                self.project, options, failure.lines, failure.status
            ):
                choice = Choice(kind="option", name=name, value=value, reason=_SWITCHED[kind])
                # A packaged copy of a download keeps the feature.
                yield Remedy([choice], is_last_resort=kind == "network")

    def _for_hip(self, options: Mapping[str, str], *, gcc_failed: bool = False) -> list[Choice]:
        if not self.toolchain:
            return []
        if not self.project:
            choices = list(makefile_choices(self.makefile, self.toolchain, self.targets))
        elif (hip := HipProject(self.project.outline(options))).may_use_hip or gcc_failed:
            choices = list(hip.choices(self.toolchain, self.targets, gcc_failed=gcc_failed))
        else:
            return []
        given = {name.partition(":")[0] for name in self.options}
        if sets_targets(given, choices):
            choices = [choice for choice in choices if not is_target_choice(choice)]
        if "CMAKE_TOOLCHAIN_FILE" in given or "CXX" in self.env:
            given.add("CMAKE_CXX_COMPILER")
        if "CMAKE_TOOLCHAIN_FILE" in given or "HIPCXX" in self.env:
            given.add("CMAKE_HIP_COMPILER")
        return [choice for choice in choices if choice["name"] not in {*given, *self.env}]


def _switches_around(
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
