"""A dask scheduler and its workers, each a process of its own on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

from support.needs import require
from support.nginx import free_port, is_listening, wait_until

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = {}
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.port = port

    def start(self, name, *arguments, env=None):
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "dask", *map(str, arguments), *_LOOPBACK],
                cwd=self.folder,
                env=os.environ | (env or {}),
                stdout=log,
                stderr=log,
            )

    def add_worker(self, name, cache):
        options = ("--name", name, "--no-nanny", "--nthreads", 1, "--memory-limit", "4GiB")
        options += ("--local-directory", self.folder)
        self.start(name, "worker", self.address, *options, env={"ROCSTACK_CACHE_DIR": str(cache)})

    def wait_for(self, name):
        wait_until(lambda: "Registered to" in (self.folder / f"{name}.log").read_text(), 300)


@contextmanager
def cluster(folder, caches):
    """`caches` has each worker's cache folder, by the worker's name."""
    require(find_spec("distributed"), "dask.distributed")
    running = Cluster(folder)
    try:
        running.start("scheduler", "scheduler", "--port", running.port)
        for name, cache in caches.items():
            running.add_worker(name, cache)
        wait_until(lambda: is_listening(running.port), 300)
        for name in caches:
            running.wait_for(name)
        yield running
    finally:
        for process in running.processes.values():
            process.kill()
            process.wait()
