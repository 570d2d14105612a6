"""A call, packed for another machine. The files that it refers to go through the shared cache."""

import io
import pickle
import tarfile
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.build.builder import Builder, Keyed
from rocstack.build.workspace import Workspace
from rocstack.catalog.lock import named_sources
from rocstack.distro.plan import LocalPackage
from rocstack.model.stack import Archive, LocalSource, Source
from rocstack.store.integrity import package_damage
from rocstack.store.shared import SharedCache
from rocstack.util.errors import MachineError
from rocstack.util.files import sha256_of
from rocstack.util.keys import differences

# What a worker does to get its own copy of an object: a method of _Unpacker, and its arguments.
Ticket = tuple[Any, ...]


@dataclass(frozen=True)
class Errand:
    """`call` works on `roots`, reads `folders`, and may write `log` and files beside it."""

    call: Callable[[], Any]
    roots: Sequence[Keyed]
    folders: Sequence[Path] = ()
    log: Path | None = None


class Sender:
    """Uploads each thing once a run."""

    def __init__(self, shared: SharedCache) -> None:
        self._shared = shared
        self._guard = threading.Lock()
        self._tickets: dict[object, Ticket] = {}

    def pack(self, builder: Builder, errand: Errand, *, anew: bool = False) -> bytes:
        with self._guard:
            tickets = self._upload(builder, errand, anew)
        if errand.log:
            tickets[errand.log] = ("log", errand.log.name)
        own = {id(builder): ("builder",), id(builder.workspace.cache): ("cache",)}

        class Packer(pickle.Pickler):
            def persistent_id(self, value: object) -> Ticket | None:
                if isinstance(value, Path | LocalSource | Archive | LocalPackage):
                    return tickets.get(value)
                return own.get(id(value))

        names = {name for keyed in errand.roots for name in keyed.plan.local}
        done = {n: built for n, built in list(builder.done.items()) if built.package.name in names}
        stream = io.BytesIO()
        packer = Packer(stream)
        packer.dump((builder.stack, done, errand.roots))
        packer.dump(errand.call)
        return stream.getvalue()

    def _upload(self, builder: Builder, errand: Errand, anew: bool) -> dict[object, Ticket]:
        container = builder.stack.container
        things: list[Path | Source | LocalPackage | None] = [container.keyring, *errand.folders]
        things += [repository.key for repository in container.repositories]
        for keyed in errand.roots:
            things += [*keyed.component.patches, *keyed.plan.local.values()]
            things += [s for s in named_sources(keyed.component).values() if _is_only_here(s)]
        for thing in dict.fromkeys(things):
            if thing and (anew or thing not in self._tickets):
                self._tickets[thing] = self._ticket(builder, thing, anew)
        return {thing: self._tickets[thing] for thing in things if thing}

    def _ticket(self, builder: Builder, thing: Path | Source | LocalPackage, anew: bool) -> Ticket:
        shared = self._shared
        if isinstance(thing, LocalPackage):
            key = thing.path.parent.name
            blob = shared.offer("packages", key, thing.name, replacing=anew)
            builder.workspace.reporter.finished(thing.name)
            return "package", blob, key, (thing.name, thing.path.name, thing.sha256, thing.control)
        if isinstance(thing, Path):
            if thing.is_dir():
                return "folder", shared.upload_folder(thing, without=["trials"])
            return "file", shared.upload_file(thing), thing.name
        if isinstance(thing, Archive):
            archive = builder.workspace.downloader.fetch(thing.places, thing.sha256)
            return "archive", shared.upload_file(archive), thing.tree
        assert isinstance(thing, LocalSource)
        if not thing.path.is_dir():
            return "archive", shared.upload_file(thing.path), None
        # An archive with a tree digest has the same identity, and gives the same files and times.
        with builder.workspace.cache.scratch() as scratch:
            with tarfile.open(scratch / "tar", "w:gz", compresslevel=1) as tar:
                tar.add(builder.sources.tree(thing).path, "tree")
            return "archive", shared.upload_file(scratch / "tar"), builder.sources.identity(thing)


def _is_only_here(source: Source) -> bool:
    if isinstance(source, Archive):
        return all(place.startswith("file:") for place in source.places)
    return isinstance(source, LocalSource)


def unpack(parcel: bytes, workspace: Workspace, logs: Path) -> Callable[[], Any]:
    """The call, with everything that it refers to now in this workspace."""
    unpacker = _Unpacker(parcel, workspace, logs)
    stack, done, roots = unpacker.load()
    builder = unpacker.own_builder = _WorkersBuilder(workspace, stack)
    builder.done = done
    for keyed in roots:
        here = builder.keyed(keyed.component, keyed.plan)
        if here.key != keyed.key:
            raise MachineError(
                f"a worker would build {keyed.component.name} from other inputs",
                kind="cluster",
                hint="give every machine the same base system and architecture: empty the "
                "workers' caches, or copy this one's bases/ folder to them",
                evidence=list(differences(keyed.inputs, here.inputs))[:8],
            )
    call: Callable[[], Any] = unpacker.load()
    return call


class _WorkersBuilder(Builder):
    def locked(self, keyed: Keyed) -> AbstractContextManager[None]:
        """The caller holds the usual lock while it waits, and may be using this very cache."""
        return self.workspace.cache.lock(f"remote-{keyed.key}")


class _Unpacker(pickle.Unpickler):
    own_builder: Builder

    def __init__(self, parcel: bytes, workspace: Workspace, logs: Path) -> None:
        super().__init__(io.BytesIO(parcel))
        assert workspace.shared
        self._shared = workspace.shared
        self._cache = workspace.cache
        self._logs = logs
        self._made: dict[Ticket, object] = {}

    def persistent_load(self, ticket: Ticket) -> object:
        if ticket not in self._made:
            self._made[ticket] = getattr(self, f"_own_{ticket[0]}")(*ticket[1:])
        return self._made[ticket]

    def _own_builder(self) -> Builder:
        return self.own_builder

    def _own_cache(self) -> object:
        return self._cache

    def _own_log(self, name: str) -> Path:
        return self._logs / name

    def _own_folder(self, blob: str) -> Path:
        return self._cache.ensure("received", blob, lambda f: self._shared.download_folder(blob, f))

    def _own_file(self, blob: str, name: str) -> Path:
        def fetch(folder: Path) -> None:
            self._shared.download_file(blob, folder / name)

        return self._cache.ensure("received", f"{blob}-{name}"[:200], fetch) / name

    def _own_archive(self, blob: str, tree: str | None) -> Archive:
        path = self._cache.path("downloads", blob)
        if not path.is_file() or sha256_of(path) != blob:
            with self._cache.scratch() as scratch:
                self._shared.download_file(blob, scratch / "archive")
                path.parent.mkdir(exist_ok=True)
                (scratch / "archive").replace(path)
        return Archive((), blob, tree)

    def _own_package(self, blob: str, key: str, fields: tuple[str, str, str, str]) -> LocalPackage:
        name, file, sha256, control = fields
        folder = self._cache.path("packages", key)
        with self._cache.lock(f"packages-{key}"):
            if package_damage(folder, key):
                self._shared.take_blob("packages", key, blob)
        return LocalPackage(name, folder / file, sha256, control)
