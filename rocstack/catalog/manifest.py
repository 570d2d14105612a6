"""From a manifest's fields to the component of one version."""

import dataclasses
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from rocstack.catalog.extension import layered
from rocstack.catalog.files import SHIPPED
from rocstack.catalog.shapes import Fields, LocatedText
from rocstack.model.stack import (
    Archive,
    CMake,
    Component,
    DebianNames,
    GitSource,
    GpuSupport,
    Incompatibility,
    LocalSource,
    Source,
    Wheel,
)
from rocstack.util.errors import InputError, Location, did_you_mean

T = TypeVar("T")
_SOURCE_KEYS = {
    "url": {"sha256", "tree"},
    "path": set(),
    "git": {"commit", "ref", "sparse", "submodules"},
}


def pick_version(name: str, manifest: Fields, version: str | None, asked: Location) -> str:
    """`version` if the manifest has it; with none asked for, the manifest's only one."""
    versions = manifest.get("versions")
    if not versions:
        raise InputError(
            f"'{name}' has no versions",
            hint="add 'versions:' with a version and its source",
            location=manifest.location,
        )
    if version is None and len(versions) == 1:
        return str(next(iter(versions)))
    version = version or manifest.get("default-version")
    if version not in versions:
        hint = "its manifest has " + ", ".join(versions)
        file, shipped = manifest.location.file, SHIPPED / "components" / f"{name}.yaml"
        if "extends" not in manifest and shipped.exists() and Path(file) != shipped:
            hint += f"; to keep the shipped versions too, add 'extends: shipped' to {file}"
        raise InputError(
            f"'{name}' has no version '{version}'" if version else f"'{name}' needs a version",
            kind="unknown-name",
            hint=hint,
            location=asked,
        )
    return str(version)


def recipe_of(manifest: Fields, version: str) -> dict[str, Any]:
    """The top-level keys with the version's laid over them."""
    override = manifest["versions"][version]
    for fields in (manifest, override):
        if "cmake" in fields and "steps" in fields:
            raise InputError(
                "both 'cmake' and 'steps' are given",
                hint="keep one; a step can run cmake itself",
                location=fields.locations["steps"],
            )
    return layered(manifest, override)


def component_of(
    name: str,
    manifest: Fields,
    version: str,
    choices: Fields,
    canonical: Callable[[LocatedText], str],
) -> Component:
    """`choices` is the graph's entry; `canonical` resolves the name of another component."""
    recipe = recipe_of(manifest, version)
    here = manifest["versions"].locations[version]
    if "source" not in recipe:
        raise InputError(
            f"version '{version}' has no source",
            hint="add 'source:' with url and sha256, path, or git and commit",
            location=here,
        )
    switches = _apply_features(recipe, choices.get("features") or Fields(here))
    cmake = recipe.get("cmake", {})
    options = cmake.get("options", {}) | switches | choices.get("options", {})

    def components(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(canonical, recipe.get(key, ()))))

    estimate = recipe.get("estimate", {})
    extras = {
        key: each for key, each in recipe.get("extra-sources", {}).items() if each is not None
    }
    converted: dict[str, Any] = {
        "source": _source(recipe["source"]),
        "extra_sources": {key: _source(extra.without("into")) for key, extra in extras.items()},
        "placed": _placed(extras),
        "git_describe": str(recipe.get("git-describe", "")).removeprefix("~") or None,
        "patches": tuple(
            existing_file(patch, _folder_of(patch)) for patch in recipe.get("patches", ())
        ),
        "wheels": tuple(
            Wheel(wheel["name"], wheel["sha256"], wheel.get("url", ()))
            for wheel in plain(recipe.get("wheels", ()))
        ),
        "needs": components("needs"),
        "test_needs": components("test-needs"),
        "runtime_needs": components("runtime-needs"),
        "build_depends": tuple(dict.fromkeys(recipe.get("build-depends", ()))),
        "incompatible": tuple(filled(Incompatibility, e) for e in recipe.get("incompatible", ())),
        "cmake": None if "steps" in recipe else filled(CMake, {**cmake, "options": options}),
        "gpu": filled(GpuSupport, recipe["gpu"]) if recipe.get("gpu") else None,
        "resume": recipe.get("resume", cmake.get("generator") == "Ninja"),
        "cpu_seconds": estimate.get("cpu"),
        "least_memory": estimate.get("memory"),
        "disk": estimate.get("disk"),
        "estimated_for": plain(estimate.get("gpu", ())),
        "debian": filled(DebianNames, recipe.get("debian", {})),
        "stand_in": recipe.get("stand-in") or None,
    }
    return filled(Component, recipe, name=name, version=version, location=here, **converted)


def plain(value: Any) -> Any:
    """Without the places at which its texts were written, and without removed entries."""
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return str(value) if isinstance(value, LocatedText) else value


def filled(kind: type[T], fields: Mapping[str, Any], **converted: Any) -> T:
    """A dataclass in which each key that needs no conversion reaches the attribute of its name."""
    names = {each.name.replace("_", "-"): each.name for each in dataclasses.fields(cast(Any, kind))}
    return kind(**{names[key]: plain(fields[key]) for key in names.keys() & fields} | converted)


def existing_file(written: LocatedText, folder: Path) -> Path:
    if not (folder / written).is_file():
        raise InputError(
            f"there is no file {folder / written}",
            hint="paths are relative to the file that names them",
            location=written.location,
        )
    return folder / written


def _apply_features(recipe: dict[str, Any], chosen: Fields) -> dict[str, str]:
    """Add what the enabled features bring to `recipe`, and return each feature's option."""
    features = {key: value for key, value in recipe.get("features", {}).items() if value}
    for name in chosen.keys() - features.keys():
        raise InputError(
            f"there is no feature '{name}'",
            hint=did_you_mean(name, features),
            location=chosen.locations[name],
        )
    switches = {}
    for name, feature in features.items():
        enabled = chosen.get(name, feature.get("default", False))
        switches[str(feature["option"])] = "ON" if enabled else "OFF"
        for key in ("needs", "runtime-needs", "build-depends") if enabled else ():
            recipe[key] = recipe.get(key, ()) + feature.get(key, ())
    return switches


def _folder_of(written: LocatedText) -> Path:
    """A path is relative to the file that names it, and a component may have two."""
    return Path(written.location.file).parent


def _resolved(written: LocatedText) -> Path:
    return (_folder_of(written) / os.path.expanduser(written)).resolve()


def _placed(extras: Mapping[str, Fields]) -> dict[str, str]:
    owners: dict[str, str] = {}
    for name, extra in extras.items():
        if "into" in extra and owners.setdefault(os.path.normpath(extra["into"]), name) != name:
            raise InputError(
                f"two extra sources go into '{extra['into']}'",
                hint="give each a folder of its own",
                location=extra.locations["into"],
            )
    return {name: folder for folder, name in owners.items()}


def _source(fields: Fields) -> Source:
    kinds = [kind for kind in _SOURCE_KEYS if fields.get(kind)]
    if len(kinds) != 1:
        raise InputError(
            "a source needs exactly one of 'url', 'path' and 'git'",
            hint="write {url: ..., sha256: ...}, {path: ...} or {git: ..., commit: ...}",
            location=fields.location,
        )
    for stray in sorted(fields.keys() - {kinds[0], *_SOURCE_KEYS[kinds[0]]}):
        raise InputError(
            f"'{stray}' does not go with '{kinds[0]}'",
            hint="remove it",
            location=fields.locations[stray],
        )
    if "path" in fields:
        return LocalSource(_resolved(fields["path"]))
    if "git" in fields:
        is_relative = fields["git"].startswith((".", "~")) or not re.search("^/|:", fields["git"])
        url = str(_resolved(fields["git"]) if is_relative else fields["git"])
        return filled(
            GitSource, fields, url=url, written=str(fields["git"]) if is_relative else None
        )
    if "sha256" not in fields:
        raise InputError(
            "a source with a 'url' needs a 'sha256'",
            hint="download the file and run sha256sum on it",
            location=fields.location,
        )
    return filled(Archive, fields, places=plain(fields["url"]))
