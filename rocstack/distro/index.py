"""A container's package index. apt fetches, verifies and reads it, inside the base."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rocstack.distro import apt_access
from rocstack.distro.apt_errors import require_answer, weak_key
from rocstack.distro.bases.base import Base
from rocstack.distro.mirrors import MIRROR_HINT, AptSource, source_line
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.sandbox.protocol import Job, Mount, Outcome, Sandbox
from rocstack.store.records import write_record
from rocstack.util.errors import InputError, MachineError, RocstackError
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of
from rocstack.util.urls import without_secrets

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
# Debian has a file for each area, and Ubuntu one for the suite. apt takes those that are listed.
_CONTENTS_TARGETS = """
Acquire::IndexTargets::deb::Contents-of-suite {
  MetaKey "Contents-$(ARCHITECTURE)";
  ShortDescription "Contents";
  Description "$(RELEASE) $(ARCHITECTURE) Contents";
  KeepCompressed "true";
};
Acquire::IndexTargets::deb::Contents {
  MetaKey "$(COMPONENT)/Contents-$(ARCHITECTURE)";
  ShortDescription "Contents";
  Description "$(RELEASE)/$(COMPONENT) $(ARCHITECTURE) Contents";
  KeepCompressed "true";
};
"""


class IndexFetch(NamedTuple):
    """Fetching one index of a container into the empty `folder`."""

    sandbox: Sandbox
    base: Base
    container: Container
    folder: Path

    def packages(self, sources: Sequence[AptSource]) -> None:
        """What `run_apt` needs. `sources` are the distribution's own."""
        container, folder, mirror = self.container, self.folder, sources[0][0]
        entries = [(source, container.areas, container.keyring) for source in sources]
        entries += [
            ((extra.url or mirror, extra.suite), extra.areas, extra.key or container.keyring)
            for extra in container.repositories
        ]
        lines = [source_line(each, areas, _signed_by(key, folder)) for each, areas, key in entries]
        (folder / "preferences").write_text(apt_access.preferences(container.repositories))
        pins = f'Dir::Etc::preferences "{_INSIDE}/preferences";\n'
        self._update([entry[0] for entry in entries], lines, pins)
        releases = sorted(sha256_of(path) for path in (folder / "lists").glob("*Release"))
        record = {"mirror": mirror, "state": key_of(releases), "time": time.time()}
        write_record(folder / "record.json", record)

    def other(self, sources: Sequence[AptSource], kind: str, architecture: str | None) -> None:
        """The compressed "Sources", "Packages" or "Contents" of `sources`, in `lists/`."""
        target = "target=Contents,Contents-of-suite" if kind == "Contents" else f"target={kind}"
        arch = f"arch={architecture}" if architecture else ""
        options = (target, arch, _signed_by(self.container.keyring, self.folder))
        word = "deb-src" if kind == "Sources" else "deb"
        lines = [source_line(each, self.container.areas, *options, kind=word) for each in sources]
        extra = _CONTENTS_TARGETS + (
            'Acquire::GzipIndexes "true";\nDir::Cache::pkgcache "";\n'
            # apt would store them as lz4, which Python cannot read.
            'APT::Compressor::lz4::Cost "1000";\nAPT::Compressor::zstd::Cost "1000";\n'
        )
        self._update(sources, lines, extra)

    def _update(self, sources: Sequence[AptSource], lines: Sequence[str], extra: str) -> None:
        container, folder = self.container, self.folder
        for name in ("lists/partial", "cache/archives/partial"):
            (folder / name).mkdir(parents=True)
        (folder / "sources.list").write_text("".join(f"{line}\n" for line in dict.fromkeys(lines)))
        configuration = _CONFIGURATION + extra
        mounts = [*apt_access.local_mounts(url for url, _ in sources), Mount(folder, _INSIDE, True)]
        env = {"APT_CONFIG": f"{_INSIDE}/apt.conf", **host.proxy_env()}
        with apt_access.online(folder, _INSIDE) as settings:
            (folder / "apt.conf").write_text(configuration + "\n".join(settings) + "\n")
            with self.sandbox.open(self.base.root, mounts, network=True) as session:
                outcome = session.run(Job(["apt-get", "update", "--error-on=any"], env))
        # A proxy's password need not stay on the disk.
        (folder / "apt.conf").write_text(configuration)
        require_answer(outcome, f"fetching the package index of {container.name}")
        if not outcome.ok:
            raise _update_failure(container, outcome)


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
    """Ask apt a question, offline. A failure that is returned is apt's own answer."""
    with sandbox.open(base.root, [Mount(index, _INSIDE), *mounts]) as session:
        outcome = session.run(Job(argv, {"APT_CONFIG": f"{_INSIDE}/apt.conf"}))
    require_answer(outcome, "reading the package index")
    return outcome


def _signed_by(key: Path | None, folder: Path) -> str:
    return f"signed-by={_INSIDE}/{apt_access.copy_key(key, folder)}" if key else ""


def _update_failure(container: Container, outcome: Outcome) -> RocstackError:
    evidence = without_secrets(outcome.stderr).splitlines()[:6]
    # apt calls a repository that it may not read "not signed".
    if re.search(r"\b401 +\w", outcome.stdout):
        message = f"a repository of {container.name} asks for a login"
        return MachineError(message, kind="network", hint=apt_access.LOGIN_HINT, evidence=evidence)
    if "does not have a Release file" in outcome.stderr and re.search(
        r" 404 |No such file", outcome.stdout
    ):
        return InputError(
            "the mirror has no such suite",
            kind="unknown-name",
            hint="check the suite's name, and the container's repositories",
            evidence=evidence,
        )
    if error := weak_key(container.name, outcome.stdout + outcome.stderr):
        return error
    unsigned = "is not signed" in outcome.stderr and "Failed to fetch" not in outcome.stderr
    if unsigned or "NO_PUBKEY" in outcome.stderr:
        return MachineError(
            f"a repository of {container.name} is not signed by a key that the container trusts",
            kind="keyring",
            hint="give the repository its 'key', or the container a current 'keyring'",
            evidence=evidence,
        )
    message = f"cannot get the package index of {container.name}"
    return MachineError(message, kind="network", hint=MIRROR_HINT, evidence=evidence)
