"""What the namespace sandbox needs of this machine, and the command that mends each lack."""

import os
import platform
import random
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from rocstack.util.errors import MachineError

GPU_DEVICES = ("/dev/kfd", "/dev/dri")
_PACKAGE_OF = {
    "dpkg-deb": "dpkg",
    "bwrap": "bubblewrap",
    "unshare": "util-linux",
    "findmnt": "util-linux",
    "dot": "graphviz",
    "rpmbuild": "rpm",
}
_USER_NAMESPACE_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}
_PROFILES = Path("/etc/apparmor.d")
_BWRAP_PROFILE = "bwrap-userns-restrict"
_NO_UPPER_LAYER = ("nfs", "cifs", "smb", "9p", "ceph", "lustre", "gpfs", "beegfs", "afs", "fuse")
_INHERITED = ("proxy", "check-valid-until", "check-date", "retries", "timeout", "forceipv")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")


def install_command(package: str) -> str:
    return f"{_sudo()}apt-get install {package}"


def keyring_package(distribution: str) -> str:
    return "ubuntu-keyring" if distribution == "ubuntu" else "debian-archive-keyring"


def keyring_remedy(distribution: str) -> str:
    with suppress(OSError):
        release = platform.freedesktop_os_release().get("VERSION_CODENAME")
        if (distribution, release) == ("ubuntu", "bookworm"):
            command = install_command("ubuntu-keyring/bookworm-backports")
            return f"add bookworm-backports to apt's sources and run '{command}'"
    return install_command(keyring_package(distribution))


def require_program(name: str, kind: str = "sandbox") -> str:
    found = shutil.which(name)
    if not found:
        hint = install_command(_PACKAGE_OF.get(name, name))
        raise MachineError(f"{name} is not installed", kind=kind, hint=hint)
    return found


def file_system_of(folder: Path) -> str:
    """Its type, such as "ext4". Of two mounts at one point, the later hides the earlier."""
    argv = [require_program("findmnt"), "--noheadings", "--output=FSTYPE", f"--target={folder}"]
    return subprocess.run(argv, capture_output=True, text=True).stdout.strip().rpartition("\n")[2]


def namespace_remedy(
    sysctl: Path = Path("/proc/sys"), profiles: Path = _PROFILES, file_system: str | None = None
) -> str:
    """`file_system` is the type of the one that holds the cache."""
    commands = []
    for name, (blocking, wanted) in _USER_NAMESPACE_SWITCHES.items():
        switch = sysctl / name.replace(".", "/")
        if switch.exists() and switch.read_text().strip() == blocking:
            commands.append(f"{_sudo()}sysctl -w {name}={wanted}")
    if (profiles / _BWRAP_PROFILE).exists() and not (
        profiles / "disable" / _BWRAP_PROFILE
    ).exists():
        commands.append(profile_remedy(profiles))
    if (file_system or "").startswith(_NO_UPPER_LAYER):
        return (
            f"the cache lies on {file_system}, and overlays need a local disk: point "
            "ROCSTACK_CACHE_DIR at one (--shared-cache may stay on a network file system)"
        )
    if commands:
        return f"{' && '.join(commands)}  (or use --backend docker)"
    return (
        "it needs user namespaces, Linux 5.11 or later, and ROCSTACK_CACHE_DIR on a local file "
        "system that is not an overlay; in a container add --privileged, or use --backend docker"
    )


def profile_remedy(profiles: Path = _PROFILES) -> str:
    """Switch off the AppArmor profile that takes all capabilities from bubblewrap's children."""
    profile = profiles / _BWRAP_PROFILE
    return f"{_sudo()}ln -sf {profile} {profiles}/disable/ && {_sudo()}apparmor_parser -R {profile}"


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


@cache
def apt_logins() -> bytes:
    """Those of the host's apt_auth.conf(5) files that this user may read."""
    if not shutil.which("apt-config"):
        return b""
    argv = ["apt-config", "shell", "FILE", "Dir::Etc::netrc/f", "PARTS", "Dir::Etc::netrcparts/d"]
    words = shlex.split(subprocess.run(argv, capture_output=True, text=True).stdout)
    texts = []
    for name, _, path in (word.partition("=") for word in words):
        with suppress(OSError):
            for file in [Path(path)] if name == "FILE" else sorted(Path(path).glob("*.conf")):
                with suppress(OSError):
                    texts.append(file.read_bytes())
    return b"\n".join(texts)


def apt_proxy(url: str) -> str | None:
    """The proxy that the host's apt would use for `url`.

    That is "" where apt is told to use none, and None where it leaves it to the environment.
    """
    parts = urlsplit(url)
    server = parts.hostname or ""
    exempt = [name.strip() for name in os.environ.get("no_proxy", "").split(",") if name.strip()]
    if server.endswith(tuple(exempt)):
        return ""
    settings = {
        key.lower(): value.strip('";')
        for key, _, value in (line.partition(" ") for line in acquire_settings())
    }
    # https falls back on the settings for http.
    schemes = ("https", "http") if parts.scheme == "https" else (parts.scheme,)
    for suffix in (f"::{server}", ""):
        for scheme in schemes:
            if proxy := settings.get(f"acquire::{scheme}::proxy{suffix}"):
                return "" if proxy in ("DIRECT", "false") else proxy
    return None


def proxy_env() -> dict[str, str]:
    return {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}


def chosen_cores(numbers: Sequence[int]) -> list[int]:
    """The machine's cores for these numbers of a job's limits; for none, all that rocstack has."""
    available = sorted(os.sched_getaffinity(0))
    # Each process has an order of its own, so that not all of them start at the first core.
    random.Random(os.getpid()).shuffle(available)
    return sorted({available[number % len(available)] for number in numbers} or available)


def _sudo() -> str:
    return "sudo " if os.geteuid() else ""
