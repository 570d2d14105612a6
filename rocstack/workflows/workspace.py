"""The parts that every workflow uses, put together once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rocstack.core.events import Reporter
from rocstack.core.model import Container
from rocstack.roots.roots import Roots
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.sandbox.protocol import Sandbox
from rocstack.sources.download import Downloader
from rocstack.sources.trees import Sources
from rocstack.store.builds import BuildStore
from rocstack.store.cache import Cache
from rocstack.workflows.budget import Budget


@dataclass(frozen=True)
class Settings:
    """How to work. None of it changes a result, so none of it is in a cache key."""

    cache_dir: Path | None = None
    backend: str = "namespace"
    jobs: int | None = None
    memory: int | None = None
    timeout: float | None = None
    offline: bool = False


class Workspace:
    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self.settings = settings
        self.reporter = reporter
        self.cache = Cache(settings.cache_dir)
        self.sandbox = _sandbox(settings.backend, self.cache)
        self.downloader = Downloader(self.cache, reporter, offline=settings.offline)
        self.builds = BuildStore(self.cache)
        self.budget = Budget(settings.jobs, settings.memory)
        self._guard = threading.Lock()
        self._parts: dict[str, tuple[Roots, Sources]] = {}

    def roots(self, container: Container) -> Roots:
        return self._parts_of(container)[0]

    def sources(self, container: Container) -> Sources:
        return self._parts_of(container)[1]

    def abort(self) -> None:
        """End all running work soon, from any thread."""
        self.sandbox.abort()

    def _parts_of(self, container: Container) -> tuple[Roots, Sources]:
        cache, downloader, reporter = self.cache, self.downloader, self.reporter
        offline = self.settings.offline
        with self._guard:
            if container.name not in self._parts:
                roots = Roots(cache, self.sandbox, downloader, reporter, container, offline=offline)
                sources = Sources(cache, downloader, reporter, roots.mirror, offline=offline)
                self._parts[container.name] = roots, sources
            return self._parts[container.name]


@contextmanager
def workspace(settings: Settings, reporter: Reporter | None = None) -> Iterator[Workspace]:
    """Clears away what killed runs left, and keeps `cache prune` off the cache meanwhile."""
    opened = Workspace(settings, reporter or Reporter())
    with opened.cache.lock("in-use", shared=True):
        opened.cache.sweep()
        yield opened


def _sandbox(backend: str, cache: Cache) -> Sandbox:
    return NamespaceSandbox(cache)
