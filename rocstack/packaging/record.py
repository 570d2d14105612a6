"""The record that goes with a release's packages. It holds no time and no path of this machine."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rocstack import __version__
from rocstack.distro.control import stanza
from rocstack.model.recipe import BUILD_DIR
from rocstack.model.stack import Archive, GitSource, Source
from rocstack.packaging.release import Release
from rocstack.packaging.sbom import sbom_of
from rocstack.sources.folder_digest import digest_in
from rocstack.store.records import write_record
from rocstack.util.files import sha256_of
from rocstack.util.urls import without_secrets


def write_records(
    release: Release,
    packages: Sequence[Path],
    components: Mapping[str, str],
    validation: Mapping[str, object],
    folder: Path,
) -> list[Path]:
    """The log, .buildinfo, SBOM and, last, the record with the checksums of them all.

    `components` are the versions of our own packages that the build's root held.
    """
    log, buildinfo, sbom, record = (
        folder / f"{packages[0].name}.{suffix}"
        for suffix in ("log", "buildinfo", "cdx.json", "record.json")
    )
    facts = _facts(release, components) | {"packages": list(map(_checksum, packages))}
    shutil.copyfile(release.build.log, log)
    buildinfo.write_text(_buildinfo(release, packages, facts), encoding="utf-8")
    sbom.write_text(json.dumps(sbom_of(release, facts), indent=1) + "\n")
    attached = {"log": log, "buildinfo": buildinfo, "sbom": sbom}
    facts |= {name: _checksum(path) for name, path in attached.items()}
    write_record(record, facts | {"validation": validation})
    return [log, buildinfo, sbom, record]


def _facts(release: Release, components: Mapping[str, str]) -> dict[str, Any]:
    component, inputs = release.component, release.build.record["inputs"]
    patches = zip(component.patches, inputs["patches"], strict=True)
    return {
        "rocstack": __version__,
        "component": component.name,
        "version": component.version,
        "package_version": release.version,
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
        "options": dict(component.cmake.options) if component.cmake else {},
        "commands": [
            argv for _, argv in sorted(inputs["step"].items(), key=lambda s: int(s[0].split()[0]))
        ],
        "environment": {**inputs["variable"], "SOURCE_DATE_EPOCH": str(release.epoch)},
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


def _source(source: Source, identity: str) -> dict[str, object]:
    if isinstance(source, Archive):
        return {"urls": list(map(without_secrets, source.places)), "sha256": source.sha256}
    if isinstance(source, GitSource):
        # As of a local source, no path of this machine goes into a package.
        is_folder = source.url.startswith("/") and (source.for_one_run or source.written)
        place = Path(source.url).name if is_folder else without_secrets(source.url)
        return {"git": place, "commit": source.commit}
    return {"local": source.path.resolve().name, "digest": digest_in(identity)}


def _checksum(path: Path) -> dict[str, object]:
    return {"file": path.name, "size": path.stat().st_size, "sha256": sha256_of(path)}


def _buildinfo(release: Release, packages: Sequence[Path], facts: Mapping[str, Any]) -> str:
    name = release.component.package
    is_split = len(packages) > 1
    text = stanza(
        {
            "Format": "1.0",
            "Source": name,
            "Binary": f"{name} {name}-dev" if is_split else name,
            "Architecture": release.architecture,
            "Version": release.version,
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
