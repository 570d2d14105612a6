"""Opening a workspace, for the command line and the API alike."""

from collections.abc import Iterator
from contextlib import contextmanager

from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace, workspace
from rocstack.pool.pool import Pool
from rocstack.upkeep.size_limit import under_limit
from rocstack.util.errors import MachineError
from rocstack.util.reporter import Reporter


@contextmanager
def open_session(settings: Settings, reporter: Reporter | None = None) -> Iterator[Workspace]:
    """A workspace whose executor is this machine, or the cluster that `settings` name."""
    with workspace(settings, reporter) as opened, under_limit(opened):
        if not settings.scheduler:
            yield opened
            return
        try:
            from rocstack.cluster.client import connect
        except ModuleNotFoundError as error:
            raise MachineError(
                f"--scheduler needs dask.distributed, and there is no module {error.name!r}",
                kind="cluster",
                hint="pip install 'rocstack[dask]'",
            ) from None
        with connect(opened, settings.scheduler) as cluster:
            # Here the cores only set how many builds and trials are handed out at once.
            cores = max(sum(each.cores for each in cluster.workers().values()), opened.budget.cores)
            opened.budget = Pool(settings.jobs or cores, settings.memory)
            opened.executor = cluster
            yield opened
