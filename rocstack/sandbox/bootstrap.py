"""A distribution's base system, made by mmdebstrap in a user namespace."""

import os
from pathlib import Path

from rocstack.core.errors import BuildError, MachineError, disk_full
from rocstack.core.model import Container
from rocstack.sandbox import host
from rocstack.sandbox.protocol import BASE_ENV, BUILD_USER, HOSTNAME, Job
from rocstack.sandbox.seccomp import ownership_filter
from rocstack.sandbox.supervisor import Supervisor, memory_file
from rocstack.store.files import remove_tree

# Run as root inside any base, however it was made.
PREPARE_BASE = f"""
echo builder:x:{BUILD_USER}:{BUILD_USER}::/tmp:/bin/bash >> /etc/passwd
echo builder:x:{BUILD_USER}: >> /etc/group
printf '#!/bin/sh\\nexit 101\\n' > /usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d
echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/rocstack
echo 'man-db man-db/auto-update boolean false' | debconf-set-selections
"""


def bootstrap(container: Container, mirror: str | None, tree: Path, supervisor: Supervisor) -> None:
    """Create `tree`. With no `mirror`, mmdebstrap picks the distribution's own."""
    mmdebstrap = [
        host.require_program("mmdebstrap"),
        "--mode=root",
        "--variant=buildd",
        "--include=apt",
        "--format=directory",
        "--skip=chroot/mount,output/dev,setup/mknod",
        f"--components={','.join(container.areas)}",
        '--aptopt=APT::Sandbox::User "root"',
        *(f"--aptopt={line}" for line in host.acquire_settings()),
        "--dpkgopt=force-unsafe-io",
        *([f"--keyring={container.keyring}"] if container.keyring else []),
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
        raise _failure(container, outcome.stdout + outcome.stderr)
    # mmdebstrap leaves these with the host's name, name servers and proxy in them.
    for left in ("etc/apt/apt.conf.d/99mmdebstrap", "etc/resolv.conf", "etc/hostname", "dev/null"):
        remove_tree(tree / left)
    (tree / "etc/resolv.conf").touch()
    (tree / "etc/hostname").write_text(f"{HOSTNAME}\n")
    (tree / "etc/hosts").write_text(f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n")


def _failure(container: Container, log: str) -> BuildError | MachineError:
    lines = [line for line in log.splitlines() if line.startswith(("E:", "W:", "Err", "bwrap"))]
    message = f"cannot create the base system of {container.name}"
    if "No space left on device" in log:
        return disk_full()
    if "NO_PUBKEY" in log or "is not signed" in log:
        keyring = host.keyring_package(container.distribution)
        hint = f"{host.install_command(keyring)}, or name a newer 'keyring' in the container's file"
        return MachineError(message, kind="keyring", hint=hint, evidence=lines[:6])
    hint = "check that the mirror can be reached, or set ROCSTACK_MIRROR to one that can"
    return MachineError(message, kind="network", hint=hint, evidence=lines[:6])
