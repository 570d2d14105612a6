"""What runs in a dask worker's process."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from distributed import Worker, WorkerPlugin, get_worker

from rocstack import __version__
from rocstack.build.budget import Budget, machine_memory
from rocstack.build.runner import read_tail
from rocstack.build.workspace import SHARED_CACHE_VARIABLE, Settings, Workspace, workspace
from rocstack.cluster import parcels
from rocstack.util.errors import MachineError, RocstackError
from rocstack.util.reporter import Reporter

CORES, MEMORY = "rocstack-cores", "rocstack-memory"
_MOST_LOG_BYTES = 8 << 20


@dataclass
class Reply:
    """`logs` holds the end of each log, by its file's name."""

    value: Any = None
    error: RocstackError | None = None
    logs: dict[str, bytes] = field(default_factory=dict)


class Host(WorkerPlugin):
    """Offers a worker's threads and memory limit as resources, and ends cancelled builds."""

    name = "rocstack"
    idempotent = True

    async def setup(self, worker: Worker) -> None:
        cores, memory = worker.state.nthreads, worker.memory_manager.memory_limit
        self.budget = Budget(cores, memory or machine_memory())
        self.running: dict[object, Workspace] = {}
        await worker.set_resources(**{CORES: self.budget.cores, MEMORY: self.budget.memory})

    def transition(self, key: Any, start: str, finish: str, **details: Any) -> None:
        if finish in ("released", "cancelled") and (opened := self.running.get(key)):
            opened.abort()

    def teardown(self, worker: Worker) -> None:
        for opened in list(self.running.values()):
            opened.abort()


class _Relay(Reporter):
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


def run_errand(parcel: bytes, settings: Settings, version: str, topic: str, subject: str) -> Reply:
    worker = get_worker()
    host, key = worker.plugins[Host.name], worker.get_current_task()
    assert isinstance(host, Host)
    worker.log_event(topic, ["started", worker.address, key])
    # File modes end up in roots and packages, as under the command line.
    os.umask(0o022)
    reply = Reply()
    try:
        if version != __version__:
            raise MachineError(f"it has rocstack {__version__}, not {version}", kind="cluster")
        shared = os.environ.get(SHARED_CACHE_VARIABLE) or settings.shared_cache
        own = replace(settings, cache_dir=None, scheduler=None, shared_cache=shared)
        with workspace(own, _Relay(worker, topic, subject)) as opened:
            opened.budget = host.budget
            host.running[key] = opened
            if worker.state.tasks[key].state == "cancelled":
                opened.abort()
            with opened.cache.scratch() as logs:
                try:
                    reply.value = parcels.unpack(parcel, opened, logs)()
                except RocstackError as error:
                    reply.error = error
                    reply.logs = logs_of(error.log) if error.log else {}
                reply.logs |= logs_of(*logs.iterdir())
    except RocstackError as error:
        reply.error = error
    except OSError as error:
        reply.error = MachineError(str(error))
    except KeyboardInterrupt:
        # How an aborted sandbox ends its jobs. Let out, it would stop the whole worker.
        reply.error = MachineError("the job was stopped", kind="interrupted")
    finally:
        host.running.pop(key, None)
    if isinstance(reply.error, MachineError):
        reply.error.message = f"on {worker.name}: {reply.error.message}"
    return reply


def logs_of(*paths: Path | str) -> dict[str, bytes]:
    files = [path for path in map(Path, paths) if path.is_file()]
    return {path.name: read_tail(path, 0, _MOST_LOG_BYTES) for path in files}
