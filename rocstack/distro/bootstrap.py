"""A distribution's base system, made by mmdebstrap in a user namespace."""

import os
from pathlib import Path

from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.sandbox.protocol import BASE_ENV, BUILD_USER, HOSTNAME, Job
from rocstack.sandbox.seccomp import ownership_filter
from rocstack.sandbox.supervisor import Supervisor, memory_file
from rocstack.util.errors import BuildError, MachineError, disk_full
from rocstack.util.files import remove_tree, sha256_of
from rocstack.util.keys import METHOD, key_of

# Named in full: what mmdebstrap's own "buildd" holds depends on its version.
_BASE_PACKAGES = ("--variant=apt", "--include=build-essential")
# Run as root inside any base, however it was made.
PREPARE_BASE = f"""
echo builder:x:{BUILD_USER}:{BUILD_USER}::/tmp:/bin/bash >> /etc/passwd
echo builder:x:{BUILD_USER}: >> /etc/group
printf '#!/bin/sh\\nexit 101\\n' > /usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d
echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/rocstack
echo 'man-db man-db/auto-update boolean false' | debconf-set-selections
"""
UBUNTU_KEYRING = Path("/usr/share/keyrings/ubuntu-archive-keyring.gpg")
UBUNTU_RELEASES = Path("/usr/share/distro-info/ubuntu.csv")


def base_key(backend: str, container: Container) -> str:
    """Areas and extra repositories change only the index, so containers may share a base."""
    facts: list[object] = [backend, container.distribution, container.suite, container.mirror]
    facts += [METHOD, _BASE_PACKAGES, PREPARE_BASE]
    if container.keyring:
        facts.append(sha256_of(container.keyring))
    if backend == "docker":
        facts.append(container.image)
    return key_of(facts)


def bootstrap(container: Container, mirror: str | None, tree: Path, supervisor: Supervisor) -> None:
    """Create `tree`. With no `mirror`, mmdebstrap picks the distribution's own."""
    keyring = _keyring(container)
    _check_default_mirror(container, mirror)
    mmdebstrap = [
        host.require_program("mmdebstrap"),
        "--mode=root",
        *_BASE_PACKAGES,
        "--format=directory",
        "--skip=chroot/mount,output/dev,setup/mknod",
        f"--components={','.join(container.areas)}",
        '--aptopt=APT::Sandbox::User "root"',
        *(f"--aptopt={line}" for line in host.acquire_settings()),
        "--dpkgopt=force-unsafe-io",
        *([f"--keyring={keyring}"] if keyring else []),
        '--customize-hook=chroot "$1" sh -ec "$ROCSTACK_PREPARE"',
        container.suite,
        str(tree),
        *([mirror] if mirror else []),
    ]
    with memory_file(ownership_filter()) as seccomp:
        namespace = [
            host.require_program("bwrap"),
            *("--dev-bind", "/", "/", "--proc", "/proc"),
            *("--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"),
            *("--unshare-pid", "--die-with-parent", "--seccomp", str(seccomp.fileno())),
            *("--setenv", "PATH", f"{os.environ.get('PATH', '')}:{BASE_ENV['PATH']}"),
            *("--setenv", "ROCSTACK_PREPARE", PREPARE_BASE),
        ]
        outcome = supervisor.run(
            [*namespace, *mmdebstrap], Job(()), tree.parent, [seccomp.fileno()]
        )
    if not outcome.ok:
        raise base_failure(container, outcome.stdout + outcome.stderr)
    # mmdebstrap leaves these with the host's name, name servers and proxy in them.
    for left in ("etc/apt/apt.conf.d/99mmdebstrap", "etc/resolv.conf", "etc/hostname", "dev/null"):
        remove_tree(tree / left)
    (tree / "etc/resolv.conf").touch()
    (tree / "etc/hostname").write_text(f"{HOSTNAME}\n")
    (tree / "etc/hosts").write_text(f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n")


def _keyring(container: Container) -> Path | None:
    """mmdebstrap finds Ubuntu's keys by itself only with gpg, and for suites that it knows."""
    if container.keyring or container.distribution != "ubuntu":
        return container.keyring
    if not UBUNTU_KEYRING.is_file():
        message = f"{container.name} needs Ubuntu's archive keys, and {UBUNTU_KEYRING} is missing"
        raise MachineError(message, kind="keyring", hint=_keyring_hint(container))
    return UBUNTU_KEYRING


def _keyring_hint(container: Container) -> str:
    package = host.keyring_package(container.distribution)
    return f"{host.install_command(package)}, or name a current 'keyring' in the container's file"


def _check_default_mirror(container: Container, mirror: str | None) -> None:
    """mmdebstrap takes Debian's mirror for any suite that it does not know to be Ubuntu's."""
    if mirror or container.distribution != "ubuntu":
        return
    if not UBUNTU_RELEASES.is_file() or f",{container.suite}," not in UBUNTU_RELEASES.read_text():
        raise MachineError(
            f"this machine does not know where to find Ubuntu's '{container.suite}'",
            kind="network",
            hint=f"{host.install_command('distro-info-data')}, or set ROCSTACK_MIRROR",
        )


def base_failure(container: Container, log: str) -> BuildError | MachineError:
    lines = [line for line in log.splitlines() if line.startswith(("E:", "W:", "Err", "bwrap"))]
    message = f"cannot create the base system of {container.name}"
    if "No space left on device" in log:
        return disk_full()
    if "NO_PUBKEY" in log or "is not signed" in log:
        hint = _keyring_hint(container)
        return MachineError(message, kind="keyring", hint=hint, evidence=lines[:6])
    hint = "check that the mirror can be reached, or set ROCSTACK_MIRROR to one that can"
    return MachineError(message, kind="network", hint=hint, evidence=lines[:6])
