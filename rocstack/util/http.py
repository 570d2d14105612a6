"""Copying one URL to one file. Only faults that may pass are tried again."""

import hashlib
import os
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, TypeVar
from urllib.parse import unquote

from rocstack import __version__
from rocstack.util.background import in_background
from rocstack.util.errors import InputError

if TYPE_CHECKING:
    import requests

ATTEMPTS = 4
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60.0
TIMEOUTS = (15.0, 60.0)  # to connect, and between two reads
MAX_DOWNLOAD_BYTES = 16 << 30
_CHECK_SECONDS = 0.25
_CHUNK = 1 << 18
# A server that does not send this much within both timeouts together is given up.
_LEAST_BYTES = 16 << 10

T = TypeVar("T")
Progress = Callable[[int, int | None], None]
Nature = Literal["absent", "passing", "unreachable"]


class Fault(Exception):
    """Why one place gave no file. The text is ours, so that it never quotes a password."""

    def __init__(self, reason: str, nature: Nature, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.nature = nature
        self.retry_after = retry_after


def system_certificates() -> tuple[str | None, list[Path]]:
    """The file or else the folder with the host's certificate authorities, and the files in it."""
    import ssl

    paths = ssl.get_default_verify_paths()
    if paths.cafile:
        return paths.cafile, [Path(paths.cafile)]
    # OpenSSL reads only the files that are named after a subject's hash.
    hashed = sorted(Path(paths.capath).glob("????????.[0-9]")) if paths.capath else []
    files = [path for path in hashed if path.is_file()]
    return paths.capath if files else None, files


class Client:
    """An HTTP client.

    It keeps one connection pool a thread. A `token` does not follow a redirect to another host.
    `check` is called often while it waits, and may raise to end the wait.
    """

    def __init__(self, token: str | None = None, check: Callable[[], None] = lambda: None) -> None:
        self._token = token
        self._check = check
        self._threads = threading.local()

    def copy(
        self,
        url: str,
        target: Path,
        *,
        proxy: str | None = None,
        progress: Progress = lambda done, total: None,
        retrying: Callable[[str], None] = lambda reason: None,
        arrived: Callable[[str], None] = lambda url: None,
    ) -> str:
        """Write what `url` holds to `target` and return its sha256, or raise Fault.

        `arrived` is told where the redirects ended. An empty `proxy` overrides the environment's.
        """

        def attempt() -> str:
            if url.lower().startswith("file:"):
                return _save(_read_file(url), target, progress)
            chunks = _read_http(self._session(url), url, proxy, arrived)
            return _save(self._watched(chunks), target, progress)

        return self._retried(attempt, retrying)

    def put(self, url: str, source: Path) -> None:
        """Store `source` at `url`, or raise Fault."""

        def attempt() -> None:
            with source.open("rb") as body:
                # The time that the file takes to go out does not count against the reply.
                sent, moved = 0, 0.0

                def idle(seconds: float) -> float:
                    nonlocal sent, moved
                    if (position := os.lseek(body.fileno(), 0, os.SEEK_CUR)) != sent:
                        sent, moved = position, seconds
                    return seconds - moved

                (reply,) = self._watched(_write_http(self._session(url), url, body), idle)
            if reply.status_code not in (201, 204):
                _check_status(reply)

        self._retried(attempt, lambda reason: None)

    def _watched(
        self, items: Generator[T, None, None], idle: Callable[[float], float] = float
    ) -> Iterator[T]:
        """A socket's timeout starts anew with each byte, so it never ends a server that drips."""

        def waiting(seconds: float) -> None:
            self._check()
            if idle(seconds) > sum(TIMEOUTS):
                # The transfer that is left behind still uses the session.
                del self._threads.session
                reason = f"too slow: under {_LEAST_BYTES >> 10} KiB in {sum(TIMEOUTS):.0f} s"
                raise Fault(reason, "unreachable")

        return in_background(items, waiting)

    def _retried(self, attempt: Callable[[], T], retrying: Callable[[str], None]) -> T:
        for failures in range(ATTEMPTS - 1):
            try:
                return attempt()
            except Fault as fault:
                if fault.nature != "passing":
                    raise
                pause = min(LONGEST_PAUSE, max(FIRST_PAUSE * 2**failures, fault.retry_after))
                retrying(f"{fault}; trying again in {pause:.1f} s")
            whole, rest = divmod(pause, _CHECK_SECONDS)
            for part in (*[_CHECK_SECONDS] * int(whole), rest):
                self._check()
                time.sleep(part)
        return attempt()

    def _session(self, url: str) -> "requests.Session":
        import requests

        if not hasattr(self._threads, "session"):
            self._threads.session = requests.Session()
            # What apt and git trust, a company's own authority included.
            self._threads.session.verify = system_certificates()[0] or True
            self._threads.session.headers.update(
                {
                    "User-Agent": f"rocstack/{__version__}",
                    "Accept-Encoding": "identity",
                    "Accept": "text/html;q=0.9, */*;q=0.8",
                }
            )
        session: requests.Session = self._threads.session
        if self._token:
            session.auth = self._authorised
            # A proxy would read the token off a plain connection.
            session.trust_env = url.lower().startswith("https:")
        return session

    def _authorised(self, request: "requests.PreparedRequest") -> "requests.PreparedRequest":
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _read_http(
    session: "requests.Session", url: str, proxy: str | None, arrived: Callable[[str], None]
) -> Generator[tuple[bytes, int | None], None, None]:
    """Each chunk, with the length of the whole."""
    import urllib3

    proxies = {"http": proxy, "https": proxy} if proxy is not None else None
    try:
        with session.get(url, stream=True, timeout=TIMEOUTS, proxies=proxies) as reply:
            _check_status(reply)
            arrived(reply.url)
            length = reply.headers.get("Content-Length", "")
            total = int(length) if length.isdecimal() else None
            _check_size(total or 0)
            pending = bytearray()
            # Servers label .tar.gz files "Content-Encoding: gzip": keep the bytes as sent.
            for chunk in reply.raw.stream(_LEAST_BYTES, decode_content=False):
                pending += chunk
                if len(pending) >= _LEAST_BYTES:
                    yield bytes(pending), total
                    pending.clear()
            yield bytes(pending), total
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise _classify(error) from None


def _write_http(
    session: "requests.Session", url: str, body: IO[bytes]
) -> Generator["requests.Response", None, None]:
    import urllib3

    try:
        yield session.put(url, body, timeout=TIMEOUTS, allow_redirects=False)
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise _classify(error) from None


def _read_file(url: str) -> Iterator[tuple[bytes, int | None]]:
    path = Path(unquote(re.sub(r"(?i)^file:(//(localhost)?(?=/))?", "", url)))
    try:
        if not path.is_file():
            raise Fault("no such file", "absent")
        with path.open("rb") as stream:
            while chunk := stream.read(_CHUNK):
                yield chunk, None
    except OSError as error:
        raise Fault(str(error.strerror), "absent") from None


def _save(chunks: Iterator[tuple[bytes, int | None]], target: Path, progress: Progress) -> str:
    digest = hashlib.sha256()
    with target.open("wb") as stream:
        for chunk, total in chunks:
            _check_size(stream.tell() + len(chunk))
            digest.update(chunk)
            stream.write(chunk)
            progress(stream.tell(), total)
    return digest.hexdigest()


def _check_size(size: int) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise InputError(
            f"a download is larger than the limit of {MAX_DOWNLOAD_BYTES >> 30} GiB", kind="limit"
        )


def _check_status(reply: "requests.Response") -> None:
    status = reply.status_code
    if status == 200:
        return
    reason = f"HTTP {status}"
    if status in (408, 429) or (status >= 500 and status not in (501, 505)):
        raise Fault(reason, "passing", _seconds(reply.headers.get("Retry-After", "")))
    raise Fault(reason, "absent" if status in (403, 404, 410) else "unreachable")


def _seconds(retry_after: str) -> float:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(retry_after)
    except (InvalidHeader, ValueError, OverflowError):
        return 0


def _classify(error: BaseException) -> Fault:
    import socket
    import ssl
    from http.client import HTTPException

    import requests
    from urllib3.exceptions import ProtocolError

    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    known: list[tuple[type | tuple[type, ...], str, Nature]] = [
        (socket.gaierror, "unknown host", "unreachable"),
        (ConnectionRefusedError, "connection refused", "unreachable"),
        (ssl.SSLCertVerificationError, "its certificate is not trusted", "unreachable"),
        (TimeoutError, "timed out", "passing"),
        ((ConnectionError, ssl.SSLEOFError), "the connection was dropped", "passing"),
        ((ProtocolError, HTTPException), "the download was cut short", "passing"),
        (ssl.SSLError, "no TLS connection could be made", "unreachable"),
        (requests.exceptions.ProxyError, "the proxy refused", "unreachable"),
        (requests.TooManyRedirects, "too many redirects", "unreachable"),
        (ValueError, "not an http, https or file URL", "unreachable"),
    ]
    for kind, reason, nature in known:
        if any(isinstance(cause, kind) for cause in causes):
            return Fault(reason, nature)
    return Fault(getattr(causes[-1], "strerror", None) or type(error).__name__, "unreachable")


def is_web_page(path: Path) -> bool:
    with path.open("rb") as stream:
        start = stream.read(512).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    return start.startswith((b"<!doctype", b"<html", b"<?xml", b"<head"))
