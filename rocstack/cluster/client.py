"""The connection to a scheduler. It queues and retries; rocstack says where a job fits best."""

import logging
import re
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, KilledWorker
from distributed.comm.core import CommClosedError

from rocstack import __version__
from rocstack.cluster.placement import Load, best_worker
from rocstack.cluster.transfer import Task, Uploader
from rocstack.cluster.worker import BuildHost, Reply, run_task
from rocstack.execution.executor import Attempt, PackageFacts, PackageRequest, RunRequest
from rocstack.execution.machine import Expected, Machine
from rocstack.util.errors import InputError, MachineError
from rocstack.util.files import write_atomically

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
# How long a run goes on with no worker at all, in which time a killed one can come back.
_ABANDONED_SECONDS = 300
# What a trial, a packaging or an unknown build counts for on its worker.
_SMALL_JOB = Expected(0.0, 10.0)


class Cluster:
    """The executor that hands each request to a worker."""

    def __init__(self, machine: Machine, client: Any) -> None:
        assert machine.shared
        self._reporter = machine.reporter
        self._shared = machine.shared
        self._client = client
        self._uploader = Uploader(machine)
        self._settings = replace(machine.settings, shared_cache=machine.shared.location)
        self._topic = f"rocstack-{secrets.token_hex(6)}"
        self._aborted = threading.Event()
        self._active: list[str] = []
        self._expected = machine.expected
        self._guard = threading.Lock()
        # By the key of each unfinished job, its worker and its expected work.
        self._placed: dict[str, tuple[str, float]] = {}
        client.register_plugin(BuildHost())
        client.subscribe_topic(self._topic, self._relay)

    def workers(self) -> dict[str, Load]:
        known = self._client.scheduler_info(n_workers=-1).get("workers", {})
        tasks, loads = self._client.processing(), {}
        for address, worker in known.items():
            own = [work for place, work in list(self._placed.values()) if place == address]
            # Other callers may use the cluster too.
            others = len(set(tasks.get(address, ())) - self._placed.keys())
            work = sum(own) + others * _SMALL_JOB.core_seconds
            loads[address] = Load(
                worker["nthreads"], worker["memory_limit"] or 0, len(own) + others, work
            )
        return loads

    def abort(self) -> None:
        self._aborted.set()

    def run(self, request: RunRequest, output: Path, log: Path) -> Attempt:
        reply = self._perform(
            request, request.subject or request.spec.name, request.kind == "trial"
        )
        attempt = reply.value
        assert isinstance(attempt, Attempt)
        write_atomically(log, reply.log)
        if attempt.failure:
            attempt.failure.error.log = str(log)
        if reply.blob:
            self._shared.download_folder(reply.blob, output)
        return attempt

    def package(self, request: PackageRequest, deb: Path) -> PackageFacts:
        reply = self._perform(request, request.spec.name, True)
        assert isinstance(reply.value, PackageFacts) and reply.blob
        self._shared.download_file(reply.blob, deb)
        return reply.value

    def _perform(self, request: RunRequest | PackageRequest, subject: str, is_small: bool) -> Reply:
        """The reply of some worker, or its error raised here."""
        expected = _SMALL_JOB if is_small else self._expected.get(request.spec.name, _SMALL_JOB)
        for anew in (False, True):
            reply = self._submit(self._uploader.task(request, anew=anew), subject, expected)
            # A worker has found an input damaged in the shared cache, and this machine has it.
            if not reply.error or reply.error.kind != "shared-cache":
                break
        if reply.error:
            raise reply.error
        return reply

    def _submit(self, task: Task, name: str, expected: Expected) -> Reply:
        self._active.append(name)
        try:
            while True:
                with self._placing(task, name, expected) as (key, worker):
                    future = self._client.submit(
                        run_task,
                        *(task, self._settings, __version__, self._topic, name, expected),
                        key=key,
                        priority=expected.chain_seconds,
                        # dask moves the job if that worker dies, or is busy while another idles.
                        workers=[worker],
                        allow_other_workers=True,
                    )
                    if reply := self._wait(future):
                        return reply
        except KilledWorker:
            raise _failure(f"{name} has killed one worker after another") from None
        except (CancelledError, CommClosedError, OSError):
            raise _failure("the connection to the scheduler was lost") from None
        finally:
            self._active.remove(name)

    @contextmanager
    def _placing(self, task: Task, name: str, expected: Expected) -> Iterator[tuple[str, str]]:
        """Yields a new key, and the worker on which the job counts meanwhile."""
        key = f"{name}-{secrets.token_hex(8)}"
        per_job = task.request.spec.recipe.memory_per_job or 0
        with self._guard:
            worker = best_worker(self._some_workers(name), expected.core_seconds, per_job)
            self._placed[key] = worker, expected.core_seconds
        try:
            yield key, worker
        finally:
            del self._placed[key]

    def _wait(self, future: Any) -> Reply | None:
        """None where the job has to be placed anew."""
        try:
            while not self._aborted.is_set():
                with suppress(TimeoutError):
                    reply: Reply = future.result(timeout=_POLL_SECONDS)
                    # A worker that shuts down stops its jobs, and another can take them over.
                    return None if reply.error and reply.error.kind == "interrupted" else reply
                if not self._client.nthreads():
                    return None
            raise KeyboardInterrupt
        finally:
            future.release()

    def _some_workers(self, name: str) -> dict[str, Load]:
        deadline = time.monotonic() + _ABANDONED_SECONDS
        while not (workers := self.workers()):
            self._reporter.working(name, "waiting for a worker")
            if self._aborted.wait(_POLL_SECONDS):
                raise KeyboardInterrupt
            if self._client.status != "running":
                raise CommClosedError
            if time.monotonic() > deadline:
                raise _failure(f"the cluster has had no worker for {_ABANDONED_SECONDS} s")
        return workers

    def _relay(self, event: tuple[float, list[str]]) -> None:
        kind, subject, text = event[1]
        if kind == "warning":
            self._reporter.warning(text)
        elif subject in self._active:
            self._reporter.working(subject, text)


@contextmanager
def connect(machine: Machine, address: str) -> Iterator[Cluster]:
    # dask logs tracebacks for what is reported here in one line.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    _check_address(address)
    try:
        client = Client(  # type: ignore[no-untyped-call]
            address, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, RuntimeError):
        raise _failure(f"cannot reach a dask scheduler at {address}") from None
    with client:
        try:
            cluster = Cluster(machine, client)
        except ImportError as error:
            raise _failure(f"the cluster cannot load rocstack: {error}") from None
        yield cluster


def _check_address(address: str) -> None:
    """Beforehand, since a client that fails to start complains again as it is collected."""
    match = re.fullmatch(r"(?:(tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})", address)
    if not match or not 0 < int(match[2]) < 1 << 16:
        raise InputError(
            f"--scheduler cannot be {address!r}", kind="usage", hint="write it like tcp://HOST:8786"
        )
    if match[1] == "tls" and not dask.config.get("distributed.comm.tls.ca-file", None):
        raise InputError(
            "a tls:// scheduler needs certificates",
            kind="usage",
            hint="set distributed.comm.tls in dask's configuration",
        )


def _failure(message: str) -> MachineError:
    hint = "check that the scheduler and its workers run, each with rocstack[dask] installed"
    return MachineError(message, kind="cluster", hint=hint)
