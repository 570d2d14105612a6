"""One job in one container. docker_keeper.sh is the other end of the conversation."""

import os
import re
import resource
import shlex
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rocstack.sandbox import host
from rocstack.sandbox.docker_engine import Engine
from rocstack.sandbox.docker_terminal import Channel, interact
from rocstack.sandbox.protocol import (
    BASE_ENV,
    BUILD_USER,
    HOSTNAME,
    Job,
    JobSite,
    Mount,
    Outcome,
    Stop,
)
from rocstack.sandbox.supervisor import POLL_SECONDS, is_readable
from rocstack.util.errors import MachineError
from rocstack.util.files import remove_tree

PRIVATE = "/.rocstack"
KEEPER = ("/bin/sh", f"{PRIVATE}/job/keeper")
# What dpkg needs, and the keeper. Other jobs lose them all when they leave root.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETFCAP", "SETGID", "SETUID")
_STOP_SECONDS = 60
_STDOUT = 1


class JobContainer:
    """The container of one job. The site's `folder/private` is among its mounts, at PRIVATE.

    It stays after its job, with no process but the keeper, until `close`.
    """

    def __init__(self, engine: Engine, place: JobSite, job: Job, aborted: threading.Event) -> None:
        self.id = ""
        self._engine = engine
        self._place = place
        self._job = job
        self._aborted = aborted
        self._channel: Channel | None = None
        self._unread = b""
        self._complaints = b""
        self._said: dict[str, list[str]] = {}
        self._started = self._measured = time.monotonic()
        self._stopped: Stop | None = None

    def run(self, image: str) -> Outcome:
        job = self._job
        captured = [] if job.log else [self._place.folder / name for name in ("stdout", "stderr")]
        for path in captured:
            remove_tree(path)
        self._start(image, [job.log] if job.log else captured)
        status = None
        try:
            self._listen_until("ready")
            self._started = self._measured = time.monotonic()
            if job.interactive:
                attached = self._place.folder / "private/job/attached"
                argv = [*KEEPER, "interactive"]
                status = interact(self._engine, self.id, argv, attached.touch, self._poll)
            else:
                self._listen_until("done", self._supervise)
        finally:
            # The keeper has to hand the files back before anyone removes them.
            self._send(b"stop\n")
            deadline = time.monotonic() + _STOP_SECONDS
            self._listen_until("done", lambda: time.monotonic() < deadline)
        if "done" not in self._said:
            raise self._lost()
        ended, *times = self._said["done"]
        return Outcome(
            int(ended) if status is None else status,
            time.monotonic() - self._started,
            sum(int(m) * 60 + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", " ".join(times))),
            self._stopped,
            *(path.read_bytes().decode(errors="surrogateescape") for path in captured),
        )

    def close(self) -> None:
        if self.id:
            with suppress(MachineError):
                self._engine.remove_container(self.id)
        if self._channel:
            self._channel.close()

    def _start(self, image: str, outputs: Sequence[Path]) -> None:
        place, job = self._place, self._job
        control = place.folder / "private/job"
        remove_tree(control)
        control.mkdir()
        streams = [Mount(path, f"{PRIVATE}/job/output{n}", True) for n, path in enumerate(outputs)]
        for number, path in enumerate(outputs):
            path.open("ab").close()
            (control / f"output{number}").touch()
        place = place._replace(mounts=[*place.mounts, *streams])
        (control / "keeper").write_bytes(Path(__file__).with_name("docker_keeper.sh").read_bytes())
        # In a file, since a commit would keep the container's command and environment.
        (control / "settings").write_bytes(os.fsencode(_settings(place, job, streams)))
        with self._engine.asking("start a container") as client:
            self.id = client.create_container(
                image,
                entrypoint=list(KEEPER),
                command=["keep"],
                hostname=HOSTNAME,
                user="0:0",
                working_dir="/",
                stdin_open=True,
                labels=self._engine.labels(place.folder),
                use_config_proxy=False,
                host_config=_host_config(client, place, job),
            )["Id"]
            wanted = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
            self._channel = Channel(client.attach_socket(self.id, wanted))
            client.start(self.id)

    def _send(self, order: bytes) -> None:
        assert self._channel
        self._channel.send(order)

    def _listen_until(self, word: str, go_on: Callable[[], bool] = lambda: True) -> None:
        while word not in self._said and go_on():
            self._listen(POLL_SECONDS)

    def _listen(self, seconds: float) -> None:
        assert self._channel
        if not is_readable(self._channel.socket.fileno(), seconds):
            return
        if (frame := self._channel.frame()) is None:
            raise self._lost()
        if frame[0] != _STDOUT:
            self._complaints = (self._complaints + frame[1])[-2000:]
            return
        *lines, self._unread = (self._unread + frame[1]).split(b"\n")
        for word, *rest in filter(None, (line.decode(errors="replace").split() for line in lines)):
            self._said[word] = rest

    def _poll(self) -> bool:
        self._listen(0)
        return self._supervise()

    def _supervise(self) -> bool:
        """Whether the job may go on."""
        limits, now = self._job.limits, time.monotonic()
        if self._aborted.is_set():
            raise KeyboardInterrupt
        if limits.seconds and now - self._started > limits.seconds:
            self._stopped = "timeout"
        elif now - self._measured >= POLL_SECONDS:
            self._measured = now
            if self._job.tick:
                self._stopped = self._job.tick(self._measure)
        return not self._stopped

    def _measure(self) -> int:
        """The keeper's answer comes later, so this is the one before."""
        self._send(b"measure\n")
        return int(self._said.get("memory", ["0"])[0])

    def _lost(self) -> MachineError:
        return MachineError(
            "a container ended before its job did",
            kind="engine",
            hint="see the engine's log; if it was restarted, run the command again",
            evidence=self._complaints.decode(errors="replace").splitlines()[-3:],
        )


def _settings(place: JobSite, job: Job, streams: Sequence[Mount]) -> str:
    def targets(writable: bool) -> str:
        return "\n".join(mount.target for mount in place.mounts if mount.writable == writable)

    groups = {path.stat().st_gid for path in _gpu_nodes(place)} - {0}
    values = {
        "cwd": job.cwd,
        "admin": "yes" if job.admin else "",
        "interactive": "yes" if job.interactive else "",
        "user": f"{BUILD_USER}:{BUILD_USER}",
        "groups": "".join(f",{group}" for group in sorted(groups)),
        "open_files": str(resource.getrlimit(resource.RLIMIT_NOFILE)[0]),
        "stdout": streams[0].target,
        "stderr": streams[-1].target,
        "writable": targets(True),
        "read_only": targets(False),
    }
    # The engine starts the job, so it inherits neither rocstack's niceness nor its cores.
    argv = ["nice", "-n", str(max(os.nice(0), 0))]
    cores = host.chosen_cores(job.limits.cores)
    if len(cores) != os.cpu_count():
        argv += ["taskset", "--cpu-list", ",".join(map(str, cores))]
    argv += ["env", "-i", "--", *(f"{k}={v}" for k, v in (BASE_ENV | dict(job.env)).items())]
    argv += ["/bin/sh", "-c", 'exec "$@"', "sh", *job.argv]
    lines = [f"{name}={shlex.quote(value)}" for name, value in values.items()]
    return "\n".join([*lines, f"set -- {shlex.join(argv)}", ""])


def _gpu_nodes(place: JobSite) -> list[Path]:
    tops = map(Path, host.GPU_DEVICES if place.gpu else ())
    return [path for top in tops for path in (top, *sorted(top.glob("*"))) if path.is_char_device()]


def _host_config(client: Any, place: JobSite, job: Job) -> Any:
    from docker.types import Mount as Bind

    return client.create_host_config(
        auto_remove=True,
        read_only=not job.admin,
        # Unlike `volumes`, these stay out of a commit.
        mounts=[
            Bind(mount.target, str(mount.source.resolve()), "bind", read_only=not mount.writable)
            for mount in place.mounts
        ],
        network_mode="host" if place.network else "none",
        extra_hosts={} if place.network else {HOSTNAME: "127.0.0.1"},
        cap_drop=["ALL"],
        cap_add=list(_CAPABILITIES),
        # The HSA runtime makes NUMA calls that the default filter refuses.
        security_opt=["label=disable", *(["seccomp=unconfined"] if place.gpu else [])],
        devices=[f"{path}:{path}:rw" for path in _gpu_nodes(place)],
        userns_mode="host",
        init=False,
        pids_limit=-1,
        shm_size=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2,
        log_config={"type": "none"},
    )
