"""Sending a request to another machine. The files that it names go through the shared cache."""

import tarfile
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rocstack.distro.folder_deb import folder_package
from rocstack.distro.plan import LocalPackage, Plan
from rocstack.execution.executor import PackageRequest, RunRequest
from rocstack.execution.machine import Machine
from rocstack.execution.spec import BuildSpec
from rocstack.model.stack import Archive, Container, GitSource, LocalSource, Source
from rocstack.sources.git import is_local
from rocstack.store.areas import Area
from rocstack.store.integrity import package_damage
from rocstack.util.errors import MachineError
from rocstack.util.files import sha256_of
from rocstack.util.keys import differences

Request = RunRequest | PackageRequest


@dataclass(frozen=True)
class Task:
    """A request, with the blob in the shared cache of each file that only its sender has."""

    request: Request
    # By the identity of a source, the key of a package or a build, or the path of a keyring.
    blobs: Mapping[str, str]


class Uploader:
    """The sending side, which makes tasks of requests and uploads each file once a run."""

    def __init__(self, machine: Machine) -> None:
        assert machine.shared
        self._machine = machine
        self._shared = machine.shared
        self._guard = threading.Lock()
        self._blobs: dict[str, str] = {}

    def task(self, request: Request, *, anew: bool = False) -> Task:
        with self._guard:
            uploads = dict(self._uploads(request, anew))
            for name, upload in uploads.items():
                if anew or name not in self._blobs:
                    self._blobs[name] = upload()
            return Task(request, {name: self._blobs[name] for name in uploads})

    def _uploads(self, request: Request, anew: bool) -> Iterator[tuple[str, Callable[[], str]]]:
        spec, shared = request.spec, self._shared
        for key in _keyrings(spec.container):
            yield str(key), partial(shared.upload_file, key)
        for plan in _plans(request):
            for package in (each for each in plan.local.values() if not each.folder):
                entry = package.path.parent.name
                yield entry, partial(shared.offer, Area.PACKAGES, entry, spec.name, replacing=anew)
        if isinstance(request, PackageRequest):
            yield spec.key, partial(shared.offer, Area.BUILDS, spec.key, spec.name, replacing=True)
            return
        for source, identity in _local_sources(spec):
            yield identity, partial(self._upload_source, spec.container, source)

    def _upload_source(self, container: Container, source: Source) -> str:
        with self._machine.cache.scratch() as scratch:
            with tarfile.open(scratch / "tar", "w:gz", compresslevel=1) as tar:
                tar.add(self._machine.sources(container).tree(source).path, "tree")
            return self._shared.upload_file(scratch / "tar")


def receive(task: Task, machine: Machine) -> Request:
    """The task's request, with all that it names now on this machine."""
    request, blobs, shared, cache = task.request, task.blobs, machine.shared, machine.cache
    assert shared

    def key_file(path: Path | None) -> Path | None:
        if path is None:
            return None
        blob = blobs[str(path)]
        entry = cache.ensure(Area.RECEIVED, blob, lambda f: shared.download_file(blob, f / "key"))
        return entry / "key"

    def package(sent: LocalPackage) -> LocalPackage:
        if sent.folder:
            return folder_package(cache, sent.folder, sent.control)
        folder = cache.path(Area.PACKAGES, entry := sent.path.parent.name)
        with cache.entry_lock(Area.PACKAGES, entry):
            deb = folder / sent.path.name
            if package_damage(folder, entry) or sha256_of(deb) != sent.sha256:
                shared.take_blob(Area.PACKAGES, entry, blobs[entry])
        return replace(sent, path=deb)

    def plan(sent: Plan) -> Plan:
        return replace(sent, local={name: package(each) for name, each in sent.local.items()})

    sent = request.spec.container
    repositories = tuple(replace(each, key=key_file(each.key)) for each in sent.repositories)
    container = replace(sent, keyring=key_file(sent.keyring), repositories=repositories)
    spec = replace(request.spec, container=container, plan=plan(request.spec.plan))
    _require_same_root(machine, spec)
    if isinstance(request, PackageRequest):
        with cache.entry_lock(Area.RECEIVED, spec.key):
            build = machine.builds.find(spec.key)
            if not build or build.digest != request.digest:
                shared.take_blob(Area.BUILDS, spec.key, blobs[spec.key])
        return replace(request, spec=spec)
    for source, identity in _local_sources(spec):
        download = partial(shared.download_file, blobs[identity])
        machine.sources(container).receive(source, identity, download)
    return replace(
        request, spec=spec, purged_from=request.purged_from and plan(request.purged_from)
    )


def _require_same_root(machine: Machine, spec: BuildSpec) -> None:
    roots = machine.roots(spec.container)
    here = {"architecture": roots.base.architecture, "package": roots.versions(spec.plan)}
    if found := list(differences({name: spec.inputs[name] for name in here}, here)):
        raise MachineError(
            f"a worker would build {spec.name} from other inputs",
            kind="cluster",
            hint="give every machine the same base system and architecture: lock the graph, or "
            "empty the workers' caches",
            evidence=found[:8],
        )


def _keyrings(container: Container) -> list[Path]:
    keys = [container.keyring, *(repository.key for repository in container.repositories)]
    return [key for key in keys if key]


def _plans(request: Request) -> list[Plan]:
    larger = request.purged_from if isinstance(request, RunRequest) else None
    return [request.spec.plan, *([larger] if larger else [])]


def _local_sources(spec: BuildSpec) -> Iterator[tuple[Source, str]]:
    """Those that a worker cannot fetch, each with its identity."""
    identities = spec.inputs["extra source"]
    extras = [(source, identities[name]) for name, source in spec.recipe.extra_sources.items()]
    for source, identity in [(spec.recipe.source, spec.inputs["source"]), *extras]:
        is_file = isinstance(source, Archive) and all(p.startswith("file:") for p in source.places)
        is_checkout = isinstance(source, GitSource) and is_local(source.url)
        if is_file or is_checkout or isinstance(source, LocalSource):
            yield source, identity
