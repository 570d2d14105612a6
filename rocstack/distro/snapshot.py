"""Debian's snapshot service, which keeps each file that has left the archive.

It is asked only where a file lies. The caller checks what comes against a sha256 of its own.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rocstack.distro.mirrors import setting
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.util.errors import MachineError
from rocstack.util.http import Client, Fault
from rocstack.util.urls import without_secrets

VARIABLE = "ROCSTACK_SNAPSHOT"
_SOURCE_FILE = re.compile(
    r"([^_/]+)_([^/]+?)(?:\.orig(?:-[\w-]+)?|\.debian)?\.(?:tar\.\w+(?:\.asc)?|diff\.gz|dsc)"
)


def service_of(container: Container) -> str | None:
    return setting(VARIABLE, container.snapshot)


def binary_urls(service: str, name: str, version: str, architecture: str) -> Iterator[str]:
    answer = _ask(service, f"binary/{quote(name)}/{quote(version)}/binfiles")
    for row in _rows(answer.get("result")):
        if row.get("architecture") in (architecture, "all"):
            yield f"{service}/file/{quote(str(row.get('hash')), safe='')}"


def source_urls(service: str, file_name: str) -> Iterator[str]:
    """For a file of a source package. An upstream tarball belongs to each of its revisions."""
    if not (match := _SOURCE_FILE.fullmatch(file_name)):
        return
    name, wanted = match.groups()
    for row in _rows(_ask(service, f"package/{quote(name)}/").get("result")):
        version = str(row.get("version"))
        plain = re.sub(r"^\d+:", "", version)
        if wanted not in (plain, plain.rpartition("-")[0]):
            continue
        answer = _ask(service, f"package/{quote(name)}/{quote(version)}/srcfiles?fileinfo=1")
        files = answer.get("fileinfo")
        for digest, copies in files.items() if isinstance(files, dict) else ():
            if any(copy.get("name") == file_name for copy in _rows(copies)):
                yield f"{service}/file/{quote(digest, safe='')}"
                return


def _rows(value: object) -> list[dict[str, Any]]:
    return [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []


def _ask(service: str, question: str) -> dict[str, Any]:
    import tempfile

    url = f"{service}/mr/{question}"
    with tempfile.NamedTemporaryFile() as file:
        try:
            Client().copy(url, Path(file.name), proxy=host.apt_proxy(url))
            answer = json.load(file)
        except Fault as fault:
            if fault.nature == "absent":
                return {}
            reason = str(fault)
        except (ValueError, RecursionError):
            reason = "its answer is not JSON"
        else:
            return answer if isinstance(answer, dict) else {}
    raise MachineError(
        f"cannot ask the snapshot service at {without_secrets(service)}: {reason}",
        kind="network",
        hint=f"{VARIABLE} takes the service's own address, with no archive and no date",
    )
