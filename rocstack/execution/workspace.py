"""A machine, with the executor that runs its builds."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from rocstack.execution.executor import Executor
from rocstack.execution.machine import Machine, Settings
from rocstack.model.build_warning import BuildWarning
from rocstack.util.reporter import Reporter


class Workspace(Machine):
    """What every job starts from. Its builds run here, unless it is given another `executor`."""

    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        super().__init__(settings, reporter)
        # By component, what this run has found suspect.
        self.warnings: dict[str, list[BuildWarning]] = {}

    def warn(self, names: Sequence[str], warnings: Iterable[BuildWarning]) -> None:
        """Keep and report what is suspect about these components, each thing once."""
        for warning in warnings:
            if new := [name for name in names if warning not in self.warnings.get(name, ())]:
                subject = f"{new[0]}: " if len(new) == 1 else ""
                self.reporter.warning(subject + warning.message)
            for name in new:
                self.warnings.setdefault(name, []).append(warning)

    def warnings_json(self) -> list[dict[str, str]]:
        """For commands whose document does not go by component."""
        found = sorted(self.warnings.items())
        return [{"component": name, **each.to_json()} for name, own in found for each in own]

    @cached_property
    def executor(self) -> Executor:
        # A run with nothing to do never loads the runner, the tracer or the diagnosis.
        from rocstack.execution.local import LocalExecutor

        return LocalExecutor(self)

    def abort(self) -> None:
        super().abort()
        self.executor.abort()


@contextmanager
def workspace(settings: Settings, reporter: Reporter | None = None) -> Iterator[Workspace]:
    """Clears away what killed runs left, and keeps `cache prune` off the cache meanwhile."""
    opened = Workspace(settings, reporter or Reporter())
    with opened.cache.in_use():
        yield opened
