"""A user's own .deb files, which roots take in place of the distribution's."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rocstack.binaries.ar import AR_MAGIC, members
from rocstack.binaries.region import open_region
from rocstack.distro.archive.stanzas import version_of
from rocstack.execution.workspace import Workspace
from rocstack.model.extra_package import ExtraPackage
from rocstack.model.relations import PACKAGE_NAME
from rocstack.model.stack import Container
from rocstack.sandbox.protocol import Job, Mount
from rocstack.store.cache import mark_used
from rocstack.util.errors import DamagedFile, InputError, Location
from rocstack.util.files import sha256_of

_HINT = "give a .deb, or a folder of them"
# An index has these of its own.
_INDEX_FIELDS = re.compile(r"(?im)^(?:Filename|Size|MD5sum|SHA\d+):.*\n?")
_READ_CONTROLS = 'for deb in *; do dpkg-deb --field "./$deb" > "/out/$deb" || rm "/out/$deb"; done'


def with_extra_packages(
    workspace: Workspace, container: Container, paths: Iterable[Path]
) -> Container:
    """`paths` are .deb files or folders. Of one package, the newest version counts.

    A file that is named comes before a folder's, and must be of the container's architecture.
    """
    files = {deb: deb == path for path in paths for deb in _debs_at(path)}
    if not files:
        return container
    if workspace.settings.scheduler:
        raise InputError("--extra-package does not work with --scheduler", kind="usage")
    native = workspace.roots(container).base.architecture
    fitting = []
    for file, package in zip(files, _read(workspace, container, list(files)), strict=True):
        if (built_for := _field(package.control, "Architecture")) in (native, "all"):
            version = version_of(package.name, package.version, Location(str(file)))
            fitting.append((files[file], version, package))
        elif files[file]:
            raise InputError(f"{file} is for {built_for}, and {container.name} is {native} here")
    if not fitting:
        raise InputError(f"--extra-package holds no package for {native}", hint=_HINT)
    return offering(container, [entry[2] for entry in sorted(fitting, key=lambda e: e[:2])])


def offering(container: Container, packages: Iterable[ExtraPackage]) -> Container:
    """`container` with these packages too. Of two with one name, the later counts."""
    by_name = {package.name: package for package in (*container.extra_packages, *packages)}
    return replace(container, extra_packages=tuple(by_name[name] for name in sorted(by_name)))


def extra_package(path: Path, sha256: str, control: str) -> ExtraPackage:
    """`path` must lie in the cache."""
    name, version = _field(control, "Package").lower(), _field(control, "Version")
    return ExtraPackage(name, version, path, sha256, _INDEX_FIELDS.sub("", control))


def _field(control: str, name: str) -> str:
    found = re.search(rf"(?im)^{name}[ \t]*:[ \t]*(\S+)", control)
    return found[1] if found else ""


def _debs_at(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"there is no {path}", hint=_HINT)
    debs = sorted(deb for deb in path.glob("*.deb") if deb.is_file()) if path.is_dir() else [path]
    if not debs:
        raise InputError(f"there is no .deb in {path}", hint=_HINT)
    return debs


def _read(workspace: Workspace, container: Container, files: Sequence[Path]) -> list[ExtraPackage]:
    """The container's own dpkg reads them, since it will have to install them."""
    stored = [_store(workspace, file) for file in files]
    with workspace.cache.scratch() as debs, workspace.cache.scratch() as controls:
        for path in set(stored):
            os.link(path, debs / path.name)
        mounts = [Mount(debs, "/debs"), Mount(controls, "/out", writable=True)]
        with workspace.sandbox.open(workspace.roots(container).base.root, mounts) as session:
            outcome = session.run(Job(["sh", "-c", _READ_CONTROLS], cwd="/debs"))
        packages = []
        for file, path in zip(files, stored, strict=True):
            read = controls / path.name
            control = read.read_text(errors="replace") if read.exists() else ""
            package = extra_package(path, path.name, control)
            if not (re.fullmatch(PACKAGE_NAME, package.name) and package.version):
                evidence = outcome.stderr.replace(f"./{path.name}", str(file)).splitlines()[:3]
                raise InputError(f"dpkg cannot read {file}", hint=_HINT, evidence=evidence)
            packages.append(package)
    return packages


def _store(workspace: Workspace, file: Path) -> Path:
    """A copy among the downloads, which no later change to `file` reaches."""
    try:
        if not file.is_file() or not _is_whole_archive(file):
            raise InputError(f"{file} is not a .deb, or is cut short", hint=_HINT)
        stored = workspace.downloader.path(sha256_of(file))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    if not (stored.is_file() and sha256_of(stored) == stored.name):
        with workspace.cache.scratch() as scratch:
            copy = shutil.copyfile(file, scratch / "deb")
            stored = workspace.downloader.path(sha256_of(copy))
            stored.parent.mkdir(exist_ok=True)
            copy.replace(stored)
    mark_used(stored)
    return stored


def _is_whole_archive(file: Path) -> bool:
    """dpkg-deb reads the control fields of a file whose data is missing."""
    with open_region(file.resolve()) as region, suppress(DamagedFile):
        return region.peek(0, len(AR_MAGIC)) == AR_MAGIC and len([*members(region)]) >= 3
    return False
