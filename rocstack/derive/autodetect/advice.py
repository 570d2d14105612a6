"""The settings that rocstack chooses for a bare source, from its files and from its failures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

from rocstack.building.buildable import Buildable
from rocstack.derive.autodetect.cmake_outline import CMakeProject
from rocstack.derive.autodetect.hip_choices import (
    HipProject,
    is_target_choice,
    makefile_choices,
    sets_targets,
)
from rocstack.derive.autodetect.hip_toolchain import HipToolchain
from rocstack.derive.autodetect.switches import switches_around
from rocstack.diagnosis.clues import named_clues
from rocstack.execution.executor import StepFailure
from rocstack.model.derivation import Choice

_OF_HIP = re.compile(r"hip|hip/.+|(?:.*/)?hip(?:cc|config)", re.IGNORECASE)
_SWITCHED = {
    "missing-source": "otherwise it needs a folder that the source lacks",
    "network": "otherwise it downloads something",
}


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
            for name, value in switches_around(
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
