"""What this machine lacks, and how to mend it."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rocstack.build.machine import Settings
from rocstack.build.workspace import Workspace
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.util.errors import MachineError, RocstackError
from rocstack.util.reporter import Reporter
from rocstack.util.units import format_size

# A base, the LLVM set, and room to build in.
_LEAST_FREE_BYTES = 5 << 30
_OPTIONAL = {"git": "sources from git", "dot": "graph --format svg"}


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    required: bool
    detail: str
    remedy: str | None = None


def examine(settings: Settings, container: Container) -> Iterator[Finding]:
    on_namespaces = settings.backend == "namespace"
    for program in ("unshare", "bwrap", "mmdebstrap") if on_namespaces else ():
        yield _finding(program, partial(host.require_program, program))
    if on_namespaces:
        yield _finding("keyring", partial(_keyring, container))
    try:
        workspace = Workspace(settings, Reporter())
    except MachineError as error:
        yield Finding("cache", False, True, error.message, error.hint)
        return
    yield _finding("cache", partial(_room, workspace.cache.folder))
    sandbox = _finding("sandbox", partial(_sandbox, workspace))
    yield sandbox
    if sandbox.ok and not settings.offline:
        yield _finding("mirror", partial(_mirror, workspace, container))
    for program, use in _OPTIONAL.items():
        yield _finding(f"{program} (for {use})", partial(host.require_program, program), False)


def _finding(name: str, check: Callable[[], str], required: bool = True) -> Finding:
    try:
        return Finding(name, True, required, check())
    except RocstackError as error:
        return Finding(
            name, False, required, ": ".join([error.message, *error.evidence]), error.hint
        )


def _keyring(container: Container) -> str:
    default = Path(f"/usr/share/keyrings/{container.distribution}-archive-keyring.gpg")
    keyring = container.keyring or default
    if not keyring.exists():
        hint = host.install_command(host.keyring_package(container.distribution))
        raise MachineError(f"there is no {keyring}", hint=hint)
    return str(keyring)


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


def _mirror(workspace: Workspace, container: Container) -> str:
    import requests

    mirror = workspace.roots(container).known_mirror()
    if mirror is None or not mirror.startswith("http"):
        return "not tried: the first build picks it"
    url = f"{mirror}/dists/{container.suite}/Release"
    proxy = host.apt_proxy(url)
    try:
        proxies = {"all": proxy} if proxy else None
        requests.get(url, timeout=10, stream=True, proxies=proxies).raise_for_status()
    except requests.RequestException as error:
        raise MachineError(
            f"the mirror does not serve {container.suite} ({type(error).__name__})",
            hint="set ROCSTACK_MIRROR to a mirror that can be reached",
        ) from None
    return f"serves {container.suite}"
