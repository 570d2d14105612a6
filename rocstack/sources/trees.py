"""From a manifest's source to a folder in the cache, made once however many ask for it."""

import errno
import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rocstack.model.stack import Archive, GitSource, LocalSource, Source, Wheel
from rocstack.sources.download import (
    Downloader,
    NotFound,
    Place,
    WrongChecksum,
    checked_sha256,
)
from rocstack.sources.folder_digest import (
    ChangedMeanwhile,
    Memo,
    copy_folder,
    digest_in,
    folder_identity,
    snapshot,
    tree_digest,
)
from rocstack.sources.installed import Scans
from rocstack.store.areas import Area
from rocstack.store.cache import Cache, mark_used
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import InputError, MachineError
from rocstack.util.files import remove_tree, sha256_of
from rocstack.util.reporter import Reporter
from rocstack.util.tree_writer import FIXED_TIME
from rocstack.util.urls import file_name

# An editor may be saving a file at the very moment that its folder is copied.
_TRIES = 3


@dataclass(frozen=True)
class SourceTree:
    """A folder in the cache, not to be changed, and its SOURCE_DATE_EPOCH."""

    path: Path
    epoch: int


class Sources:
    """An entry is `sources/<identity>/`, with the files in `tree/` beside `record.json`."""

    def __init__(
        self,
        cache: Cache,
        downloader: Downloader,
        reporter: Reporter,
        pool_urls: Callable[[str], Iterable[str]],
        *,
        offline: bool = False,
    ) -> None:
        self._cache = cache
        self._downloader = downloader
        self._reporter = reporter
        self._pool_urls = pool_urls
        self._offline = offline
        self._guard = threading.Lock()
        self._pinned: dict[Source, str] = {}
        self.installed = Scans(cache, reporter).of

    def pin(self, source: Source, *, copy: bool = True) -> str:
        """The identity that `source` keeps from now on, whatever is saved to its files.

        With `copy` a local source is copied at once, so that what is built is what was keyed.
        """
        if not isinstance(source, LocalSource):
            return self.identity(source)
        with self._guard:
            for tries_left in reversed(range(_TRIES)):
                if source in self._pinned:
                    break
                identity = self.identity(source)
                try:
                    if copy:
                        self._tree(source, identity)
                    self._pinned[source] = identity
                except ChangedMeanwhile:
                    if not tries_left:
                        raise
            return self._pinned[source]

    def receive(self, source: Source, identity: str, archive: Callable[[Path], None]) -> None:
        """Pin a source of another machine's. `archive` writes a tarball of its tree."""
        self._pinned[source] = identity

        def make(folder: Path) -> None:
            archive(folder / "archive")
            epoch = self._unpack(folder / "archive", folder / "tree", _name(source), verbatim=True)
            (folder / "archive").unlink()
            if digest_in(identity) != identity:
                # A folder's epoch is the time of its oldest files, not of its newest.
                epoch = FIXED_TIME
                for path in (folder / "tree", *(folder / "tree").rglob("*")):
                    if path.is_symlink() or path.is_dir():
                        os.utime(path, (epoch, epoch), follow_symlinks=False)
            self._describe(folder, epoch, _name(source))

        self._cache.obtain(Area.SOURCES, identity, _stored, make)

    def identity(self, source: Source) -> str:
        """Equal identities give equal trees. Needs no network, and holds no host path."""
        if isinstance(source, LocalSource) and source in self._pinned:
            return self._pinned[source]
        if isinstance(source, Archive):
            return checked_sha256(source.tree or source.sha256)
        if isinstance(source, GitSource):
            from rocstack.sources import git

            return git.identity(source)
        with _reading(source.path):
            path = Path(os.path.realpath(source.path, strict=True))
            key = hashlib.sha256(os.fsencode(path)).hexdigest()
            memo = Memo(self._cache.path(Area.DIGESTS, key))
            if path.is_dir():
                digest = folder_identity(path, without=self._cache.folder, memo=memo)
            elif path.is_file():
                digest = memo.sha256(str(path), path.stat())
            else:
                raise InputError(f"the source {source.path} is neither a folder nor an archive")
        memo.save()
        return digest

    def tree(self, source: Source) -> SourceTree:
        return self._tree(source, self.identity(source))

    def _tree(self, source: Source, key: str) -> SourceTree:
        name = _name(source)

        def make(folder: Path) -> None:
            epoch = self._make(source, key, name, folder / "tree")
            # A folder's copy has just been held against its identity, which holds its digest.
            is_folder = isinstance(source, LocalSource) and source.path.is_dir()
            self._describe(folder, epoch, name, digest_in(key) if is_folder else None)

        waiting = partial(self._reporter.working, name, "waiting for another build to unpack it")
        if found := _stored(entry := self._cache.path(Area.SOURCES, key)):
            mark_used(entry)
            return found
        try:
            return self._cache.obtain(Area.SOURCES, key, _stored, make, waiting=waiting)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise MachineError(
                f"the disk is full: {name} does not fit in {self._cache.folder}",
                kind="disk-full",
                hint="free some space, or point ROCSTACK_CACHE_DIR at a larger disk",
            ) from None
        finally:
            self._reporter.finished(name)

    def wheels(self, wheels: Sequence[Wheel]) -> Path:
        """A folder of the wheels under their real names, for `pip --no-index --find-links`."""
        from rocstack.sources.wheels import wheel_folder

        return wheel_folder(wheels, self._cache, self._downloader, offline=self._offline)

    def _describe(self, entry: Path, epoch: int, name: str, digest: str | None = None) -> None:
        digest = tree_digest(entry / "tree") if digest is None else digest
        write_record(entry / "record.json", {"epoch": epoch, "name": name, "digest": digest})

    def _make(self, source: Source, key: str, name: str, target: Path) -> int:
        if isinstance(source, Archive):
            return self._from_archive(source, name, target)
        if isinstance(source, LocalSource):
            with _reading(source.path):
                return self._from_local(source.path.resolve(), key, name, target)
        from rocstack.sources import git

        self._reporter.working(name, "fetching with git")
        with self._cache.scratch() as scratch:
            mtime = git.check_out(source, scratch, offline=self._offline)
            return snapshot(scratch, target, mtime=mtime)

    def _from_local(self, path: Path, key: str, name: str, target: Path) -> int:
        if path.is_dir():
            self._reporter.working(name, "copying")
            epoch, taken = FIXED_TIME, copy_folder(path, target, without=self._cache.folder)
        else:
            epoch = self._unpack(path, target, name)
            taken = sha256_of(path)
        if taken != key:
            raise ChangedMeanwhile(path)
        return epoch

    def _from_archive(self, source: Archive, name: str, target: Path) -> int:
        archive = self._download(source, name)
        if not source.tree:
            return self._unpack(archive, target, name)
        with self._cache.scratch() as scratch:
            if (
                digest := self._unpack_as(source.tree, archive, scratch, name)
            ) != source.tree.lower():
                raise WrongChecksum(
                    f"{name} has the right sha256 but the wrong tree digest: "
                    f"expected {source.tree}, got {digest}",
                    hint="correct `tree` in the manifest",
                )
            # Two wrappers of one tree may differ in their times, which therefore must go.
            return snapshot(scratch / "tree", target)

    def _download(self, source: Archive, name: str) -> Path:
        expected = (source.tree or "").lower()
        digests: list[str] = []

        def is_same_tree(archive: Path) -> bool:
            with self._cache.scratch() as scratch:
                try:
                    digests.append(self._unpack_as(expected, archive, scratch, name))
                except InputError:
                    return False
            return digests[-1] == expected

        # A new wrapper lies under its own digest; this note finds it again, also offline.
        note = self._cache.path(Area.WRAPPERS, expected)
        if expected and (known := (read_record(note) or {}).get("sha256")):
            with suppress(InputError, NotFound, MachineError):
                return self._downloader.fetch([], str(known), name=name)
        places = (url for place in source.places for url in self._urls(place))
        try:
            path = self._downloader.fetch(places, source.sha256, name=name, salvage=is_same_tree)
        except WrongChecksum as error:
            raise _explained(error, expected, digests) from None
        if path.name != source.sha256.lower():
            write_record(note, {"sha256": path.name})
            self._reporter.warning(
                f"{name}: same tree, new wrapper; its sha256 is now {path.name}, "
                f"not {source.sha256}"
            )
        return path

    def _urls(self, place: str) -> Iterator[Place]:
        try:
            yield from self._pool_urls(place) if place.startswith("pool/") else [place]
        except MachineError as error:
            # The downloader notes it, and goes on to the source's other places.
            yield partial(_raise, error)

    def _unpack_as(self, expected: str, archive: Path, scratch: Path, name: str) -> str:
        """Make `scratch/tree`, and return its digest. A recorded one may cover a Mac's files."""
        self._unpack(archive, tree := scratch / "tree", name)
        if (digest := tree_digest(tree)) == expected.lower() or not expected:
            return digest
        remove_tree(tree)
        self._unpack(archive, tree, name, verbatim=True)
        return expected.lower() if tree_digest(tree) == expected.lower() else digest

    def _unpack(self, archive: Path, target: Path, name: str, *, verbatim: bool = False) -> int:
        from rocstack.util.unpack import unpack

        self._reporter.working(name, "unpacking")
        progress = partial(self._downloader.show_progress, name)
        return unpack(archive, target, name, progress, verbatim=verbatim)


def _raise(error: MachineError) -> str:
    raise error


def _explained(error: WrongChecksum, expected: str, digests: list[str]) -> WrongChecksum:
    if not digests:
        verdict = "what came is no usable archive"
    elif expected:
        verdict = f"the content changed: its tree digest is {digests[0]}, not {expected}"
    else:
        verdict = (
            "with no `tree` recorded, whether the content changed cannot be told "
            f"(this file's tree digest is {digests[0]})"
        )
    return WrongChecksum(f"{error.message}; {verdict}", hint=error.hint, evidence=error.evidence)


def _name(source: Source) -> str:
    if isinstance(source, Archive):
        return file_name(source.places[0]) if source.places else source.sha256[:12]
    return file_name(source.url) if isinstance(source, GitSource) else source.path.resolve().name


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(
            f"cannot read the source {error.filename or path}: {error.strerror}",
            hint="a `path` in a manifest is relative to that manifest",
        ) from None


def _stored(entry: Path) -> SourceTree | None:
    epoch = (read_record(entry / "record.json") or {}).get("epoch")
    is_whole = (entry / "tree").is_dir()
    return SourceTree(entry / "tree", epoch) if isinstance(epoch, int) and is_whole else None
