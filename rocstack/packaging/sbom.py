"""A release's bill of materials, in CycloneDX 1.6."""

import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from rocstack import __version__
from rocstack.packaging.release import Release
from rocstack.util.keys import canonical_json

_URL_LETTERS = ":/+%@~#"


def sbom_of(release: Release, facts: Mapping[str, Any]) -> dict[str, Any]:
    """`facts` are those of the record. What only the build needed has the scope `excluded`."""
    subject = _subject(release, facts)
    needed = list(_packages(release, facts))
    required = [entry["bom-ref"] for entry in needed if entry["scope"] == "required"]
    listed = [*needed, *_inputs(facts)]
    return _document(subject, listed, {subject["bom-ref"]: required}, facts, release.epoch)


def sbom_of_all(
    name: str,
    version: str,
    releases: Sequence[Release],
    facts: Sequence[Mapping[str, Any]],
    system: Mapping[str, str],
) -> dict[str, Any]:
    """Of an SDK: its components, and the versions of the `system` packages that it was tried on."""
    purl = _purl("generic", name, version)
    subject = {"type": "framework", "bom-ref": purl, "purl": purl, "name": name, "version": version}
    listed: dict[str, dict[str, Any]] = {
        release.package: _subject(release, own) | {"components": _inputs(own)}
        for release, own in zip(releases, facts, strict=True)
    }
    listed |= {n: _package(releases[0], n, v) | {"scope": "required"} for n, v in system.items()}
    refs = {package: entry["bom-ref"] for package, entry in listed.items()}
    edges = {purl: [refs[release.package] for release in releases]}
    for release in releases:
        names = {choice.name for entry in release.depends for choice in entry.alternatives}
        edges[refs[release.package]] = [refs[each] for each in sorted(names & refs.keys())]
    epoch = max(release.epoch for release in releases)
    return _document(subject, list(listed.values()), edges, [facts, system], epoch)


def _document(
    subject: Mapping[str, Any],
    components: Sequence[Mapping[str, Any]],
    edges: Mapping[str, Sequence[str]],
    identity: object,
    epoch: int,
) -> dict[str, Any]:
    tool = {"type": "application", "name": "rocstack", "version": __version__}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_OID, canonical_json(identity)).urn,
        "version": 1,
        "metadata": {
            "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch)),
            "tools": {"components": [tool]},
            "component": subject,
        },
        "components": components,
        "dependencies": [{"ref": ref, "dependsOn": needs} for ref, needs in edges.items()],
    }


def _inputs(facts: Mapping[str, Any]) -> list[dict[str, Any]]:
    sources = [_source(name, source) for name, source in facts["extra_sources"].items()]
    return [*sources, *(_wheel(wheel["name"], wheel["sha256"]) for wheel in facts["wheels"])]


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
    purl = _purl("generic", release.package, str(release.version))
    return {
        "type": "library" if release.sonames else "application",
        "bom-ref": purl,
        "purl": purl,
        "name": release.package,
        "version": str(release.version),
        "description": component.summary or component.name,
        "licenses": [{"expression": component.license}] if component.license else [],
        "externalReferences": _references("website", [component.homepage or ""]),
        "pedigree": pedigree,
        "properties": [{"name": "rocstack:gpu-target", "value": t} for t in release.targets],
        "components": [
            {"type": "file", "name": package["file"], "hashes": _hashes(package["sha256"])}
            for package in facts.get("packages", ())
        ],
    }


def _packages(release: Release, facts: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Those of the build's root, and those that are needed to run though the build had none."""
    required = {relation.name for relation in release.depends}
    shipped = {other.component.package: str(other.version) for other in release.beside}
    versions = dict.fromkeys(required, "") | facts["build_packages"] | shipped
    for name, version in sorted(versions.items()):
        scope = "required" if name in required else "excluded"
        yield _package(release, name, version) | {"scope": scope}


def _package(release: Release, name: str, version: str) -> dict[str, Any]:
    container = release.stack.container
    if name.startswith("rocstack-"):
        purl = _purl("generic", name, version)
    else:
        purl = _purl(f"deb/{container.distribution}", name, version)
        purl += f"?distro={quote(container.suite)}"
    entry = {"type": "library", "bom-ref": purl, "purl": purl, "name": name}
    return entry | ({"version": version} if version else {})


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
