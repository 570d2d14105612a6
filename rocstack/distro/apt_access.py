"""What apt needs of the host in order to reach an archive: proxies, logins, certificates, keys."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

from rocstack.model.stack import Repository
from rocstack.sandbox import host
from rocstack.sandbox.protocol import Mount
from rocstack.util.files import sha256_of
from rocstack.util.http import system_certificates

LOGIN_HINT = "put the login into apt's auth.conf (see apt_auth.conf(5)), in a file you can read"


@contextmanager
def online(folder: Path, inside: str) -> Iterator[list[str]]:
    """Lines for the apt.conf of an apt that sees `folder` at `inside`.

    The files that they name are in `folder` for the length of the block, and no longer.
    """
    settings = list(host.acquire_settings())
    files = {"Acquire::https::CaInfo": _certificates(), "Dir::Etc::netrc": host.apt_logins()}
    paths = {setting: folder / setting.rpartition(":")[2].lower() for setting in files}
    try:
        for setting, content in files.items():
            if content:
                paths[setting].touch(0o600)
                paths[setting].write_bytes(content)
                settings.append(f'{setting} "{inside}/{paths[setting].name}";')
        yield settings
    finally:
        for path in paths.values():
            path.unlink(missing_ok=True)


def local_mounts(urls: Iterable[str]) -> list[Mount]:
    """The folder of each `file://` archive, at its own path."""
    local = {url.removeprefix("file://") for url in urls if url.startswith("file://")}
    return [Mount(Path(path), path) for path in sorted(local) if os.path.isdir(path)]


def with_login(url: str) -> str:
    """`url` with the login that the host's apt would send there."""
    parts = urlsplit(url)
    if "@" in parts.netloc or parts.scheme not in ("http", "https"):
        return url
    text = host.apt_logins().decode(errors="replace")
    for entry in re.split(r"(?:^|\s)machine\s+", text)[1:]:
        try:
            machine, *words = shlex.split(entry)
        except ValueError:
            continue
        scheme, _, place = machine.rpartition("://")
        fits = (
            (parts.netloc + parts.path).startswith(place)
            if "/" in place
            else place in (parts.netloc, parts.hostname)
        )
        # As in apt, a password goes over plain http only where the entry names that scheme.
        if fits and (scheme or "https") == parts.scheme:
            fields = dict(zip(words[::2], words[1::2], strict=False))
            login = (quote(fields.get(name, ""), safe="") for name in ("login", "password"))
            return url.replace("://", f"://{':'.join(login)}@", 1)
    return url


def preferences(repositories: Iterable[Repository]) -> str:
    """apt_preferences(5). A vendor may reuse the distribution's suite name, but not its host."""
    stanzas = []
    for extra in repositories:
        if extra.priority:
            server = urlsplit(extra.url or "").hostname or ""
            pin = f'origin "{server}"' if extra.url else f"release {extra.suite}"
            stanzas.append(f"Package: *\nPin: {pin}\nPin-Priority: {extra.priority}\n")
    return "\n".join(stanzas)


def copy_key(key: Path, folder: Path) -> str:
    """The key's name in `folder`. apt tells an armoured key from a binary one by its suffix."""
    suffix = "asc" if b"-----BEGIN PGP" in key.read_bytes() else "gpg"
    name = f"{sha256_of(key)[:16]}.{suffix}"
    shutil.copyfile(key, folder / name)
    return name


def _certificates() -> bytes:
    """apt takes one file, and a host may have only a folder."""
    return b"\n".join(path.read_bytes() for path in system_certificates()[1])
