"""This machine's means of building, put together once: cache, sandbox, roots and sources."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rocstack.model.stack import Container
from rocstack.pool.pool import Pool
from rocstack.roots.context import Context
from rocstack.roots.roots import Roots
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.sandbox.protocol import Sandbox
from rocstack.sources.download import Downloader
from rocstack.sources.trees import Sources
from rocstack.store.builds import BuildStore
from rocstack.store.cache import Cache
from rocstack.util.errors import InputError, did_you_mean
from rocstack.util.reporter import Reporter

if TYPE_CHECKING:
    from rocstack.store.shared import SharedCache

BACKENDS = ("namespace", "docker")
SHARED_CACHE_VARIABLE = "ROCSTACK_SHARED_CACHE"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to work. None of it changes a result, so none of it is in a cache key."""

    cache_dir: Path | None = None
    backend: str = "namespace"
    jobs: int | None = None
    memory: int | None = None
    timeout: float | None = None
    offline: bool = False
    shared_cache: str | None = None
    push: bool = False
    scheduler: str | None = None
    # Whether compiles, links and generators are replayed where their inputs are the same.
    reuse: bool = True


@dataclass(frozen=True)
class Expected:
    """The time of the longest chain that begins with a build, and the build's own work."""

    chain_seconds: float
    core_seconds: float

    def rank(self, cores: int) -> float:
        """The chain without the build's own parallel work, which can fill any gap.

        Of two builds that nothing waits for, the smaller goes first.
        """
        return self.chain_seconds - 1.001 * self.core_seconds / cores


class Machine:
    """What a run has at hand on this machine."""

    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self.settings = settings
        self.reporter = reporter
        self.cache = Cache(settings.cache_dir)
        self.sandbox = _sandbox(settings.backend, self.cache)
        self.downloader = Downloader(self.cache, reporter, offline=settings.offline)
        self.builds = BuildStore(self.cache)
        self.budget = Pool(settings.jobs, settings.memory)
        # By component. The pool serves the longest chain first.
        self.expected: dict[str, Expected] = {}
        self.shared = _shared_cache(settings, self.cache, reporter)
        self._guard = threading.Lock()
        self._parts: dict[tuple[str, Path | None], tuple[Roots, Sources]] = {}

    def roots(self, container: Container) -> Roots:
        return self._parts_of(container)[0]

    def sources(self, container: Container) -> Sources:
        return self._parts_of(container)[1]

    def abort(self) -> None:
        """End all running work soon, from any thread."""
        self.sandbox.abort()
        self.cache.abort()

    def _parts_of(self, container: Container) -> tuple[Roots, Sources]:
        cache, downloader, reporter = self.cache, self.downloader, self.reporter
        offline = self.settings.offline
        key = container.name, container.lock.path if container.lock else None
        with self._guard:
            if key not in self._parts:
                means = cache, self.sandbox, downloader, reporter, self.shared
                roots = Roots(Context(container, *means, offline))
                pool = roots.downloads.debian_urls
                sources = Sources(cache, downloader, reporter, pool, offline=offline)
                self._parts[key] = roots, sources
            return self._parts[key]


def _shared_cache(settings: Settings, cache: Cache, reporter: Reporter) -> "SharedCache | None":
    if settings.scheduler and not (settings.shared_cache and settings.push):
        raise InputError(
            "--scheduler needs a shared cache to write to, since all files travel through it",
            kind="usage",
            hint="add --shared-cache DIR_OR_URL --push",
        )
    if not settings.shared_cache:
        if settings.push:
            raise InputError("--push needs --shared-cache", kind="usage")
        return None
    from rocstack.store.remote import HttpRemote, open_remote
    from rocstack.store.shared import SharedCache

    remote = open_remote(settings.shared_cache, create=settings.push, check=cache.raise_if_aborted)
    if settings.offline and isinstance(remote, HttpRemote) and not settings.push:
        return None
    return SharedCache(remote, cache, reporter, push=settings.push)


def _sandbox(backend: str, cache: Cache) -> Sandbox:
    if backend == "namespace":
        return NamespaceSandbox(cache)
    if backend == "docker":
        from rocstack.sandbox.docker import DockerSandbox

        return DockerSandbox(cache)
    raise InputError(
        f"there is no back end '{backend}'", kind="usage", hint=did_you_mean(backend, BACKENDS)
    )
