"""Python wheels, fetched before a build so that pip needs no network in it."""

import ast
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from rocstack.model.stack import Wheel
from rocstack.sources.download import Downloader, NotFound, checked_sha256, offline_error
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import InputError, MachineError
from rocstack.util.files import sha256_of
from rocstack.util.http import Client, Fault
from rocstack.util.text import plain
from rocstack.util.urls import file_name, without_secrets

_WHEEL_NAME = re.compile(r"\w[\w.+!-]{0,240}\.whl", re.ASCII)


def wheel_folder(
    wheels: Sequence[Wheel], cache: Cache, downloader: Downloader, *, offline: bool
) -> Path:
    wanted = {checked_sha256(wheel.sha256): wheel for wheel in wheels}
    key = hashlib.sha256(" ".join(sorted(wanted)).encode()).hexdigest()

    def intact(entry: Path) -> Path | None:
        is_whole = entry.is_dir() and {sha256_of(path) for path in entry.iterdir()} == set(wanted)
        return entry if is_whole else None

    def make(folder: Path) -> None:
        folder.chmod(0o755)
        for sha256, wheel in wanted.items():
            name, path = _fetch(wheel, sha256, cache, downloader, offline)
            shutil.copy(path, folder / name)

    return cache.obtain(Area.WHEELS, key, intact, make)


def _fetch(
    wheel: Wheel, sha256: str, cache: Cache, downloader: Downloader, offline: bool
) -> tuple[str, Path]:
    # Downloads are kept by digest, but pip reads the version and platform from the name.
    record = cache.path(Area.WHEEL_NAMES, sha256)
    name = (read_record(record) or {}).get("name")
    places = list(wheel.places)
    path = downloader.path(sha256)
    if not places and not (name and path.is_file() and sha256_of(path) == sha256):
        if offline:
            raise offline_error(wheel.requirement)
        places = [_look_up(wheel.requirement, sha256, cache)]
    names = [*map(file_name, places), str(name)]
    if not (name := next(filter(_WHEEL_NAME.fullmatch, names), None)):
        raise InputError(
            f"the file for {wheel.requirement} is {names[0]!r}, which is not a wheel's name",
            hint="give the address or the sha256 of a .whl file",
        )
    path = downloader.fetch(places, sha256, name=name)
    write_record(record, {"name": name})
    return name, path


class _Links(HTMLParser):
    """The links on a page of a package index."""

    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (target := dict(attrs).get("href")):
            self.targets.append(target)


def _look_up(requirement: str, sha256: str, cache: Cache) -> str:
    """The address of the file with this digest, from a simple index (PEP 503)."""
    if not (project := re.match(r"[A-Za-z0-9][A-Za-z0-9._-]*", requirement)):
        raise InputError(f"{requirement!r} does not start with a Python project's name")
    page = f"{_index_url().rstrip('/')}/{re.sub(r'[-_.]+', '-', project[0]).lower()}/"
    local = page.startswith("file:")
    links, bases = _Links(), [page]
    with cache.scratch() as scratch:
        try:
            Client().copy(page + "index.html" * local, scratch / "page", arrived=bases.append)
        except Fault as fault:
            raise (NotFound if fault.nature == "absent" else MachineError)(
                f"cannot look up {requirement} at {without_secrets(page)}: {fault}", kind="network"
            ) from None
        links.feed((scratch / "page").read_text(errors="replace"))
    for target in links.targets:
        address, _, fragment = target.partition("#")
        if fragment.lower() == f"sha256={sha256}":
            with suppress(ValueError):
                url = urljoin(bases[-1], address)
                if local or url.startswith("http"):
                    return _with_login(url, page)
    raise NotFound(
        f"{page} lists no file of {requirement} with sha256 {sha256}",
        hint="check the checksum, or name the wheel's `url`",
    )


def _with_login(url: str, index: str) -> str:
    """As with pip, the index's user and password also serve for files on the same server."""
    link, page = urlsplit(url), urlsplit(index)
    if (link.scheme, link.netloc) == (page.scheme, page.netloc.rpartition("@")[2]):
        return link._replace(netloc=page.netloc).geturl()
    return url


def _index_url() -> str:
    if chosen := os.environ.get("PIP_INDEX_URL"):
        return chosen
    settings = dict(re.findall(r"(?m)^(\S+)\.index-url=(.*)$", _pip("config", "list")))
    for section in ("download", "install", "global"):
        if section in settings:
            return str(ast.literal_eval(settings[section]))
    usage = _pip("download", "--help")
    if default := re.search(r"--index-url <url>.*?\(default\s+(http[^)]+)\)", usage, re.DOTALL):
        return "".join(default[1].split())
    raise MachineError(
        "cannot tell which index of Python packages to use, since pip does not run",
        hint="set PIP_INDEX_URL, or install pip",
    )


def _pip_command() -> list[str]:
    from importlib.util import find_spec

    return (
        [sys.executable, "-P", "-m", "pip"] if find_spec("pip") else [shutil.which("pip3") or "pip"]
    )


def _pip(*arguments: str) -> str:
    try:
        done = subprocess.run(
            [*_pip_command(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    except FileNotFoundError:
        return ""
    # Under FORCE_COLOR, pip colours even what goes into a pipe.
    return plain(done.stdout)
