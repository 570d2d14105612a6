"""Packages for other machines, each with its record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.products import BuiltComponent
from rocstack.building.shipping import build_to_ship, parts_of, require_writable, runtime_needs
from rocstack.building.warnings.result_checks import ResultChecker
from rocstack.distro.control import debian_version
from rocstack.distro.flat_repository import SIGNATURES, write_apt_index
from rocstack.model.relations import Relation
from rocstack.model.stack import Component
from rocstack.packaging.deb import make_debs
from rocstack.packaging.folder_notice import folder_warnings
from rocstack.packaging.record import write_records
from rocstack.packaging.release import Release
from rocstack.packaging.rpm import make_rpms
from rocstack.packaging.tarball import make_tarball
from rocstack.util.delivery import deliver_files
from rocstack.util.errors import InputError, did_you_mean

# Each format's writer, and what it needs beyond the base.
FORMATS = {"deb": (make_debs, ()), "rpm": (make_rpms, ("rpm",)), "tar": (make_tarball, ())}


@dataclass
class PackageFiles:
    """The files that packaging wrote: packages, their records, and apt's index."""

    packages: list[Path] = field(default_factory=list)
    records: list[Path] = field(default_factory=list)
    index: list[Path] = field(default_factory=list)
    warnings: list[dict[str, str]] = field(default_factory=list)


def package_components(
    builder: Builder, components: Sequence[Component], kind: str, output: Path
) -> PackageFiles:
    """Packages are made anew each time, so comparing two runs says something."""
    workspace, roots, result = builder.workspace, builder.roots, PackageFiles()
    if kind not in FORMATS:
        hint = did_you_mean(kind, FORMATS)
        raise InputError(f"there is no package format '{kind}'", kind="usage", hint=hint)
    make, tools = FORMATS[kind]
    require_writable(output)
    # Nothing reaches the output folder until all is made.
    with workspace.cache.scratch() as drafts:
        made: list[Path] = []
        drafts.chmod(0o755)
        shipped = build_to_ship(builder, components)
        root = roots.root(roots.resolve(map(Relation.on, tools)))
        releases: dict[str, Release] = {}
        for built in shipped:
            name = built.component.name
            release = _release_of(builder, built, releases)
            validation = _validation(builder, built)
            for text in folder_warnings(release) if kind != "tar" else ():
                workspace.reporter.warning(text)
            workspace.reporter.working(name, f"packaging as {kind}")
            with workspace.cache.scratch() as scratch:
                packages = list(make(workspace.sandbox, root, release, scratch))
                in_root = _components_in_root(builder, built)
                records = write_records(release, packages, in_root, validation, scratch)
                made += [path.replace(drafts / path.name) for path in (*packages, *records)]
            result.packages += [output / path.name for path in packages]
            result.records.append(output / records[-1].name)
            workspace.reporter.finished(name)
        if kind == "deb":
            epoch = max(release.epoch for release in releases.values())
            index = write_apt_index(workspace.sandbox, root, drafts, epoch, output)
            made += index
            result.index = [output / path.name for path in index]
        deliver_files(made, output)
    if result.index and any((output / name).exists() for name in SIGNATURES):
        workspace.reporter.warning(f"the index in {output} is new, so sign its Release again")
    result.warnings = workspace.warnings_json()
    return result


def _release_of(builder: Builder, built: BuiltComponent, known: dict[str, Release]) -> Release:
    name, stack = built.component.name, builder.stack
    if name not in known:
        needs = runtime_needs(builder, built)
        beside = [_release_of(builder, builder.done[need], known) for need in needs]
        parts, folders = parts_of(built, stack), built.folders(stack)
        depends = (*built.depends, *(entry for folder in folders for entry in folder.depends))
        known[name] = Release(
            built.component, stack, built.build, parts, depends, built.sonames, beside, folders
        )
    return known[name]


def _validation(builder: Builder, built: BuiltComponent) -> dict[str, object]:
    findings = ResultChecker(builder.workspace, builder.planner, builder.stack.prefix).of_component(
        built
    )
    for finding in findings:
        builder.workspace.reporter.warning(f"{built.component.name}: {finding['message']}")
    return {"passed": not findings, "findings": findings}


def _components_in_root(builder: Builder, built: BuiltComponent) -> dict[str, str]:
    used = (builder.done[name].component for name in built.build.record["inputs"]["component"])
    return {component.package: debian_version(component.version) for component in used}
