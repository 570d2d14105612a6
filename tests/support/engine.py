"""A container engine of the tests' own, on a private socket. No other engine is ever used."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import docker
from support.needs import require

_SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
_PODMAN_SETTINGS = '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]\n'


def engine_name():
    return os.environ.get("ROCSTACK_TEST_ENGINE", "dockerd")


def _command(name, data, run):
    if name == "podman":
        (run / "containers.conf").write_text(_PODMAN_SETTINGS)
        return [
            *("--root", data, "--runroot", run / "state", "--tmpdir", run / "tmp"),
            *("--runtime", "runc", "--cgroup-manager", "cgroupfs", "--events-backend", "file"),
            *("system", "service", "--time", "0", f"unix://{run}/socket"),
        ]
    (run / "daemon.json").write_text("{}")
    return [
        *("--host", f"unix://{run}/socket", "--config-file", run / "daemon.json"),
        *("--data-root", data, "--exec-root", run / "state", "--pidfile", run / "pid"),
        *("--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"),
    ]


@contextmanager
def private_engine(folder):
    """Yields the value for DOCKER_HOST. Images stay in `folder`; one run at a time uses it."""
    name = engine_name()
    program = shutil.which(name, path=_SYSTEM_PATH)
    require(program, f"the program {name}")
    require(os.geteuid() == 0, f"root, to start {name}")
    folder.mkdir(parents=True, exist_ok=True)
    # A socket's path has to be short, and Podman wants the same one each time.
    run = Path(tempfile.gettempdir()) / f"rocstack-{name}-{folder.stat().st_ino}"
    with (folder / "lock").open("w") as lock, (folder / "log").open("a") as log:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run.mkdir(exist_ok=True)
        env = os.environ | {"PATH": _SYSTEM_PATH, "CONTAINERS_CONF": f"{run}/containers.conf"}
        argv = ["setpriv", "--pdeathsig", "TERM", program, *_command(name, folder / "data", run)]
        with subprocess.Popen(argv, stdout=log, stderr=log, env=env) as daemon:
            try:
                address = f"unix://{run}/socket"
                require(_comes_up(daemon, address), f"a working {name} (see {log.name})")
                yield address
            finally:
                daemon.terminate()


def _comes_up(daemon, address):
    deadline = time.monotonic() + 120
    while daemon.poll() is None and time.monotonic() < deadline:
        try:
            return docker.APIClient(address).ping()
        except docker.errors.DockerException:
            time.sleep(0.1)
    return False
