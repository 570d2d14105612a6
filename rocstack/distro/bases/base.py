"""A container's base: the layer with apt and build-essential on which every root stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.distro.bases import bootstrap
from rocstack.distro.bases.adoption import ADOPT_IMAGE, ADOPT_IMAGE_LOCKED, TRIM_IMAGE
from rocstack.distro.mirrors import AptSource, chosen_mirror
from rocstack.model.stack import Container, Lock
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.sandbox.protocol import Job, Root, Sandbox
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import MachineError
from rocstack.util.files import sha256_of
from rocstack.util.keys import METHOD, key_of

_DESCRIBE = rf"""
dpkg --print-architecture
{bootstrap.LIST_SOURCES}
dpkg-query --show --showformat 'package ${{Package}} ${{Version}}\n'
"""


@dataclass(frozen=True)
class Base:
    """A base system in the cache, with the version of each of its packages."""

    layer: Path
    architecture: str
    packages: Mapping[str, str]
    # The archives that the base was made from; the mirror comes first.
    sources: tuple[AptSource, ...]

    @property
    def root(self) -> Root:
        return Root((self.layer,))

    def fits(self, lock: Lock) -> bool:
        pinned = {name: pin["Version"] for name, pin in lock.base.items()}
        return (self.architecture, self.packages) == (lock.architecture, pinned)


def base_key(backend: str, container: Container) -> str:
    """Areas and extra repositories change only the index, so containers may share a base."""
    method: list[object] = [METHOD, bootstrap.BASE_PACKAGES, bootstrap.PREPARE_BASE]
    method += [ADOPT_IMAGE, TRIM_IMAGE] if backend == "docker" else []
    method += [container.security_mirror] if container.security_mirror else []
    facts = [backend, container.distribution, container.suite, container.mirror, *method]
    facts += [sha256_of(container.keyring)] if container.keyring else []
    return key_of(facts + ([container.image] if backend == "docker" else []))


def locked_base_key(backend: str, container: Container, lock: Lock) -> str:
    """A lock's base is the same from any mirror."""
    files = {name: [pin["Version"], pin.get("SHA256")] for name, pin in lock.base.items()}
    adoption = [ADOPT_IMAGE_LOCKED, container.image] if backend == "docker" else []
    return key_of([backend, METHOD, bootstrap.PREPARE_BASE, adoption, lock.architecture, files])


def read_base(layer: Path) -> Base | None:
    record = read_record(layer / "record.json")
    if record is None:
        return None
    sources = tuple((url, suite) for url, suite in record["sources"])
    return Base(layer, record["architecture"], record["packages"], sources)


def install_base(sandbox: Sandbox, container: Container, mirror: str | None, layer: Path) -> None:
    """Fill the empty folder `layer` with the distribution, apt and build-essential."""
    sandbox.check()
    if isinstance(sandbox, NamespaceSandbox):
        bootstrap.Bootstrap(container, layer / "tree", sandbox.supervisor).from_mirror(mirror)
        return
    from rocstack.distro.bases.docker_base import DockerBase

    DockerBase(sandbox, container, layer).from_mirror(mirror, base_key("namespace", container))


def create_base(sandbox: Sandbox, container: Container, layer: Path) -> None:
    install_base(sandbox, container, chosen_mirror(container), layer)
    _describe(sandbox, container, layer)


def create_locked_base(
    sandbox: Sandbox,
    container: Container,
    lock: Lock,
    debs: Mapping[str, Path],
    sources: Sequence[AptSource],
    layer: Path,
) -> None:
    """Fill the empty folder `layer` with exactly `debs`. Its apt is pointed at `sources`."""
    from rocstack.distro.bases.local_archive import require_versions

    sandbox.check()
    if isinstance(sandbox, NamespaceSandbox):
        own = bootstrap.Bootstrap(container, layer / "tree", sandbox.supervisor)
        own.from_lock(lock, debs, sources)
    else:
        from rocstack.distro.bases.docker_base import DockerBase

        DockerBase(sandbox, container, layer).from_lock(lock, debs, sources)
    require_versions(lock, _describe(sandbox, container, layer))


def _describe(sandbox: Sandbox, container: Container, layer: Path) -> dict[str, str]:
    """Write the base's record, and return its packages."""
    with sandbox.open(Root((layer,))) as session:
        outcome = session.run(Job(["sh", "-ec", _DESCRIBE]))
    if not outcome.ok:
        raise MachineError(
            f"the new base of {container.name} does not run",
            kind="sandbox",
            evidence=outcome.stderr.splitlines(),
        )
    architecture, *lines = outcome.stdout.splitlines()
    packages = {row[1]: row[2] for row in map(str.split, lines) if row[0] == "package"}
    write_record(
        layer / "record.json",
        {
            "container": container.name,
            "backend": sandbox.name,
            "architecture": architecture,
            "packages": packages,
            "sources": bootstrap.listed_sources(outcome.stdout, container.suite),
        },
    )
    return packages
