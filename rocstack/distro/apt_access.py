"""What apt inside a root needs of the host in order to reach a mirror."""

import os
import shutil
import ssl
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from rocstack.model.stack import Repository
from rocstack.sandbox import host
from rocstack.sandbox.protocol import Mount
from rocstack.util.files import sha256_of

_CERTIFICATES = "/.rocstack/certificates.pem"


def online(urls: Iterable[str]) -> tuple[list[str], list[Mount]]:
    """Lines for apt.conf, and the mounts that they and any `file://` mirror among `urls` need."""
    settings, mounts = list(host.acquire_settings()), []
    if (certificates := ssl.get_default_verify_paths().cafile) and os.path.isfile(certificates):
        mounts.append(Mount(Path(certificates), _CERTIFICATES))
        settings.append(f'Acquire::https::CaInfo "{_CERTIFICATES}";')
    local = {url.removeprefix("file://") for url in urls if url.startswith("file://")}
    return settings, mounts + [Mount(Path(p), p) for p in sorted(local) if os.path.isdir(p)]


def preferences(repositories: Iterable[Repository]) -> str:
    """apt_preferences(5). A vendor may reuse the distribution's suite name, but not its host."""
    stanzas = []
    for extra in repositories:
        if extra.priority:
            server = urlsplit(extra.url or "").hostname
            pin = f'origin "{server}"' if server else f"release {extra.suite}"
            stanzas.append(f"Package: *\nPin: {pin}\nPin-Priority: {extra.priority}\n")
    return "\n".join(stanzas)


def copy_key(key: Path, folder: Path) -> str:
    """The key's name in `folder`. apt tells an armoured key from a binary one by its suffix."""
    suffix = "asc" if b"-----BEGIN PGP" in key.read_bytes() else "gpg"
    name = f"{sha256_of(key)[:16]}.{suffix}"
    shutil.copyfile(key, folder / name)
    return name
