"""A distribution's base system, made by mmdebstrap in a user namespace."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rocstack.distro import apt_access, mirrors
from rocstack.distro.apt_errors import cut_short, was_killed, weak_key
from rocstack.distro.mirrors import AptSource
from rocstack.model.stack import Container, Lock
from rocstack.sandbox import host
from rocstack.sandbox.protocol import BASE_ENV, BUILD_USER, HOSTNAME, Job, Outcome
from rocstack.sandbox.seccomp import ownership_filter
from rocstack.sandbox.supervisor import Supervisor, memory_file
from rocstack.util.errors import BuildError, MachineError, disk_full
from rocstack.util.files import remove_tree

# Named in full: what mmdebstrap's own "buildd" holds depends on its version.
BASE_PACKAGES = ("--variant=apt", "--include=build-essential")
# Run as root inside any base, however it was made.
PREPARE_BASE = f"""
echo builder:x:{BUILD_USER}:{BUILD_USER}::/tmp:/bin/bash >> /etc/passwd
echo builder:x:{BUILD_USER}: >> /etc/group
printf '#!/bin/sh\\nexit 101\\n' > /usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d
echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/rocstack
echo 'man-db man-db/auto-update boolean false' | debconf-set-selections
"""
DEBIAN_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
UBUNTU_KEYRING = Path("/usr/share/keyrings/ubuntu-archive-keyring.gpg")
UBUNTU_RELEASES = Path("/usr/share/distro-info/ubuntu.csv")
LIST_SOURCES = "apt-get indextargets --no-release-info --format 'source $(REPO_URI) $(RELEASE)'"
# The first with --skip=chroot/mount.
_OLDEST_MMDEBSTRAP = (1, 2, 0)
_PREPARE = '--customize-hook=chroot "$1" sh -ec "$ROCSTACK_PREPARE"'


class Bootstrap(NamedTuple):
    """The making of a container's base system in the new folder `tree`."""

    container: Container
    tree: Path
    supervisor: Supervisor

    def from_mirror(self, mirror: str | None) -> None:
        """With no `mirror`, mmdebstrap picks the distribution's own."""
        self._from_archive(mirror, [*BASE_PACKAGES, _PREPARE])
        _forget_host(self.tree)

    def try_mirror(self, mirror: str | None) -> None:
        """Do what `from_mirror` does as far as the verified index."""
        self._from_archive(mirror, ["--variant=extract"])

    def from_lock(self, lock: Lock, debs: Mapping[str, Path], sources: Sequence[AptSource]) -> None:
        """From these files alone, offline. Their checksums stand in for a signature."""
        import tempfile

        from rocstack.distro.bases.local_archive import write_archive

        require_mmdebstrap()
        container, tree = self.container, self.tree
        options = ["--variant=apt", f"--include={','.join(debs)}", _PREPARE]
        if "usr-is-merged" in debs and "usrmerge" not in debs:
            # The lock was made from an official image, whose /usr came merged.
            options.append("--hook-dir=/usr/share/mmdebstrap/hooks/merged-usr")
        with tempfile.TemporaryDirectory(dir=tree.parent) as folder:
            write_archive(Path(folder), container.suite, lock, debs)
            line = mirrors.source_line((Path(folder).as_uri(), "./"), (), "trusted=yes")
            self._run(options, [line])
        lines = (mirrors.source_line(source, container.areas) for source in sources)
        _write(tree / "etc/apt/sources.list", "".join(f"{line}\n" for line in lines))
        _forget_host(tree)

    def _from_archive(self, mirror: str | None, options: Sequence[str]) -> None:
        import tempfile

        container, keyring = self.container, keyring_of(self.container)
        require_mmdebstrap()
        if not mirror and not _knows_mirror(container.distribution, container.suite):
            raise MachineError(
                f"this machine does not know where to find Ubuntu's '{container.suite}'",
                kind="network",
                hint=f"{host.install_command('distro-info-data')}, or set ROCSTACK_MIRROR",
            )
        sources = mirrors.pockets(container, mirror) if mirror else []
        lines = [mirrors.source_line(source, container.areas) for source in sources]
        with (
            tempfile.TemporaryDirectory(dir=self.tree.parent) as folder,
            apt_access.online(Path(folder), folder) as settings,
        ):
            keys = Path(folder, "keys")
            keys.mkdir()
            apt_access.copy_key(keyring, keys)
            access = [f"--keyring={keys}", *(f"--aptopt={line}" for line in settings)]
            self._run([*options, *access], lines)

    def _run(self, options: Sequence[str], source_lines: Sequence[str]) -> None:
        mmdebstrap = [
            host.require_program("mmdebstrap"),
            "--mode=root",
            "--format=directory",
            "--skip=chroot/mount,output/dev,setup/mknod,check/signed-by",
            f"--components={','.join(self.container.areas)}",
            '--aptopt=APT::Sandbox::User "root"',
            "--dpkgopt=force-unsafe-io",
            *options,
            self.container.suite,
            str(self.tree),
            *source_lines,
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
            argv = [*namespace, *mmdebstrap]
            outcome = self.supervisor.run(argv, Job(()), self.tree.parent, [seccomp.fileno()])
        if not outcome.ok:
            raise base_failure(self.container, outcome)


def default_sources(distribution: str, suite: str) -> list[AptSource]:
    """The archives that mmdebstrap would pick, asked offline. None, if it cannot tell."""
    import tempfile

    if not shutil.which("mmdebstrap") or not _knows_mirror(distribution, suite):
        return []
    # The hook fails on purpose, which ends the run before it asks the network.
    hook = f'APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" {LIST_SOURCES}; exit 1'
    options = ["--mode=chrootless", "--variant=extract", "--skip=check/chrootless,check/signed-by"]
    with tempfile.TemporaryDirectory() as folder:
        argv = ["mmdebstrap", *options, f"--setup-hook={hook}", suite, f"{folder}/tree"]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return listed_sources(done.stdout + done.stderr, suite)


def listed_sources(output: str, suite: str) -> list[AptSource]:
    """What LIST_SOURCES printed, with the archive of `suite` first."""
    rows = re.findall(r"(?m)^source (\S+) (\S+)$", output)
    sources = dict.fromkeys((mirrors.url_from_apt(url).rstrip("/"), name) for url, name in rows)
    return sorted(sources, key=lambda source: source[1] != suite)


def require_mmdebstrap() -> str:
    program = host.require_program("mmdebstrap")
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"\d+(?:\.\d+)+", said)
    if version and tuple(map(int, version[0].split("."))) < _OLDEST_MMDEBSTRAP:
        raise MachineError(
            f"mmdebstrap {version[0]} is too old to make a base without privileges",
            kind="sandbox",
            hint="install the mmdebstrap and debian-archive-keyring packages of Debian 12 or "
            "later with 'dpkg -i' (or use --backend docker)",
        )
    return program


def keyring_of(container: Container) -> Path:
    """mmdebstrap finds a distribution's keys by itself only with gpg, and for suites it knows."""
    usual = UBUNTU_KEYRING if container.distribution == "ubuntu" else DEBIAN_KEYRING
    keyring = container.keyring or usual
    if not keyring.is_file():
        remedy = host.keyring_remedy(container.distribution)
        raise MachineError(
            f"{container.name} needs its archive's keys, and {keyring} is missing",
            kind="keyring",
            hint=f"{remedy}, or name a 'keyring' in the container's file",
        )
    return keyring


def base_failure(container: Container, outcome: Outcome) -> BuildError | MachineError:
    log = outcome.stdout + outcome.stderr
    lines = [line for line in log.splitlines() if line.startswith(("E:", "W:", "Err", "bwrap"))]
    message = f"cannot create the base system of {container.name}"
    kind, hint = "network", mirrors.MIRROR_HINT
    if "No space left on device" in log:
        return disk_full()
    if was_killed(outcome):
        return cut_short("apt", f"creating the base system of {container.name}", outcome)
    if error := weak_key(container.name, log):
        return error
    if re.search(r"\b401 +\w", log):
        hint = apt_access.LOGIN_HINT
    elif "NO_PUBKEY" in log or "is not signed" in log:
        package = host.keyring_package(container.distribution)
        kind = "keyring"
        hint = (
            f"no key here signs {container.suite}: install that release's own {package} with "
            "'dpkg -i', name a current 'keyring' in the container's file, or use --backend docker"
        )
    elif "unmet dependencies" in log:
        hint = "if the mirror lacks the security updates, set ROCSTACK_SECURITY_MIRROR"
    return MachineError(message, kind=kind, hint=hint, evidence=lines[:6])


def _knows_mirror(distribution: str, suite: str) -> bool:
    """mmdebstrap takes Debian's mirror for any suite that it does not know to be Ubuntu's."""
    if distribution != "ubuntu":
        return True
    return UBUNTU_RELEASES.is_file() and f",{suite}," in UBUNTU_RELEASES.read_text()


def _forget_host(tree: Path) -> None:
    """mmdebstrap leaves these with the host's name, name servers and proxy in them."""
    for left in ("etc/apt/apt.conf.d/99mmdebstrap", "etc/resolv.conf", "etc/hostname", "dev/null"):
        remove_tree(tree / left)
    _write(tree / "etc/resolv.conf", "")
    _write(tree / "etc/hostname", f"{HOSTNAME}\n")
    _write(tree / "etc/hosts", f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n")


def _write(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o644)
