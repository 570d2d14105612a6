"""A container's package index. apt fetches, verifies and reads it, inside the base."""

import time
from collections.abc import Sequence
from pathlib import Path

from rocstack.distro import apt_access
from rocstack.distro.base import Base
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.sandbox.protocol import Job, Mount, Outcome, Sandbox
from rocstack.store.records import write_record
from rocstack.util.errors import InputError, MachineError
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of

_INSIDE = "/.rocstack/apt"
_CONFIGURATION = f"""
Dir::Etc::sourcelist "{_INSIDE}/sources.list";
Dir::Etc::sourceparts "-";
Dir::State::lists "{_INSIDE}/lists";
Dir::Cache "{_INSIDE}/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "";
APT::Install-Recommends "false";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::ForceHash "SHA256";
Debug::NoLocking "true";
"""
_CONTENTS_TARGET = """
Acquire::IndexTargets::deb::Contents {
  MetaKey "$(COMPONENT)/Contents-$(ARCHITECTURE)";
  ShortDescription "Contents";
  Description "$(RELEASE)/$(COMPONENT) $(ARCHITECTURE) Contents";
  KeepCompressed "true";
};
"""


def fetch_packages_index(
    sandbox: Sandbox, base: Base, container: Container, mirror: str, folder: Path
) -> None:
    """Fill `folder` with what `run_apt` needs."""
    areas = " ".join(container.areas)
    # A mirror of the user's choice replaces the base's own, and then no other host is asked.
    lines = [
        f"deb {_signed_by(container.keyring, folder)}{mirror if url == base.mirror else url} "
        f"{suite} {areas}"
        for url, suite in base.sources
        if url == base.mirror or mirror == base.mirror
    ]
    for extra in container.repositories:
        where = f"{extra.url or mirror} {extra.suite} {' '.join(extra.areas)}"
        lines.append(f"deb {_signed_by(extra.key or container.keyring, folder)}{where}")
    (folder / "preferences").write_text(apt_access.preferences(container.repositories))
    pins = f'Dir::Etc::preferences "{_INSIDE}/preferences";\n'
    _update(sandbox, base, container, lines, folder, pins)
    releases = sorted(sha256_of(path) for path in (folder / "lists").glob("*Release"))
    write_record(
        folder / "record.json", {"mirror": mirror, "state": key_of(releases), "time": time.time()}
    )


def fetch_other_index(
    sandbox: Sandbox,
    base: Base,
    container: Container,
    mirror: str,
    kind: str,
    suite: str,
    folder: Path,
) -> None:
    """Fill `folder/lists` with a suite's compressed "Sources" or "Contents" files."""
    signed_by = _signed_by(container.keyring, folder).strip("[] ")
    line = (
        f"{'deb-src' if kind == 'Sources' else 'deb'} [target={kind} {signed_by}] "
        f"{mirror} {suite} {' '.join(container.areas)}"
    )
    extra = _CONTENTS_TARGET + (
        'Acquire::GzipIndexes "true";\nDir::Cache::pkgcache "";\n'
        # apt would store them as lz4, which Python cannot read.
        'APT::Compressor::lz4::Cost "1000";\nAPT::Compressor::zstd::Cost "1000";\n'
    )
    _update(sandbox, base, container, [line], folder, extra)


def write_fixed_index(stanzas: str, folder: Path) -> None:
    """Fill `folder` with what `run_apt` needs to see these packages, and no others."""
    for name in ("lists/partial", "cache/archives/partial"):
        (folder / name).mkdir(parents=True)
    (folder / "sources.list").touch()
    (folder / "Packages").write_text(stanzas)
    fixed = f'Dir::Cache::pkgcache "";\nAPT::Sources::With {{ "{_INSIDE}/Packages"; }};\n'
    (folder / "apt.conf").write_text(_CONFIGURATION + fixed)


def run_apt(
    sandbox: Sandbox, base: Base, index: Path, argv: Sequence[str], mounts: Sequence[Mount] = ()
) -> Outcome:
    """Ask apt a question, offline."""
    with sandbox.open(base.root, [Mount(index, _INSIDE), *mounts]) as session:
        return session.run(Job(argv, {"APT_CONFIG": f"{_INSIDE}/apt.conf"}))


def _signed_by(key: Path | None, folder: Path) -> str:
    return f"[signed-by={_INSIDE}/{apt_access.copy_key(key, folder)}] " if key else ""


def _update(
    sandbox: Sandbox,
    base: Base,
    container: Container,
    lines: Sequence[str],
    folder: Path,
    extra_configuration: str,
) -> None:
    for name in ("lists/partial", "cache/archives/partial"):
        (folder / name).mkdir(parents=True)
    (folder / "sources.list").write_text("".join(f"{line}\n" for line in dict.fromkeys(lines)))
    configuration = _CONFIGURATION + extra_configuration
    online, mounts = apt_access.online(word for line in lines for word in line.split())
    mounts.append(Mount(folder, _INSIDE, writable=True))
    (folder / "apt.conf").write_text(configuration + "\n".join(online) + "\n")
    env = {"APT_CONFIG": f"{_INSIDE}/apt.conf", **host.proxy_env()}
    with sandbox.open(base.root, mounts, network=True) as session:
        outcome = session.run(Job(["apt-get", "update", "--error-on=any"], env))
    # A proxy's password need not stay on the disk.
    (folder / "apt.conf").write_text(configuration)
    if "does not have a Release file" in outcome.stderr and " 404 " in outcome.stdout:
        raise InputError(
            "the mirror has no such suite",
            kind="unknown-name",
            hint="check the suite's name, and the container's repositories",
            evidence=outcome.stderr.splitlines()[:6],
        )
    if not outcome.ok and any(sign in outcome.stderr for sign in ("NO_PUBKEY", "is not signed")):
        raise MachineError(
            f"a repository of {container.name} is not signed by a key that the container trusts",
            kind="keyring",
            hint="give the repository its 'key', or the container a current 'keyring'",
            evidence=outcome.stderr.splitlines()[:6],
        )
    if not outcome.ok:
        raise MachineError(
            f"cannot get the package index of {container.name}",
            kind="network",
            hint="check that the mirror can be reached, or set ROCSTACK_MIRROR to one that can",
            evidence=outcome.stderr.splitlines()[:6],
        )
