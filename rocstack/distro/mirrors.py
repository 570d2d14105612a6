"""Where a distribution's packages lie: its mirror, its pockets and its security archive."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rocstack.distro.apt_access import with_login
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.util.errors import MachineError
from rocstack.util.http import Client, Fault
from rocstack.util.urls import without_secrets

# The URL of an archive, and a suite in it.
AptSource = tuple[str, str]

MIRROR_HINT = "check that the mirror can be reached, or set ROCSTACK_MIRROR to one that can"
_SECURITY_POOL = "pool/updates/"


def chosen_mirror(container: Container) -> str | None:
    return setting("ROCSTACK_MIRROR", container.mirror)


def setting(variable: str, otherwise: str | None = None) -> str | None:
    url = os.environ.get(variable) or otherwise
    return url.rstrip("/") if url else None


def pockets(container: Container, mirror: str, known: Sequence[AptSource] = ()) -> list[AptSource]:
    """The suite on `mirror`, with its updates and security updates wherever those are served.

    A base that holds security updates cannot do without them, so the archive that it took them
    from, in `known`, is the last resort.
    """
    updates, security = f"{container.suite}-updates", f"{container.suite}-security"
    sources = [(mirror, container.suite)]
    if _serves(mirror, updates):
        sources.append((mirror, updates))
    if named := _named_security(container):
        return [*sources, (named, security)]
    near = _beside(mirror)
    for url in (*near, *(url for url, suite in known if suite == security and url not in near)):
        if _serves(url, security, optional=url not in near):
            return [*sources, (url, security)]
    return sources


def pool_urls(container: Container, known: Sequence[AptSource], path: str) -> Iterator[str]:
    """Each URL at which the distribution may have the file at `path`, the likeliest first.

    A point release moves the files of Debian's security archive to the mirror.
    """
    chosen = chosen_mirror(container)
    mirror = chosen or known[0][0]
    security = [url for url, suite in known if suite.endswith("-security")]
    if chosen:
        named = _named_security(container)
        security = [named] if named else [*_beside(chosen), *security]
    if path.startswith(_SECURITY_POOL):
        urls = [*(f"{url}/{path}" for url in security), f"{mirror}/{path}"]
        urls.append(f"{mirror}/pool/{path.removeprefix(_SECURITY_POOL)}")
    else:
        urls = [f"{url}/{path}" for url in (mirror, *security)]
    yield from dict.fromkeys(urls)


def source_line(source: AptSource, areas: Iterable[str], *options: str, kind: str = "deb") -> str:
    """A line of sources.list(5). A suite that ends in a slash is a flat repository."""
    url, suite = source
    # With file:, apt's lists would be links into a folder that later jobs do not see.
    address = re.sub(r"^file:", "copy:", url)
    given = " ".join(filter(None, options))
    words = [kind, *([f"[{given}]"] if given else []), address, suite]
    return " ".join(words if suite.endswith("/") else [*words, *areas])


def url_from_apt(address: str) -> str:
    """The inverse of what `source_line` and apt do to a URL."""
    return re.sub(r"^(?:copy|file):/+", "file:///", address)


def suite_fault(url: str, suite: str) -> Fault | None:
    """What keeps the archive at `url` from serving `suite`, if anything does."""
    for name in ("InRelease", "Release"):
        address = f"{url}/dists/{suite}/{name}"
        try:
            Client().copy(with_login(address), Path(os.devnull), proxy=host.apt_proxy(address))
        except Fault as fault:
            if fault.nature != "absent" or name == "Release":
                return fault
        else:
            break
    return None


def _named_security(container: Container) -> str | None:
    return setting("ROCSTACK_SECURITY_MIRROR", container.security_mirror)


def _beside(mirror: str) -> list[str]:
    """Ubuntu's mirrors hold the security pocket. Many of Debian's have a second folder for it."""
    sibling = re.sub(r"(://.*)/debian(?=/|$)", r"\1/debian-security", mirror)
    return list(dict.fromkeys([sibling, mirror]))


def _serves(url: str, suite: str, *, optional: bool = False) -> bool:
    fault = suite_fault(url, suite)
    # A passing fault must not decide what a base holds. apt will report a lasting one.
    if fault and fault.nature == "passing" and not optional:
        message = f"cannot reach {without_secrets(url)}: {fault}"
        raise MachineError(message, kind="network", hint=MIRROR_HINT)
    return fault is None
