"""Downloads, kept by content. No file is handed out without its sha256 being checked."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from rocstack.store.areas import Area
from rocstack.store.cache import Cache, mark_used
from rocstack.util.durability import publish
from rocstack.util.errors import BuildError, InputError, MachineError, RocstackError
from rocstack.util.files import sha256_of
from rocstack.util.http import Client, Fault, is_web_page
from rocstack.util.reporter import Reporter
from rocstack.util.urls import file_name, without_secrets

# A URL, or a function that is asked for one when its turn comes.
Place = str | Callable[[], str]
# One proxy for all places, or a function that names the one for a URL.
Proxy = str | Callable[[str], str | None] | None


class NotFound(BuildError):
    """The error that every place answered, and none has the file."""

    default_kind = "network"


class WrongChecksum(BuildError):
    """The error that a file is not the one that was asked for."""

    default_kind = "checksum"


def checked_sha256(text: str) -> str:
    """`text` in lower case. It becomes a file name, so it must be a digest and nothing else."""
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise InputError(f"{text[:80]!r} is not a sha256", hint="give 64 hexadecimal digits")
    return text.lower()


def offline_error(name: str) -> MachineError:
    return MachineError(
        f"{name} is not in the cache, and rocstack is offline",
        kind="network",
        hint="run `rocstack fetch` while the network is there",
    )


class Downloader:
    """The store of downloads, which fetches what it lacks."""

    def __init__(self, cache: Cache, reporter: Reporter, *, offline: bool = False) -> None:
        self._cache = cache
        self._reporter = reporter
        self._offline = offline
        self._client = Client(check=cache.raise_if_aborted)

    def show_progress(self, name: str, done: int, total: int | None) -> None:
        """Also the point at which an interrupted run leaves a long transfer."""
        self._cache.raise_if_aborted()
        self._reporter.progress(name, done, total)

    def path(self, sha256: str) -> Path:
        """Where the file lies, or would lie."""
        return self._cache.path(Area.DOWNLOADS, checked_sha256(sha256))

    def fetch(
        self,
        urls: Iterable[Place],
        sha256: str,
        *,
        name: str | None = None,
        proxy: Proxy = None,
        salvage: Callable[[Path], bool] | None = None,
    ) -> Path:
        """The file with this digest: from the cache, or else from the first place that has it.

        `salvage` sees each file with another digest. One that it accepts ends the search, and
        is stored under its own digest. With a `name`, `urls` is read only as far as needed.
        """
        target = self.path(sha256)
        if not name:
            urls = list(urls)
            name = next((file_name(u) for u in urls if isinstance(u, str)), target.name[:12])
        with self._cache.entry_lock(Area.DOWNLOADS, target.name):
            if target.is_file() and sha256_of(target) == target.name:
                mark_used(target)
                return target
            if target.exists():
                self._reporter.warning(f"the cached copy of {name} is damaged; fetching it again")
                self._cache.discard(Area.DOWNLOADS, target.name)
            try:
                return self._download(urls, target.name, name, proxy, salvage)
            finally:
                self._reporter.finished(name)

    def _download(
        self,
        places: Iterable[Place],
        expected: str,
        name: str,
        proxy: Proxy,
        salvage: Callable[[Path], bool] | None,
    ) -> Path:
        misses = _Misses(name, expected)
        with self._cache.scratch() as scratch:
            draft = scratch / "download"
            for place in places:
                if self._offline and not (isinstance(place, str) and place.startswith("file:")):
                    misses.offline = True
                    continue
                try:
                    url = place if isinstance(place, str) else place()
                except MachineError as error:
                    misses.note(error.message, unreachable=True)
                    continue
                try:
                    actual = self._copy(url, draft, name, proxy(url) if callable(proxy) else proxy)
                except Fault as fault:
                    misses.note(f"{url}: {fault}", unreachable=fault.nature != "absent")
                    continue
                if actual == expected or (salvage and salvage(draft)):
                    self.path(actual).parent.mkdir(exist_ok=True)
                    draft.chmod(0o644)
                    publish(draft, self.path(actual))
                    return self.path(actual)
                misses.actual = misses.actual or actual
                what = "a web page" if is_web_page(draft) else "a file"
                misses.note(f"{url}: {what} of {draft.stat().st_size} bytes with sha256 {actual}")
        raise misses.error()

    def _copy(self, url: str, draft: Path, name: str, proxy: str | None) -> str:
        self._reporter.working(name, "downloading")
        return self._client.copy(
            url,
            draft,
            proxy=proxy,
            progress=partial(self.show_progress, name),
            retrying=lambda reason: self._reporter.warning(f"{name}: {reason}"),
        )


class _Misses:
    """What went wrong at each place, and the one error that sums it up."""

    def __init__(self, name: str, expected: str) -> None:
        self.name = name
        self.expected = expected
        self.actual: str | None = None
        self.offline = False
        self.unreachable: str | None = None
        self.lines: list[str] = []

    def note(self, line: str, *, unreachable: bool = False) -> None:
        self.lines.append(without_secrets(line))
        if unreachable and not self.unreachable:
            self.unreachable = self.lines[-1]

    def error(self) -> RocstackError:
        if self.actual:
            return WrongChecksum(
                f"{self.name} has the wrong sha256: expected {self.expected}, got {self.actual}",
                hint="change the checksum only once you know why the file differs",
                evidence=self.lines,
            )
        if self.offline:
            return offline_error(self.name)
        if self.unreachable:
            return MachineError(
                f"cannot download {self.name}: {self.unreachable}",
                kind="network",
                hint="check the network, and the proxy if there is one",
                evidence=[line for line in self.lines if line != self.unreachable],
            )
        return NotFound(
            f"none of its places has {self.name}",
            hint="the file may have moved: name another place for it",
            evidence=self.lines,
        )
