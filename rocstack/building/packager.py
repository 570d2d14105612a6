"""Packages of builds, cached apart from them so that a change of metadata costs no compile."""

import fnmatch
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.distro.plan import LocalPackage
from rocstack.execution.executor import PackageRequest
from rocstack.execution.spec import BuildSpec
from rocstack.execution.workspace import Workspace
from rocstack.model.folder import is_folder_package
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.store.areas import Area
from rocstack.store.builds import StoredBuild
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of


class DamagedBuild(Exception):
    """A stored build's files are not those that it was stored with."""


@dataclass(frozen=True)
class BinaryPackage:
    """A .deb that a build has yielded. `entry` is its key among the cache's packages, if any."""

    deb: LocalPackage
    depends: tuple[Relation, ...]
    sonames: tuple[str, ...] = ()
    entry: str | None = None


@dataclass(frozen=True)
class DebTemplate:
    """The control fields of a .deb that is made of an installed tree, and what it must hold."""

    fields: Mapping[str, str]
    declared: Sequence[Relation]
    prefix: str
    # Patterns under the prefix, and GPU targets.
    outputs: Sequence[str] = ()
    targets: Sequence[str] = ()


class Packager:
    """The maker of .deb files from installed trees.

    `available` gives the packages of other builds.
    """

    def __init__(
        self, workspace: Workspace, available: Callable[[], Iterable[BinaryPackage]]
    ) -> None:
        self._workspace = workspace
        self._available = available

    def deb(self, spec: BuildSpec, build: StoredBuild, template: DebTemplate) -> BinaryPackage:
        """The stored package, or a new one. Hold the build's lock."""
        beside = [other for other in self._available() if other.deb.name in spec.plan.local]
        others = sorted(other.deb.control for other in beside)
        declared = format_relations(template.declared)
        key = key_of([build.result_key, template.fields, declared, others, template.outputs])
        with self._workspace.cache.entry_lock(Area.PACKAGES, key):
            return self._obtain(key, spec, build, template, beside)

    def _obtain(
        self,
        key: str,
        spec: BuildSpec,
        build: StoredBuild,
        template: DebTemplate,
        beside: Sequence[BinaryPackage],
    ) -> BinaryPackage:
        shared, name = self._workspace.shared, template.fields["Package"]
        found = self._find(key, name, spec.name)
        if found is None and shared and shared.pull(Area.PACKAGES, key, spec.name):
            found = self._find(key, name, spec.name)
        if found:
            return found
        if not build.is_intact():
            raise DamagedBuild
        _check_outputs(build, template)
        offered_by = {soname: other.deb.name for other in beside for soname in other.sonames}
        offered_by = {
            s: f.folder.package for f in spec.plan.folders for s in f.libraries
        } | offered_by
        self._make(
            key,
            PackageRequest(
                spec, build.digest, template.fields, template.declared, offered_by, template.prefix
            ),
        )
        found = self._find(key, name, spec.name)
        assert found
        return found

    def _find(self, key: str, package: str, subject: str) -> BinaryPackage | None:
        folder = self._workspace.cache.path(Area.PACKAGES, key)
        record = read_record(folder / "record.json")
        if record is None or not (deb := folder / record["file"]).is_file():
            return None
        if (stamp := _stamp(deb)) != record["stamp"]:
            if sha256_of(deb) != record["sha256"]:
                self._workspace.reporter.warning(f"the package of {subject} is damaged")
                return None
            # It has been copied here, from the shared cache for one.
            write_record(folder / "record.json", record | {"stamp": stamp})
        local = LocalPackage(package, deb, record["sha256"], record["control"])
        # A folder's package means nothing outside our roots, so only the control stanza has it.
        depends = (r for r in parse_relations(record["depends"]) if not is_folder_package(r.name))
        return BinaryPackage(local, tuple(depends), tuple(record["sonames"]), key)

    def _make(self, key: str, request: PackageRequest) -> None:
        workspace, fields = self._workspace, request.fields
        workspace.reporter.working(request.spec.name, "packaging")
        name = f"{fields['Package']}_{fields['Version']}_{fields['Architecture']}.deb"
        with workspace.cache.publishing(Area.PACKAGES, key) as folder:
            facts = workspace.executor.package(request, deb := folder / name)
            record = {
                "build": request.spec.key,
                "file": name,
                "control": facts.control,
                "sonames": facts.sonames,
                "depends": format_relations(facts.depends),
                "sha256": sha256_of(deb),
                "stamp": _stamp(deb),
            }
            write_record(folder / "record.json", record)


def _check_outputs(build: StoredBuild, template: DebTemplate) -> None:
    prefix = template.prefix.strip("/") + "/"
    paths = [path.removeprefix(prefix) for path in build.listing() if path.startswith(prefix)]
    processors = [target.partition(":")[0] for target in template.targets]
    for pattern in template.outputs:
        for processor in processors if "{gpu}" in pattern else [""]:
            expected = pattern.replace("{gpu}", processor)
            if not fnmatch.filter(paths, expected):
                raise _bad_output(
                    build,
                    f"the build installed nothing that matches {expected}",
                    "gpu-target" if processor else "output",
                    "look in the log for what was left out, or correct 'outputs' in the manifest",
                )
    if template.targets:
        from rocstack.binaries.targets import missing_targets

        if problems := missing_targets(build.tree, template.targets):
            hint = "check that 'gpu: option' names the variable that this build reads"
            raise _bad_output(build, "; ".join(problems[:3]), "gpu-target", hint)


def _bad_output(build: StoredBuild, message: str, kind: str, hint: str) -> BuildError:
    error = BuildError(message, kind=kind, hint=hint)
    error.log = str(build.log)
    return error


def _stamp(path: Path) -> list[int]:
    """Spares hashing a large package again while nothing has touched it."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
