"""A container's base: the layer with apt and build-essential on which every root stands."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rocstack.distro.bootstrap import bootstrap
from rocstack.model.stack import Container
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.sandbox.protocol import Job, Root, Sandbox
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import MachineError

_DESCRIBE = r"""
dpkg --print-architecture
apt-get indextargets --no-release-info --format 'source $(REPO_URI) $(RELEASE)'
dpkg-query --show --showformat 'package ${Package} ${Version}\n'
"""


@dataclass(frozen=True)
class Base:
    layer: Path
    architecture: str
    packages: Mapping[str, str]
    # The URL and suite of each apt source that the base was made from.
    sources: tuple[tuple[str, str], ...]

    @property
    def root(self) -> Root:
        return Root((self.layer,))

    @property
    def mirror(self) -> str:
        return self.sources[0][0]


def chosen_mirror(container: Container) -> str | None:
    mirror = os.environ.get("ROCSTACK_MIRROR") or container.mirror
    return mirror.rstrip("/") if mirror else None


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
        bootstrap(container, mirror, layer / "tree", sandbox.supervisor)
        return
    from rocstack.distro.docker_base import create_docker_base
    from rocstack.sandbox.docker import DockerSandbox

    assert isinstance(sandbox, DockerSandbox)
    create_docker_base(sandbox, container, mirror, layer)


def create_base(sandbox: Sandbox, container: Container, layer: Path) -> None:
    install_base(sandbox, container, chosen_mirror(container), layer)
    with sandbox.open(Root((layer,))) as session:
        outcome = session.run(Job(["sh", "-ec", _DESCRIBE]))
    if not outcome.ok:
        raise MachineError(
            f"the new base of {container.name} does not run",
            kind="sandbox",
            evidence=outcome.stderr.splitlines(),
        )
    architecture, *lines = outcome.stdout.splitlines()
    rows = [line.split() for line in lines]
    sources = dict.fromkeys((row[1].rstrip("/"), row[2]) for row in rows if row[0] == "source")
    write_record(
        layer / "record.json",
        {
            "container": container.name,
            "backend": sandbox.name,
            "architecture": architecture,
            "packages": {row[1]: row[2] for row in rows if row[0] == "package"},
            "sources": sorted(sources, key=lambda source: source[1] != container.suite),
        },
    )
