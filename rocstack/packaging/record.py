"""The record that goes with a release's packages. It holds no time and no path of this machine."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack import __version__
from rocstack.building.products import BuiltComponent
from rocstack.distro.control import debian_version, stanza
from rocstack.model.recipe import BUILD_DIR
from rocstack.model.stack import Archive, GitSource, Source
from rocstack.packaging.deb import deb_name
from rocstack.packaging.release import Release
from rocstack.packaging.sbom import sbom_of
from rocstack.sources.folder_digest import digest_in
from rocstack.store.records import read_record, write_record
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of
from rocstack.util.urls import without_secrets

_ATTACHED = ("log", "buildinfo", "sbom")


@dataclass(frozen=True)
class EarlierRecord:
    """A record in the output folder."""

    path: Path
    facts: Mapping[str, Any]

    @property
    def packages(self) -> list[Path]:
        return [self.path.with_name(entry["file"]) for entry in self.facts["packages"]]

    def is_whole(self) -> bool:
        """Whether all the files that it lists are there, unchanged."""
        entries = [*self.facts["packages"], *(self.facts[name] for name in _ATTACHED)]
        files = [self.path.with_name(entry["file"]) for entry in entries]
        return all(map(Path.is_file, files)) and list(map(checksum, files)) == entries


def content_key(release: Release, signed_by: str | None) -> str:
    """Of all that the release's packages are made from, but for the count in their version."""
    component = release.component
    parts = [
        [part.paths, part.stands_in_for, *map(str, part.depends), *(r.package for r in part.dev_of)]
        for part in release.parts()
    ]
    words = [release.origin, component.summary, component.license, component.homepage]
    words += component.debian.provides
    files = [release.version.label, release.build.digest, release.epoch, release.architecture]
    return key_of([__version__, parts, words, files, release.stack.prefix, signed_by])


def earlier_record(files: Sequence[Path], key: str) -> EarlierRecord | None:
    """The record among `files` whose packages were made from the same."""
    for path in (path for path in files if path.name.endswith(".record.json")):
        if (facts := read_record(path)) and facts.get("content_key") == key:
            return EarlierRecord(path, facts)
    return None


def write_records(
    release: Release,
    packages: Sequence[Path],
    built: Mapping[str, BuiltComponent],
    key: str,
    validation: Mapping[str, object],
) -> list[Path]:
    """The log, .buildinfo, SBOM and, last, the record with the checksums of them all."""
    log, buildinfo, sbom, record = (
        packages[0].with_name(f"{packages[0].name}.{suffix}")
        for suffix in ("log", "buildinfo", "cdx.json", "record.json")
    )
    facts = facts_of(release, built) | {"packages": list(map(checksum, packages))}
    with release.build.log.open("rb") as lines, log.open("wb") as copy:
        copy.writelines(os.fsencode(_public(os.fsdecode(line))) for line in lines)
    buildinfo.write_text(_buildinfo(release, packages, facts), encoding="utf-8")
    sbom.write_text(json.dumps(sbom_of(release, facts), indent=1) + "\n")
    facts |= zip(_ATTACHED, map(checksum, (log, buildinfo, sbom)), strict=True)
    write_record(record, facts | {"content_key": key, "validation": validation})
    return [log, buildinfo, sbom, record]


def facts_of(release: Release, built: Mapping[str, BuiltComponent]) -> dict[str, Any]:
    component, inputs = release.component, release.build.record["inputs"]
    used = (built[name].component for name in inputs["component"])
    components = {each.package: debian_version(each.version) for each in used}
    options = component.cmake.options if component.cmake else {}
    steps = sorted(inputs["step"].items(), key=lambda step: int(step[0].split()[0]))
    env = {**inputs["variable"], "SOURCE_DATE_EPOCH": str(release.epoch)}
    patches = zip(component.patches, inputs["patches"], strict=True)
    return {
        "rocstack": __version__,
        "component": component.name,
        "version": component.version,
        "package_version": str(release.version),
        "license": component.license,
        "source": _source(component.source, inputs["source"]),
        "revision": release.revision,
        "stand_in": component.stand_in,
        "extra_sources": {
            name: _source(source, inputs["extra source"][name])
            for name, source in component.extra_sources.items()
        },
        "wheels": [{"name": w.requirement, "sha256": w.sha256} for w in component.wheels],
        "patches": [{"name": patch.name, "sha256": sha256} for patch, sha256 in patches],
        "gpu_targets": list(release.targets),
        "options": {name: _public(value) for name, value in options.items()},
        "commands": [list(map(_public, argv)) for _, argv in steps],
        "environment": {name: _public(value) for name, value in env.items()},
        "graph": release.stack.name,
        "container": release.stack.container.name,
        "prefix": release.stack.prefix,
        "architecture": release.architecture,
        "build_key": release.build.key,
        "files_digest": release.build.digest,
        "build_packages": {**inputs["package"], **components},
        "build_components": inputs["component"],
        "build_folders": inputs.get("installed folder", {}),
        "depends": list(map(str, release.depends)),
    }


def _public(text: str) -> str:
    """With no login in it, which an option or a variable may hold in a URL."""
    return without_secrets(text) if "://" in text else text


def _source(source: Source, identity: str) -> dict[str, object]:
    if isinstance(source, Archive):
        return {"urls": list(map(without_secrets, source.places)), "sha256": source.sha256}
    if isinstance(source, GitSource):
        # As of a local source, no path of this machine goes into a package.
        is_folder = source.url.startswith("/") and (source.for_one_run or source.written)
        place = Path(source.url).name if is_folder else without_secrets(source.url)
        return {"git": place, "commit": source.commit}
    return {"local": source.path.resolve().name, "digest": digest_in(identity)}


def checksum(path: Path) -> dict[str, object]:
    return {"file": path.name, "size": path.stat().st_size, "sha256": sha256_of(path)}


def _buildinfo(release: Release, packages: Sequence[Path], facts: Mapping[str, Any]) -> str:
    text = stanza(
        {
            "Format": "1.0",
            "Source": release.package,
            "Binary": " ".join(
                deb_name(release, part.role) for part in release.parts()[: len(packages)]
            ),
            "Architecture": release.architecture,
            "Version": str(release.version),
            "Build-Origin": release.stack.container.distribution.capitalize(),
            "Build-Architecture": release.build_architecture,
            "Build-Path": BUILD_DIR,
        }
    )
    for algorithm in ("Md5", "Sha1", "Sha256"):
        text += f"Checksums-{algorithm}:\n"
        for path in packages:
            with path.open("rb") as stream:
                digest = hashlib.file_digest(stream, algorithm.lower()).hexdigest()
            text += f" {digest} {path.stat().st_size} {path.name}\n"
    installed = sorted(facts["build_packages"].items())
    text += "Installed-Build-Depends:\n" + ",\n".join(f" {n} (= {v})" for n, v in installed)
    variables = sorted(facts["environment"].items())
    quoted = (f" {name}={json.dumps(value, ensure_ascii=False)}\n" for name, value in variables)
    return text + "\nEnvironment:\n" + "".join(quoted)
