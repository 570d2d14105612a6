"""The back end for Docker and Podman. A layer is an image, and a job is a container."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rocstack.sandbox.docker_engine import REPOSITORY, Engine, image_of, new_tag
from rocstack.sandbox.docker_job import JobContainer
from rocstack.sandbox.docker_mounts import bind_mounts, points_in_root
from rocstack.sandbox.protocol import Job, JobSite, Mount, Outcome, Root
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError

_PLAIN_IMAGE = ("ENTRYPOINT []", 'CMD ["/bin/bash"]')
_ADDED = 1
_REMOVE_IF_EMPTY = 'for p; do if [ -d "$p" ]; then rmdir "$p"; else rm "$p"; fi; done; true'


class DockerSandbox:
    """The sandbox whose jobs are containers."""

    name = "docker"

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.engine = Engine(cache)
        self.aborted = threading.Event()

    def check(self) -> None:
        with self.engine.asking("answer") as client:
            client.ping()

    def holds(self, layer: Path) -> bool:
        image = image_of(layer)
        return image is not None and self.engine.image_id(image) is not None

    @contextmanager
    def open(
        self, root: Root, mounts: Sequence[Mount] = (), *, network: bool = False, gpu: bool = False
    ) -> Iterator["_Session"]:
        if (image := image_of(root.layers[-1])) is None:
            raise MachineError(f"{root.layers[-1]} names no image", hint="run the command again")
        with self.open_image(image, [*root.mounts, *mounts], network, gpu) as session:
            yield session

    def abort(self) -> None:
        self.aborted.set()

    @contextmanager
    def open_image(
        self, image: str, mounts: Sequence[Mount], network: bool, gpu: bool
    ) -> Iterator["_Session"]:
        with self.cache.scratch() as folder:
            place = JobSite(folder, bind_mounts(folder, mounts, gpu=gpu), network, gpu)
            with closing(_Session(self, image, place)) as session:
                yield session


class _Session:
    """An admin job's container is committed only when something has to stand on its changes."""

    def __init__(self, sandbox: DockerSandbox, image: str, place: JobSite) -> None:
        self._engine = sandbox.engine
        self._first = self._image = image
        self._place = place
        self._aborted = sandbox.aborted
        self._changed: JobContainer | None = None
        self._temporary: list[str] = []
        self._points: set[str] = set()

    def run(self, job: Job) -> Outcome:
        if self._aborted.is_set():
            raise KeyboardInterrupt
        self._settle()
        container = JobContainer(self._engine, self._place, job, self._aborted)
        try:
            outcome = container.run(self._image)
            self._changed = container if job.admin else None
            return outcome
        finally:
            if self._changed is None:
                container.close()

    def commit(self, layer: Path) -> None:
        self._settle()
        if self._points or self._image == self._first:
            self._place = self._place._replace(mounts=self._place.mounts[:2])
            points = sorted(self._points, reverse=True)
            self.run(Job(["sh", "-c", _REMOVE_IF_EMPTY, "sh", *points], admin=True))
            self._settle()
        self._engine.keep(self._image, layer)
        self._temporary.remove(self._image)

    def close(self) -> None:
        if self._changed:
            self._changed.close()
        with suppress(MachineError):
            for name in reversed(self._temporary):
                self._engine.remove_image(name)

    def _settle(self) -> None:
        """Make an image of what the last admin job changed, and note the mount points in it."""
        if self._changed is None:
            return
        container, self._changed, tag = self._changed, None, new_tag()
        with closing(container), self._engine.asking("keep a root's changes") as client:
            if points := points_in_root(self._place.mounts):
                added = {c["Path"] for c in client.diff(container.id) or () if c["Kind"] == _ADDED}
                self._points |= added.intersection(points)
            client.commit(container.id, REPOSITORY, tag, pause=False, changes=list(_PLAIN_IMAGE))
        self._image = f"{REPOSITORY}:{tag}"
        self._temporary.append(self._image)
