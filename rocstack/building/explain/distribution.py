"""What the distribution has: its package names, and its files by Contents index."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from rocstack.diagnosis.guesses import in_suite
from rocstack.distro.contents import FORMAT, Contents, scan_contents, write_contents
from rocstack.distro.queries import package_names
from rocstack.execution.machine import Machine
from rocstack.model.stack import Container
from rocstack.store.areas import Area
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import MachineError
from rocstack.util.keys import key_of

_DAY = 24 * 3600
_REFRESH_AFTER = 30 * _DAY
_RETRY_AFTER = 7 * _DAY


class Distribution:
    """The package names and the Contents indexes of one container.

    Without `fetch`, only indexes that are in the cache serve. `trouble` is why none does.
    """

    def __init__(self, workspace: Machine, container: Container, *, fetch: bool) -> None:
        self.trouble: MachineError | None = None
        self._workspace = workspace
        self._container = container
        self._roots = workspace.roots(container)
        self._fetch = fetch
        self._opened: dict[str, Contents | None] = {}

    @cached_property
    def names(self) -> frozenset[str]:
        return package_names(self._roots.apt)

    def indexes(self) -> Iterator[Contents]:
        """The suite's own index, or else its neighbours', each fetched once it is asked for."""
        own = self._container.suite
        failed: list[str] = []
        for suite in (own, *self._container.neighbours):
            if suite not in self._opened:
                self._opened[suite] = self._open(suite, failed)
            if contents := self._opened[suite]:
                # The mirror answers, so what failed before was the index's fault.
                while failed:
                    write_record(self._failure_note(failed.pop()), {"time": time.time()})
                self.trouble = None
                yield contents
                if suite == own:
                    return

    def packages_having(self, paths: Sequence[str]) -> dict[str, str]:
        """Each package with one of `paths`, of any sort. This reads the whole index."""
        found: dict[str, str] = {}
        if paths and self._fetch and next(self.indexes(), None):
            suite = next(name for name, contents in self._opened.items() if contents)
            files = self._roots.index_file("Contents", suite)
            holders = scan_contents(files, paths, self._workspace.cache.raise_if_aborted)
            for path in paths:
                for package in in_suite(holders[path], self.names) if path in holders else ():
                    found.setdefault(package, path)
        return found

    def _key(self, suite: str) -> str:
        container = self._container
        where = [container.distribution, container.mirror, container.areas]
        return key_of([FORMAT, where, suite, self._roots.base.architecture])

    def _failure_note(self, suite: str) -> Path:
        return self._workspace.cache.path(Area.CONTENTS, f"{self._key(suite)}.failed.json")

    def _open(self, suite: str, failed: list[str]) -> Contents | None:
        cache, key = self._workspace.cache, self._key(suite)
        folder = cache.path(Area.CONTENTS, key)
        contents = Contents(folder / "files.sqlite")
        if self._fetch:
            with cache.entry_lock(Area.CONTENTS, key):
                fresh = _age(folder / "record.json") < _REFRESH_AFTER and contents.is_usable()
                if not fresh and _age(self._failure_note(suite)) > _RETRY_AFTER:
                    try:
                        self._create(suite, key)
                    except MachineError as error:
                        self.trouble = error
                        failed += [] if self._workspace.settings.offline else [suite]
        return contents if contents.is_usable() else None

    def _create(self, suite: str, key: str) -> None:
        if not (indexes := self._roots.index_file("Contents", suite)):
            raise MachineError(f"the mirror has no Contents index for {suite}", kind="network")
        reporter, subject = self._workspace.reporter, f"Contents of {suite}"
        reporter.working(subject, "indexing, to find which package has a missing file")
        with self._workspace.cache.publishing(Area.CONTENTS, key) as folder:
            write_contents(indexes, folder / "files.sqlite", self._workspace.cache.raise_if_aborted)
            write_record(folder / "record.json", {"suite": suite, "time": time.time()})
        reporter.finished(subject)


def _age(record: Path) -> float:
    return time.time() - float((read_record(record) or {}).get("time", 0))
