"""What runs in a dask worker's process."""

import os
from dataclasses import dataclass, replace
from typing import Any

from distributed import Worker, WorkerPlugin, get_worker

from rocstack import __version__
from rocstack.cluster.transfer import Request, Task, receive
from rocstack.execution.executor import Attempt, PackageFacts, PackageRequest
from rocstack.execution.machine import SHARED_CACHE_VARIABLE, Expected, Settings
from rocstack.execution.workspace import Workspace, workspace
from rocstack.pool.pool import Pool
from rocstack.upkeep.size_limit import under_limit
from rocstack.util.errors import MachineError, RocstackError
from rocstack.util.files import read_tail
from rocstack.util.keys import key_of
from rocstack.util.reporter import Reporter

_MOST_LOG_BYTES = 8 << 20


@dataclass(frozen=True)
class Reply:
    """A worker's answer: the end of the log, and the blob of the output or of the package."""

    value: Attempt | PackageFacts | None = None
    log: bytes = b""
    blob: str | None = None
    error: RocstackError | None = None


class BuildHost(WorkerPlugin):
    """The plugin that makes one pool of a worker's threads and memory, and ends builds."""

    name = "rocstack"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        self.pool = Pool(worker.state.nthreads, worker.memory_manager.memory_limit)
        self.running: dict[object, Workspace] = {}

    def transition(self, key: Any, start: str, finish: str, **details: Any) -> None:
        if finish in ("released", "cancelled") and (opened := self.running.get(key)):
            opened.abort()

    def teardown(self, worker: Worker) -> None:
        for opened in list(self.running.values()):
            opened.abort()


class _Relay(Reporter):
    """A reporter that passes a job's progress on to the client."""

    def __init__(self, worker: Worker, topic: str, subject: str) -> None:
        self._worker = worker
        self._topic = topic
        self._subject = subject

    def working(self, subject: str, activity: str) -> None:
        if subject == self._subject:
            stage, colon, detail = activity.partition(": ")
            text = f"{stage} on {self._worker.name}{colon}{detail}"
            self._worker.log_event(self._topic, ["working", subject, text])

    def warning(self, message: str) -> None:
        self._worker.log_event(self._topic, ["warning", "", f"{self._worker.name}: {message}"])


def run_task(
    task: Task, settings: Settings, version: str, topic: str, subject: str, expected: Expected
) -> Reply:
    worker = get_worker()
    host, key = worker.plugins[BuildHost.name], worker.get_current_task()
    assert isinstance(host, BuildHost)
    error: RocstackError
    try:
        if version != __version__:
            raise MachineError(f"it has rocstack {__version__}, not {version}", kind="cluster")
        shared = os.environ.get(SHARED_CACHE_VARIABLE) or settings.shared_cache
        own = replace(settings, cache_dir=None, scheduler=None, shared_cache=shared)
        with workspace(own, _Relay(worker, topic, subject)) as opened, under_limit(opened):
            opened.budget = host.pool
            opened.expected[task.request.spec.name] = expected
            host.running[key] = opened
            if worker.state.tasks[key].state == "cancelled":
                opened.abort()
            return _perform(opened, receive(task, opened))
    except RocstackError as raised:
        error = raised
    except OSError as raised:
        error = MachineError(str(raised))
    except KeyboardInterrupt:
        # How an aborted sandbox ends its jobs. Let out, it would stop the whole worker.
        error = MachineError("the job was stopped", kind="interrupted")
    finally:
        host.running.pop(key, None)
    if isinstance(error, MachineError):
        error.message = f"on {worker.name}: {error.message}"
    return Reply(error=error)


def _perform(opened: Workspace, request: Request) -> Reply:
    shared = opened.shared
    assert shared
    with opened.cache.scratch() as scratch:
        output, log = scratch / "output", scratch / "log"
        if isinstance(request, PackageRequest):
            return Reply(opened.executor.package(request, output), blob=shared.upload_file(output))
        output.mkdir()
        attempt = opened.executor.run(request, output, log)
        is_new = not attempt.failure and key_of(attempt.listing) != request.known_output
        blob = shared.upload_folder(output) if is_new else None
        return Reply(attempt, read_tail(log, 0, _MOST_LOG_BYTES), blob)
