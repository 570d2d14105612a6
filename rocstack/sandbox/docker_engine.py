"""The connection to a Docker or Podman engine, and the images that a cache keeps in it."""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rocstack.sandbox import host
from rocstack.store.areas import Area
from rocstack.store.cache import SCRATCH, Cache
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import MachineError, disk_full

CACHE_LABEL = "rocstack.cache"
SESSION_LABEL = "rocstack.session"
REPOSITORY = "rocstack-layer"
_RECORD = "image.json"
_PATIENCE_SECONDS = 20


class Refused(MachineError):
    """The engine answered, and said no."""

    default_kind = "engine"


class Engine:
    """The connection to Docker or Podman.

    It connects at first use, and then clears away what killed runs left in the engine.
    """

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._guard = threading.RLock()
        self._client: Any = None

    @contextmanager
    def asking(self, purpose: str) -> Iterator[Any]:
        """The SDK's low-level client. Its errors become rocstack's: "cannot PURPOSE"."""
        from docker.errors import APIError, DockerException
        from requests import RequestException

        try:
            yield self._connected()
        except APIError as error:
            raise _refusal(purpose, str(error.explanation or error)) from None
        except (DockerException, RequestException) as error:
            raise _unreachable(error) from None

    def labels(self, session: Path) -> dict[str, str]:
        """`session` is a scratch folder: while it exists, `sweep` spares what has these labels."""
        return {CACHE_LABEL: str(self._cache.folder), SESSION_LABEL: str(session)}

    def image_id(self, name: str) -> str | None:
        from docker.errors import NotFound

        with self.asking("look for an image") as client, suppress(NotFound):
            return str(client.inspect_image(name)["Id"])
        return None

    def pull(self, name: str) -> str:
        from docker.errors import DockerException

        with self.asking(f"pull {name}") as client:
            try:
                events = client.pull(name, stream=True, decode=True)
            except DockerException as error:
                # Also a credential helper that the user's configuration names and that is missing.
                answer = getattr(error, "explanation", None) or error
                raise _refusal(f"pull {name}", str(answer)) from None
            for event in events:
                if "error" in event:
                    raise _refusal(f"pull {name}", event["error"])
            return str(client.inspect_image(name)["Id"])

    def keep(self, name: str, layer: Path) -> None:
        write_record(layer / _RECORD, {"name": name, "id": self.image_id(name)})

    def remove_image(self, name: str) -> None:
        """An image that is in use stays, and a later `sweep` tries again."""
        with suppress(Refused), self.asking("remove an image") as client:
            client.remove_image(name)

    def remove_container(self, container: str) -> None:
        """The engine refuses while it is removing the container itself, so this waits for that."""
        from docker.errors import APIError, NotFound

        deadline = time.monotonic() + _PATIENCE_SECONDS
        with self.asking("remove a container") as client:
            while time.monotonic() < deadline:
                try:
                    client.remove_container(container, force=True, v=True)
                    return
                except NotFound:
                    return
                except APIError:
                    time.sleep(0.05)

    def sweep(self) -> None:
        """Remove this cache's containers and images that no live session and no layer uses."""
        ours = {"label": f"{CACHE_LABEL}={self._cache.folder}"}
        with self.asking("list what it holds") as client:
            containers = client.containers(all=True, filters=ours)
            images = client.images(filters=ours)
        for container in filter(_is_left_over, containers):
            # Containers inherit labels, so a user's own on one of our images has them too.
            if "/.rocstack/job/" in container["Command"]:
                self.remove_container(container["Id"])
        names = [name for image in filter(_is_left_over, images) for name in _our_names(image)]
        # Scratch first, since a layer moves from there to its place.
        places = [
            f"{folder}/{_RECORD}"
            for folder in (f"{SCRATCH}/*/s", f"{Area.BASES}/*", f"{Area.LAYERS}/*")
        ]
        records = [read_record(path) for place in places for path in self._cache.folder.glob(place)]
        used = {record["name"] for record in records if record}
        for name in names:
            if name not in used:
                self.remove_image(name)

    def _connected(self) -> Any:
        import docker

        with self._guard:
            if self._client is None:
                self._client = docker.from_env(timeout=_PATIENCE_SECONDS).api
                # A commit or an import of many gigabytes is silent for long.
                self._client.timeout = None
                self.sweep()
            return self._client


def new_tag() -> str:
    return secrets.token_hex(8)


def image_of(layer: Path) -> str | None:
    """The id of the image that a layer's folder stands for."""
    record = read_record(layer / _RECORD)
    return record["id"] if record else None


def _our_names(image: dict[str, Any]) -> list[str]:
    # Podman puts a registry before each name.
    names = (name.rpartition("/")[2] for name in image.get("RepoTags") or ())
    return [name for name in names if name.startswith(f"{REPOSITORY}:")]


def _is_left_over(listed: dict[str, Any]) -> bool:
    return not os.path.exists(listed["Labels"].get(SESSION_LABEL, ""))


def _refusal(purpose: str, answer: str) -> Exception:
    if "no space left on device" in answer.lower():
        return disk_full([answer])
    hint = None
    if "bind source path does not exist" in answer or "statfs" in answer:
        hint = "the engine has to run on this machine, and see ROCSTACK_CACHE_DIR at the same path"
    return Refused(f"the container engine cannot {purpose}", hint=hint, evidence=[answer])


def _unreachable(error: Exception) -> MachineError:
    from rocstack.util.urls import without_secrets

    address = os.environ.get("DOCKER_HOST")
    if "Permission denied" in str(error):
        hint = "join the group that owns its socket (sudo adduser $USER docker), and log in again"
    else:
        hint = (
            f"start Docker ({host.install_command('docker.io')}), point DOCKER_HOST at its or "
            "Podman's socket, or use --backend namespace"
        )
    where = f" at {without_secrets(address)}" if address else ""
    return MachineError(f"no container engine answers{where}", kind="engine", hint=hint)
