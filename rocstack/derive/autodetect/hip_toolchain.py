"""Where the HIP that a bare source gets keeps its parts."""

import re
from dataclasses import dataclass

from rocstack.distro.plan import Unsatisfiable
from rocstack.execution.workspace import Workspace
from rocstack.model.folder import Folder
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack

_MACHINES = {"amd64": "x86_64", "arm64": "aarch64", "ppc64el": "powerpc64le"}


@dataclass(frozen=True)
class HipToolchain:
    """The stack's own HIP where it builds one, and otherwise the distribution's."""

    workspace: Workspace
    stack: Stack

    @property
    def prefix(self) -> str:
        if folder := self._folder():
            return str(folder.path)
        return self.stack.prefix if self._builds("hip") else "/usr"

    def clang(self) -> str | None:
        """The versioned Clang behind the distribution's hipcc, which CMake does not look for."""
        if self._builds("hipcc") or self._builds("llvm-amdgpu") or self._folder():
            return None
        try:
            plan = self.workspace.roots(self.stack.container).resolve([Relation.on("hipcc")])
        except Unsatisfiable:
            return None
        versions = [int(m[1]) for name in plan.debs if (m := re.fullmatch(r"clang-(\d+)", name))]
        return f"clang++-{max(versions)}" if versions else None

    def cmake_folder(self) -> str:
        if folder := self._folder():
            found = sorted(folder.path.glob("lib*/**/cmake/hip"), key=lambda path: len(path.parts))
            return str(found[0] if found else folder.path / "lib/cmake/hip")
        if self._builds("hip"):
            return "${PREFIX}/lib/cmake/hip"
        architecture = self.workspace.roots(self.stack.container).base.architecture
        return f"/usr/lib/{_MACHINES.get(architecture, architecture)}-linux-gnu/cmake/hip"

    def _folder(self) -> Folder | None:
        return next(iter(self.stack.folders({"hip"} & self.stack.nodes.keys())), None)

    def _builds(self, name: str) -> bool:
        return isinstance(self.stack.nodes.get(name), Component)


def hip_toolchain(workspace: Workspace, stack: Stack) -> HipToolchain | None:
    """None for a stack that is meant for NVIDIA's GPUs."""
    is_nvidia = any(re.match(r"sm_|compute_|\d", target) for target in stack.gpu)
    if is_nvidia or stack.build_env.get("HIP_PLATFORM") == "nvidia":
        return None
    return HipToolchain(workspace, stack)
