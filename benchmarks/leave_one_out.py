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
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from debian.deb822 import Deb822
from measuring import Cost, measure

from rocstack.build.workspace import Workspace
from rocstack.debian.source_package import DSC_NAME, gather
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
    dsc = gather(opened, container, source, folder)
    return (folder / DSC_NAME).rename(folder / f"{dsc.name}_{dsc.version.split(':')[-1]}.dsc")


def relations_of(dsc: Path) -> tuple[Relation, ...]:
    fields = Deb822(dsc.read_text())
    return parse_relations(",".join(fields.get(name, "") for name in FIELDS))


def without(dsc: Path, names: Collection[str], folder: Path) -> Path:
    """A new source package in `folder`, whose debian/control lacks the entries `names`."""
    tree = folder / "tree"
    folder.mkdir(parents=True)
    quiet: dict[str, Any] = {"check": True, "capture_output": True, "cwd": folder}
    subprocess.run(["dpkg-source", "-x", dsc.resolve(), tree], **quiet)
    control = tree / "debian/control"
    source, *binaries = Deb822.iter_paragraphs(control.read_text(), use_apt_pkg=False)
    for field in FIELDS:
        entries = parse_relations(source.pop(field, ""))
        if left := [entry for entry in entries if entry.name not in names]:
            source[field] = format_relations(left)
    control.write_text("\n".join(paragraph.dump() for paragraph in (source, *binaries)))
    subprocess.run(["dpkg-source", "-b", tree], **quiet)
    shutil.rmtree(tree)
    return next(folder.glob("*.dsc"))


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

    Its tarball is uncompressed and holds the package index and every download. It neither
    updates nor upgrades, and runs no lintian. Each result is kept in `folder`.
    """

    def __init__(self, dsc: Path, suite: str, folder: Path, user: str | None) -> None:
        self._dsc, self._suite, self._folder = dsc, suite, folder
        self._account = pwd.getpwnam(user) if user else None
        self._tarball = folder / f"{suite}.tar"

    def build_without(self, names: Collection[str]) -> Result:
        label = "without-" + ("".join(names) if len(names) == 1 else key_of(sorted(names)))
        folder = self._folder / (label if names else "reference")
        stored = folder / "result.json"
        if not stored.exists():
            shutil.rmtree(folder, ignore_errors=True)
            result = self._build(without(self._dsc, names, folder))
            stored.write_text(json.dumps({"format": 1, **result._asdict()}))
        record = json.loads(stored.read_text())
        return Result(record["files"], Cost(*record["cost"]))

    def _build(self, dsc: Path) -> Result:
        folder = dsc.parent
        self._make_tarball()
        command = [
            *("sbuild", "--chroot-mode=unshare", f"--chroot={self._tarball}"),
            *(f"--dist={self._suite}", "--arch-all", "--build-path=/build/package"),
            *("--no-apt-update", "--no-apt-distupgrade", "--no-run-lintian", "--nolog"),
            "--purge-deps=never",
            dsc.name,
        ]
        env = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(folder),
            "DEB_BUILD_OPTIONS": f"parallel={os.cpu_count()} noautodbgsym",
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
        partial = self._tarball.with_suffix(".partial.tar")
        download = 'chroot "$1" apt-get build-dep --yes --download-only /package.dsc'
        mirror = os.environ.get("ROCSTACK_MIRROR")
        command = [
            *("mmdebstrap", "--variant=buildd", "--include=apt,fakeroot,passwd"),
            "--skip=cleanup/apt/lists,cleanup/apt/cache",
            *(f"--aptopt={line}" for line in acquire_settings()),
            "--dpkgopt=force-unsafe-io",
            f"--customize-hook=upload {self._dsc.resolve()} /package.dsc",
            f"--customize-hook={download}",
            *(self._suite, partial, *([mirror] if mirror else [])),
        ]
        subprocess.run(command, check=True, stdout=sys.stderr)
        partial.rename(self._tarball)
