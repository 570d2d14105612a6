"""The default back end: overlay layers and bubblewrap, in a user namespace, with no daemon.

The overlay is mounted by mount(8) under unshare(1), because bubblewrap can do that itself only
from 0.11. Root and ordinary users take the same path.
"""

import itertools
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rocstack.sandbox import host
from rocstack.sandbox.protocol import (
    BASE_ENV,
    BUILD_USER,
    HOSTNAME,
    Job,
    JobSite,
    Mount,
    Outcome,
    Root,
)
from rocstack.sandbox.seccomp import ownership_filter
from rocstack.sandbox.supervisor import Supervisor, memory_file
from rocstack.sandbox.system_mounts import system_mounts
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError
from rocstack.util.files import read_tail, remove_tree

_ADMIN_CAPABILITIES = ("CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_FSETID", "CAP_SETFCAP")
_POWERLESS = 77
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts")
# A shell is the first process: it reaps orphans, and all processes end when it does.
_FIRST_PROCESS = (
    # A rocstack that runs in the background or under nohup ignores signals that a build must not.
    *("/usr/bin/env", "--default-signal"),
    *("/bin/sh", "-c", 'umask 022; : > /tmp/.rocstack-entered; "$@"; exit $?', "sh"),
)


class NamespaceSandbox:
    """The sandbox made of user namespaces and overlays."""

    name = "namespace"

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.supervisor = Supervisor()

    def check(self) -> None:
        with self._cache.scratch() as folder:
            (folder / "lower").mkdir()
            # Installing packages takes capabilities, which a security module may withhold.
            (folder / "closed").touch(0)
            script = _overlay_command(folder, "probe", ["lower"], "upper")
            script += (
                ' && "$0" --unshare-all --unshare-user --uid 0 --gid 0 --cap-drop ALL'
                " --cap-add CAP_DAC_OVERRIDE --ro-bind / / --proc /proc --dev /dev"
                f" --ro-bind closed /dev/shut /bin/sh -c 'true < /dev/shut || exit {_POWERLESS}'"
            )
            outcome = self.supervisor.run(_in_namespace(script), Job(()), folder)
        if outcome.status == _POWERLESS:
            raise MachineError(
                "the programs that bubblewrap starts have no capabilities, as under Ubuntu's "
                "AppArmor profile bwrap-userns-restrict, so they cannot install packages",
                kind="sandbox",
                hint=f"{host.profile_remedy()}  (or use --backend docker)",
            )
        if not outcome.ok:
            raise _unusable(outcome.stderr, self._cache.folder)

    def holds(self, layer: Path) -> bool:
        return (layer / "tree").is_dir()

    @contextmanager
    def open(
        self, root: Root, mounts: Sequence[Mount] = (), *, network: bool = False, gpu: bool = False
    ) -> Iterator["_Session"]:
        with self._cache.scratch() as folder:
            place = JobSite(folder, [*root.mounts, *mounts], network, gpu)
            yield _Session(self.supervisor, root, place)

    def abort(self) -> None:
        self.supervisor.abort()


class _Session:
    """A throwaway overlay on a root."""

    def __init__(self, supervisor: Supervisor, root: Root, place: JobSite) -> None:
        self._supervisor = supervisor
        self._folder, self._mounts, self._network, self._gpu = place
        # Mount options are short and cannot quote, so they name links in the session's folder.
        self._lowers = [self._link(f"l{n}", layer / "tree") for n, layer in enumerate(root.layers)]
        self._system = system_mounts(self._folder, gpu=self._gpu)
        # An overlay's top folder has the mode of the upper one, which must not follow the umask.
        (self._folder / "upper").mkdir()
        (self._folder / "upper").chmod(0o755)
        for number, mount in enumerate(self._mounts):
            if mount.changes:
                with suppress(FileExistsError):
                    mount.changes.mkdir()
                    mount.changes.chmod(0o755)
                self._link(f"lower{number}", mount.source)
                self._link(f"upper{number}", mount.changes)

    def run(self, job: Job) -> Outcome:
        commands = [_overlay_command(self._folder, "root", self._lowers[::-1], "upper")]
        commands += [
            _overlay_command(self._folder, f"view{number}", [f"lower{number}"], f"upper{number}")
            for number, mount in enumerate(self._mounts)
            if mount.changes
        ]
        entered = self._folder / "tmp/.rocstack-entered"
        remove_tree(entered)
        with memory_file(ownership_filter()) as seccomp:
            argv = [
                *_pinned_to(job.limits.cores),
                *_in_namespace(" && ".join([*commands, 'exec "$0" "$@"'])),
                *self._file_system(job),
                *self._identity(job, seccomp.fileno()),
                *("--", *_FIRST_PROCESS, *job.argv),
            ]
            outcome = self._supervisor.run(argv, job, self._folder, [seccomp.fileno()])
        if outcome.status == 1 and not os.path.lexists(entered):
            complaint = read_tail(job.log, 0, 500).decode(errors="replace") if job.log else ""
            if any(
                f"{tool}: " in complaint + outcome.stderr for tool in ("unshare", "mount", "bwrap")
            ):
                raise _unusable(complaint or outcome.stderr, self._folder)
        return outcome

    def commit(self, layer: Path) -> None:
        upper = self._folder / "upper"
        remove_tree(upper / ".rocstack")
        for mount in sorted(self._mounts, key=lambda mount: mount.target, reverse=True):
            _remove_mount_point(upper, upper / mount.target.lstrip("/"))
        upper.rename(layer / "tree")

    def _link(self, name: str, target: Path) -> str:
        (self._folder / name).symlink_to(target)
        return name

    def _file_system(self, job: Job) -> list[str]:
        here = self._folder
        arguments = ["--bind", str(here / "root"), "/", "--proc", "/proc", "--dev", "/dev"]
        for mount in self._system:
            option = "--bind" if mount.writable else "--ro-bind"
            arguments += [option, str(mount.source), mount.target]
        if not job.interactive:
            # This keeps a job from typing into the user's terminal. So would --new-session, but
            # the kernel's autogroups would then undo `nice rocstack`.
            arguments += ["--ro-bind", "/dev/null", "/dev/tty"]
        for path in _NETWORK_FILES if self._network else ():
            arguments += ["--ro-bind-try", path, path]
        for path in host.GPU_DEVICES if self._gpu else ():
            arguments += ["--dev-bind-try", path, path]
        for number, mount in enumerate(self._mounts):
            source = here / f"view{number}" if mount.changes else mount.source
            writable = mount.writable or mount.changes
            arguments += ["--bind" if writable else "--ro-bind", str(source), mount.target]
        return arguments if job.admin else [*arguments, "--remount-ro", "/"]

    def _identity(self, job: Job, seccomp: int) -> list[str]:
        user = "0" if job.admin else str(BUILD_USER)
        arguments = ["--unshare-all", "--unshare-user", "--uid", user, "--gid", user]
        arguments += ["--share-net"] if self._network else []
        arguments += ["--hostname", HOSTNAME, "--die-with-parent", "--as-pid-1"]
        arguments += ["--cap-drop", "ALL", "--chdir", job.cwd, "--clearenv"]
        if job.admin:
            arguments += ["--seccomp", str(seccomp)]
            arguments += [word for name in _ADMIN_CAPABILITIES for word in ("--cap-add", name)]
        for name, value in (BASE_ENV | dict(job.env)).items():
            arguments += ["--setenv", name, value]
        return arguments


def _remove_mount_point(upper: Path, point: Path) -> None:
    """Remove what bubblewrap made to mount on, with the folders that hold nothing else."""
    if not point.resolve().is_relative_to(upper.resolve()):
        return
    with suppress(OSError):
        if point.is_file() and not point.stat().st_size:
            point.unlink()
            point = point.parent
        while point != upper:
            point.rmdir()
            point = point.parent


def _in_namespace(script: str) -> list[str]:
    """Run `script` as root of new user and mount namespaces, with bubblewrap's path as $0."""
    unshare = [host.require_program("unshare"), "--user", "--map-root-user", "--mount"]
    return [*unshare, "/bin/sh", "-c", script, host.require_program("bwrap")]


def _overlay_command(folder: Path, target: str, lowers: Sequence[str], upper: str) -> str:
    # `volatile` spares a sync of the whole disk at each unmount, but wants a new work folder.
    work = next(f"work{n}" for n in itertools.count() if not (folder / f"work{n}").exists())
    for name in (target, upper, work):
        (folder / name).mkdir(exist_ok=True)
    options = f"lowerdir={':'.join(lowers)},upperdir={upper},workdir={work},userxattr,volatile"
    return shlex.join(
        [host.require_program("mount"), "-t", "overlay", "-o", options, "none", target]
    )


def _pinned_to(cores: Sequence[int]) -> list[str]:
    """Inner builds that ignore the job count size themselves by the cores that they may use."""
    if (chosen := host.chosen_cores(cores)) == host.chosen_cores(()):
        return []
    return [host.require_program("taskset"), "--cpu-list", ",".join(map(str, chosen))]


def _unusable(complaint: str, cache: Path) -> MachineError:
    return MachineError(
        "the namespace sandbox does not work on this machine",
        kind="sandbox",
        hint=host.namespace_remedy(file_system=host.file_system_of(cache)),
        evidence=complaint.strip().splitlines()[-3:],
    )
