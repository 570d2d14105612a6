"""Brute force: a source package with fewer Build-Depends, and building it with sbuild.

It shares none of the audit's build or search, so that it can judge the audit.
"""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from debian.deb822 import Deb822
from measuring import Cost, measure

from rocstack.debian.targets import DSC_NAME, open_source
from rocstack.execution.workspace import Workspace
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.model.stack import Container
from rocstack.sandbox.host import acquire_settings
from rocstack.store.outputs import list_tree
from rocstack.util.keys import key_of

FIELDS = ("Build-Depends", "Build-Depends-Arch", "Build-Depends-Indep")


class Result(NamedTuple):
    """`files` lists the binary packages' contents and control files; None if the build failed."""

    files: dict[str, Any] | None
    cost: Cost


def fetch_dsc(opened: Workspace, container: Container, source: str, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    found = open_source(opened, container, source, folder)
    name = f"{found.dsc.name}_{found.dsc.version.split(':')[-1]}.dsc"
    return (found.folder / DSC_NAME).rename(found.folder / name)


def relations_of(dsc: Path) -> tuple[Relation, ...]:
    fields = Deb822(dsc.read_text())
    return parse_relations(",".join(fields.get(name, "") for name in FIELDS))


def repacked(dsc: Path, edit: Callable[[Path], None], folder: Path) -> Path:
    """A new source package in `folder`, made of the tree as `edit` leaves it."""
    tree = folder / "tree"
    folder.mkdir(parents=True)
    quiet: dict[str, Any] = {"check": True, "capture_output": True, "cwd": folder}
    subprocess.run(["dpkg-source", "-x", dsc.resolve(), tree], **quiet)
    edit(tree)
    subprocess.run(["dpkg-source", "-b", tree], **quiet)
    shutil.rmtree(tree)
    return next(folder.glob("*.dsc"))


def _drop(names: Collection[str], tree: Path) -> None:
    control = tree / "debian/control"
    source, *binaries = Deb822.iter_paragraphs(control.read_text(), use_apt_pkg=False)
    for field in FIELDS:
        entries = parse_relations(source.pop(field, ""))
        if left := [entry for entry in entries if entry.name not in names]:
            source[field] = format_relations(left)
    control.write_text("\n".join(paragraph.dump() for paragraph in (source, *binaries)))


def unpacked(folder: Path) -> dict[str, str]:
    """The listing of every binary package in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        for deb in folder.glob("*deb"):
            subprocess.run(["dpkg-deb", "-R", deb, Path(scratch, deb.name)], check=True)
        return list_tree(Path(scratch))


def verdict(reference: dict[str, Any] | None, files: dict[str, Any] | None) -> str:
    return "fails" if files is None else "same" if files == reference else "changes-output"


class Sbuild:
    """sbuild in unshare mode, given every advantage that needs no change to it.

    Its tarball is uncompressed and holds the package index and every download of `dsc`; with
    none, it has debhelper installed. It neither updates nor upgrades, and runs no lintian. Each
    result is kept in `folder`.
    """

    def __init__(
        self, dsc: Path | None, suite: str, folder: Path, user: str | None, *, nocheck: bool = False
    ) -> None:
        self._dsc, self._suite, self._folder, self._nocheck = dsc, suite, folder, nocheck
        self._account = pwd.getpwnam(user) if user else None
        self._tarball = folder / f"{suite}.tar"
        self.extra_packages: list[Path] = []

    def build_without(self, names: Collection[str]) -> Result:
        label = "without-" + ("".join(names) if len(names) == 1 else key_of(sorted(names)))
        assert self._dsc
        source = partial(repacked, self._dsc, partial(_drop, names))
        return self.build(label if names else "reference", source)

    def build(self, label: str, source: Callable[[Path], Path], *, indep: bool = True) -> Result:
        """`source` makes the folder that it is given, with a .dsc in it."""
        folder = self._folder / (label + "-nocheck" * self._nocheck)
        stored = folder / "result.json"
        if not stored.exists():
            shutil.rmtree(folder, ignore_errors=True)
            result = self._build(source(folder), indep)
            stored.write_text(json.dumps({"format": 1, **result._asdict()}))
        record = json.loads(stored.read_text())
        return Result(record["files"], Cost(*record["cost"]))

    def _build(self, dsc: Path, indep: bool) -> Result:
        folder = dsc.parent
        self._make_tarball()
        command = [
            *("sbuild", "--chroot-mode=unshare", f"--chroot={self._tarball}"),
            *(f"--dist={self._suite}", "--build-path=/build/reproducible-path"),
            "--arch-all" if indep else "--no-arch-all",
            *("--no-apt-update", "--no-apt-distupgrade", "--no-run-lintian", "--nolog"),
            "--purge-deps=never",
            *["--profiles=nocheck"] * self._nocheck,
            *(f"--extra-package={deb}" for deb in self.extra_packages),
            dsc.name,
        ]
        env = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(folder),
            "DEB_BUILD_OPTIONS": f"parallel={os.cpu_count()} noautodbgsym"
            + " nocheck" * self._nocheck,
        }
        identity: dict[str, Any] = {}
        if account := self._account:
            os.chown(folder, account.pw_uid, account.pw_gid)
            identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        log = folder / "sbuild.log"
        with log.open("wb") as stream:
            status, cost = measure(
                command, cwd=folder, env=env, stdout=stream, stderr=stream, **identity
            )
        if status:
            if "Fail-Stage: build" not in log.read_text(errors="replace"):
                sys.exit(f"sbuild failed before the build began: see {log}")
            return Result(None, cost)
        return Result(unpacked(folder), cost)

    def _make_tarball(self) -> None:
        if self._tarball.exists():
            return
        draft = self._tarball.with_suffix(".partial.tar")
        download = 'chroot "$1" apt-get build-dep --yes --download-only /package.dsc'
        extras = ["--include=debhelper"]
        if self._dsc:
            hooks = (f"upload {self._dsc.resolve()} /package.dsc", download)
            extras = [f"--customize-hook={hook}" for hook in hooks]
        mirror = os.environ.get("ROCSTACK_MIRROR")
        command = [
            *("mmdebstrap", "--variant=buildd", "--include=apt,fakeroot,passwd"),
            "--skip=cleanup/apt/lists,cleanup/apt/cache",
            *(f"--aptopt={line}" for line in acquire_settings()),
            "--dpkgopt=force-unsafe-io",
            *extras,
            *(self._suite, draft, *([mirror] if mirror else [])),
        ]
        subprocess.run(command, check=True, stdout=sys.stderr)
        draft.rename(self._tarball)
