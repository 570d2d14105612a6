"""What the namespace sandbox needs of this machine, and the command that mends each lack."""

import os
import random
import shutil
import subprocess
from functools import cache
from pathlib import Path

from rocstack.util.errors import MachineError

GPU_DEVICES = ("/dev/kfd", "/dev/dri")
_PACKAGE_OF = {"bwrap": "bubblewrap", "unshare": "util-linux", "dot": "graphviz", "rpmbuild": "rpm"}
_USER_NAMESPACE_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}
_INHERITED = ("proxy", "check-valid-until", "check-date", "retries", "timeout", "forceipv")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")


def install_command(package: str) -> str:
    return f"{_sudo()}apt-get install {package}"


def keyring_package(distribution: str) -> str:
    return "ubuntu-keyring" if distribution == "ubuntu" else "debian-archive-keyring"


def require_program(name: str, kind: str = "sandbox") -> str:
    found = shutil.which(name)
    if not found:
        hint = install_command(_PACKAGE_OF.get(name, name))
        raise MachineError(f"{name} is not installed", kind=kind, hint=hint)
    return found


def namespace_remedy(sysctl: Path = Path("/proc/sys")) -> str:
    for name, (blocking, wanted) in _USER_NAMESPACE_SWITCHES.items():
        switch = sysctl / name.replace(".", "/")
        if switch.exists() and switch.read_text().strip() == blocking:
            return f"{_sudo()}sysctl -w {name}={wanted}  (or use --backend docker)"
    return (
        "it needs user namespaces, Linux 5.11 or later, and ROCSTACK_CACHE_DIR on a local file "
        "system that is not an overlay; in a container add --privileged, or use --backend docker"
    )


@cache
def acquire_settings() -> tuple[str, ...]:
    """The host's apt.conf lines on proxies and dates. None of them weakens a signature check."""
    if not shutil.which("apt-config"):
        return ()
    dump = subprocess.run(
        ["apt-config", "dump", "--no-empty", "Acquire"], capture_output=True, text=True
    )
    return tuple(
        line
        for line in dump.stdout.splitlines()
        if any(word in line.partition(" ")[0].lower() for word in _INHERITED)
        # The program that it names is not in the root.
        and "detect" not in line.partition(" ")[0].lower()
    )


def apt_proxy(url: str) -> str | None:
    """The proxy that the host's apt would use for `url`."""
    scheme, _, rest = url.partition("://")
    host = rest.partition("/")[0].rpartition("@")[2].partition(":")[0]
    settings = {
        key.lower(): value.strip('";')
        for key, _, value in (line.partition(" ") for line in acquire_settings())
    }
    prefix = f"acquire::{scheme}::proxy"
    proxy = settings.get(f"{prefix}::{host}".lower(), settings.get(prefix))
    return None if proxy == "DIRECT" else proxy


def proxy_env() -> dict[str, str]:
    return {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}


def chosen_cores(cores: int | None) -> list[int]:
    """The cores to pin a job to, or none where it may use all that rocstack has."""
    available = sorted(os.sched_getaffinity(0))
    if not cores or cores >= len(available):
        return []
    return random.Random(os.getpid()).sample(available, cores)


def _sudo() -> str:
    return "sudo " if os.geteuid() else ""
