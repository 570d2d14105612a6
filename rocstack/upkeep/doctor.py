"""What this machine lacks, and how to mend it."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rocstack.distro import mirrors
from rocstack.distro.apt_access import LOGIN_HINT
from rocstack.distro.bases import bootstrap
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.sandbox.supervisor import Supervisor
from rocstack.tracing.availability import can_trace, host_allows_ptrace
from rocstack.util.errors import MachineError, RocstackError
from rocstack.util.reporter import Reporter
from rocstack.util.units import format_size

# A base, the LLVM set, and room to build in.
_LEAST_FREE_BYTES = 5 << 30
_SANDBOX = ("unshare", "bwrap")
_OPTIONAL = {"git": "sources from git", "dot": "graph --format svg"}


@dataclass(frozen=True)
class HostCheck:
    """One check of this machine, with its remedy."""

    name: str
    ok: bool
    required: bool
    detail: str
    remedy: str | None = None


def examine(settings: Settings, container: Container) -> Iterator[HostCheck]:
    on_namespaces = settings.backend == "namespace"
    needed = []
    if on_namespaces:
        needed += [_finding(name, partial(host.require_program, name)) for name in _SANDBOX]
        needed.append(_finding("mmdebstrap", bootstrap.require_mmdebstrap))
        needed.append(_finding("keyring", lambda: str(bootstrap.keyring_of(container))))
    yield from needed
    try:
        workspace = Workspace(settings, Reporter())
    except MachineError as error:
        yield HostCheck("cache", False, True, error.message, error.hint)
        return
    yield _finding("cache", partial(_room, workspace.cache.folder))
    sandbox = _finding("sandbox", partial(_sandbox, workspace))
    yield sandbox
    if sandbox.ok:
        yield _finding("tracer", partial(_tracer, workspace, container), False)
    if sandbox.ok and not settings.offline:
        can_bootstrap = on_namespaces and all(finding.ok for finding in needed)
        yield _finding("mirror", partial(_mirror, workspace, container, can_bootstrap))
    for program, use in _OPTIONAL.items():
        yield _finding(f"{program} (for {use})", partial(host.require_program, program), False)


def _finding(name: str, check: Callable[[], str], required: bool = True) -> HostCheck:
    try:
        return HostCheck(name, True, required, check())
    except RocstackError as error:
        return HostCheck(
            name, False, required, ": ".join([error.message, *error.evidence]), error.hint
        )


def _room(folder: Path) -> str:
    free = shutil.disk_usage(folder).free
    if free < _LEAST_FREE_BYTES:
        raise MachineError(
            f"only {format_size(free)} is free under {folder}",
            hint="rocstack cache prune  (or point ROCSTACK_CACHE_DIR at a larger disk)",
        )
    return f"{folder}, {format_size(free)} free"


def _sandbox(workspace: Workspace) -> str:
    workspace.sandbox.check()
    return f"the {workspace.sandbox.name} back end works"


def _tracer(workspace: Workspace, container: Container) -> str:
    """Before there is a base, only the host itself can be asked."""
    roots = workspace.roots(container)
    if not roots.has_base() and workspace.sandbox.name != "namespace":
        return "not tried: there is no base yet"
    if not (can_trace(workspace.cache, roots) if roots.has_base() else host_allows_ptrace()):
        raise MachineError(
            "ptrace or seccomp is not allowed here, so no compile is replayed, memory is not "
            "shared out by command, and a derivation needs a whole build for each entry",
            hint="sysctl kernel.yama.ptrace_scope=1  (or use a runtime other than gVisor)",
        )
    return "builds can be traced"


def _mirror(workspace: Workspace, container: Container, can_bootstrap: bool) -> str:
    """Before there is a base, mmdebstrap's own first steps show whether it can make one."""
    roots = workspace.roots(container)
    if can_bootstrap and not roots.has_base():
        with workspace.cache.scratch() as folder:
            trial = bootstrap.Bootstrap(container, folder / "tree", Supervisor())
            trial.try_mirror(mirrors.chosen_mirror(container))
        return f"serves {container.suite}, signed by a key that this machine has"
    if (mirror := roots.known_mirror()) is None:
        return "not tried: the first build picks it"
    if fault := mirrors.suite_fault(mirror, container.suite):
        hint = LOGIN_HINT if str(fault) == "HTTP 401" else mirrors.MIRROR_HINT
        raise MachineError(f"the mirror does not serve {container.suite} ({fault})", hint=hint)
    return f"serves {container.suite}"
