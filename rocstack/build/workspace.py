"""A machine, with the executor that runs its builds."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from rocstack.build.executor import Executor
from rocstack.build.machine import Machine, Settings
from rocstack.util.reporter import Reporter


class Workspace(Machine):
    """What every job starts from. Its builds run here, unless it is given another `executor`."""

    @cached_property
    def executor(self) -> Executor:
        # A run with nothing to do never loads the runner, the tracer or the diagnosis.
        from rocstack.build.local import LocalExecutor

        return LocalExecutor(self)

    def abort(self) -> None:
        super().abort()
        self.executor.abort()


@contextmanager
def workspace(settings: Settings, reporter: Reporter | None = None) -> Iterator[Workspace]:
    """Clears away what killed runs left, and keeps `cache prune` off the cache meanwhile."""
    opened = Workspace(settings, reporter or Reporter())
    with opened.cache.lock("in-use", shared=True):
        opened.cache.sweep()
        yield opened
