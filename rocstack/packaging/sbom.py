"""A release's bill of materials, in CycloneDX 1.6."""

import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from rocstack.packaging.release import Release
from rocstack.util.keys import canonical_json

_URL_LETTERS = ":/+%@~#"


def sbom_of(release: Release, facts: Mapping[str, Any]) -> dict[str, Any]:
    """`facts` are those of the record. What only the build needed has the scope `excluded`."""
    subject = _subject(release, facts)
    needed = list(_packages(release, facts))
    sources = [_source(name, source) for name, source in facts["extra_sources"].items()]
    wheels = [_wheel(wheel["name"], wheel["sha256"]) for wheel in facts["wheels"]]
    required = [entry["bom-ref"] for entry in needed if entry["scope"] == "required"]
    tool = {"type": "application", "name": "rocstack", "version": facts["rocstack"]}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_OID, canonical_json(facts)).urn,
        "version": 1,
        "metadata": {
            "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(release.epoch)),
            "tools": {"components": [tool]},
            "component": subject,
        },
        "components": [*needed, *sources, *wheels],
        "dependencies": [{"ref": subject["bom-ref"], "dependsOn": required}],
    }


def _subject(release: Release, facts: Mapping[str, Any]) -> dict[str, Any]:
    component = release.component
    pedigree: dict[str, Any] = {
        "ancestors": [_source(component.name, facts["source"]) | {"version": component.version}],
        "patches": [
            {"type": "unofficial", "diff": {"url": quote(patch["name"])}}
            for patch in facts["patches"]
        ],
    }
    if component.stand_in:
        pedigree["notes"] = f"The source is a stand-in: {component.stand_in}"
    purl = _purl("generic", component.package, release.version)
    return {
        "type": "library" if release.sonames else "application",
        "bom-ref": purl,
        "purl": purl,
        "name": component.package,
        "version": release.version,
        "description": component.summary or component.name,
        "licenses": [{"expression": component.license}] if component.license else [],
        "externalReferences": _references("website", [component.homepage or ""]),
        "pedigree": pedigree,
        "properties": [{"name": "rocstack:gpu-target", "value": t} for t in release.targets],
        "components": [
            {"type": "file", "name": package["file"], "hashes": _hashes(package["sha256"])}
            for package in facts["packages"]
        ],
    }


def _packages(release: Release, facts: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Those of the build's root, and those that are needed to run though the build had none."""
    required = {relation.name for relation in release.depends}
    shipped = {other.component.package: other.version for other in release.beside}
    versions = dict.fromkeys(required, "") | facts["build_packages"] | shipped
    container = release.stack.container
    for name, version in sorted(versions.items()):
        if name.startswith("rocstack-"):
            purl = _purl("generic", name, version)
        else:
            purl = _purl(f"deb/{container.distribution}", name, version)
            purl += f"?distro={quote(container.suite)}"
        entry = {"type": "library", "bom-ref": purl, "purl": purl, "name": name}
        entry["scope"] = "required" if name in required else "excluded"
        yield entry | ({"version": version} if version else {})


def _source(name: str, source: Mapping[str, Any]) -> dict[str, Any]:
    entry: dict[str, Any] = {"type": "library", "name": name}
    if "git" in source:
        entry["externalReferences"] = _references("vcs", [f"{source['git']}#{source['commit']}"])
    elif "urls" in source:
        entry["externalReferences"] = _references("source-distribution", source["urls"])
        entry["hashes"] = _hashes(source["sha256"])
    else:
        entry["properties"] = [{"name": "rocstack:source-digest", "value": source["digest"]}]
    return entry


def _wheel(requirement: str, sha256: str) -> dict[str, Any]:
    name, _, version = requirement.partition("==")
    purl = _purl("pypi", name.lower(), version)
    entry = {"type": "library", "name": name, "version": version, "purl": purl}
    return {**entry, "scope": "excluded", "hashes": _hashes(sha256)}


def _references(kind: str, urls: list[str]) -> list[dict[str, str]]:
    return [{"type": kind, "url": quote(url, safe=_URL_LETTERS)} for url in urls if url]


def _hashes(sha256: str) -> list[dict[str, str]]:
    return [{"alg": "SHA-256", "content": sha256}]


def _purl(kind: str, name: str, version: str) -> str:
    return f"pkg:{kind}/{quote(name)}" + (f"@{quote(version, safe=':')}" if version else "")
