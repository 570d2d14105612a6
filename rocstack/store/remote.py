"""Where a shared cache lies: a folder or an HTTP server, with one flat list of files."""

import os
import re
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from rocstack.util.errors import InputError
from rocstack.util.files import sha256_of
from rocstack.util.http import Client, Fault

TOKEN_VARIABLE = "ROCSTACK_CACHE_TOKEN"

_ABSENT = ("HTTP 404", "HTTP 410")


class FolderRemote:
    """A shared cache in a folder."""

    def __init__(self, folder: Path, create: bool) -> None:
        self.location = str(folder)
        self._folder = folder
        self._create = create

    def get(self, name: str, target: Path) -> str | None:
        """Copy a file to `target` and return its sha256, or None if there is no such file."""
        try:
            if not self._folder.is_dir() and not self._create:
                raise Fault("there is no such folder", "unreachable")
            # Others write here: a link or a pipe must not be read in a file's place.
            path = self._folder / name
            if path.is_symlink() or not path.is_file():
                return None
            shutil.copyfile(path, target)
        except OSError as error:
            raise Fault(str(error.strerror), "unreachable") from None
        return sha256_of(target)

    def put(self, name: str, source: Path) -> None:
        """Readers see the old file or the new one, never a part."""
        draft = self._folder / f".{secrets.token_hex(8)}.draft"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                shutil.copyfile(source, draft)
                draft.replace(self._folder / name)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise Fault(str(error.strerror), "unreachable") from None


class HttpRemote:
    """A shared cache on a server that takes GET and PUT."""

    def __init__(self, url: str, check: Callable[[], None] = lambda: None) -> None:
        if re.match(r"\w+://[^/]*@", url) or re.search(r"[?#]", url):
            raise InputError(
                "the shared cache's URL holds a login or a query, which logs would show",
                kind="usage",
                hint=f"give the plain URL, and put the token into {TOKEN_VARIABLE}",
            )
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise InputError(f"{TOKEN_VARIABLE} holds a space or a character beyond ASCII")
        self.location = url.rstrip("/")
        self._client = Client(token or None, check)

    def get(self, name: str, target: Path) -> str | None:
        try:
            return self._client.copy(f"{self.location}/{name}", target)
        except Fault as fault:
            if str(fault) in _ABSENT:
                return None
            raise

    def put(self, name: str, source: Path) -> None:
        self._client.put(f"{self.location}/{name}", source)


# Both kinds raise Fault where the place itself fails.
Remote = FolderRemote | HttpRemote


def open_remote(
    location: str, *, create: bool = False, check: Callable[[], None] = lambda: None
) -> Remote:
    """`check` may raise to end the wait for a server."""
    if re.match(r"(?i)https?://", location):
        return HttpRemote(location, check)
    if location.startswith("file://"):
        location = unquote(location.removeprefix("file://"))
    elif scheme := re.match(r"(\w+)://", location):
        raise InputError(
            f"a shared cache cannot be reached by {scheme[1]}",
            kind="usage",
            hint="give a folder, or an http or https URL",
        )
    return FolderRemote(Path(location).expanduser().absolute(), create)
