"""Packages for other machines, each with its record."""

import filecmp
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.products import BuiltComponent
from rocstack.building.shipping import (
    build_shipment,
    exportable,
    parts_of,
    require_writable,
    runtime_needs,
)
from rocstack.building.warnings.result_checks import ResultChecker
from rocstack.distro.flat_repository import SIGNATURES, write_apt_index
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack
from rocstack.packaging.deb import make_debs
from rocstack.packaging.metapackage import make_metapackage, metapackage_version
from rocstack.packaging.record import content_key, earlier_record, write_records
from rocstack.packaging.release import Release, Tools, folder_warnings, package_word
from rocstack.packaging.rpm import make_rpms
from rocstack.packaging.sdk.make import make_sdk
from rocstack.packaging.signing import Signer
from rocstack.packaging.staging import staged
from rocstack.packaging.tarball import make_tarball
from rocstack.util.delivery import deliver_files
from rocstack.util.errors import InputError, RocstackError, did_you_mean
from rocstack.util.keys import key_of


@dataclass(frozen=True)
class Format:
    """How each component's packages are written, and what that needs beyond the base.

    With no writer, all the components go into one SDK.
    """

    write: Callable[[Tools, Release, Path], Iterator[Path]] | None
    tools: tuple[str, ...] = ()
    # Whether a package manager installs it.
    is_managed: bool = False


FORMATS = {
    "deb": Format(make_debs, is_managed=True),
    "rpm": Format(make_rpms, ("rpm",), is_managed=True),
    "tar": Format(make_tarball),
    "sdk": Format(None, ("patchelf", "pigz")),
    "oci": Format(None, ("patchelf", "pigz")),
}


@dataclass(frozen=True, kw_only=True)
class PackageOptions:
    """The options of `package`. None stands for the default."""

    kind: str
    output: Path
    keep_going: bool = False
    sign: str | None = None
    metapackage: bool | None = None
    side_by_side: bool | None = None


@dataclass
class PackageFiles:
    """The files that packaging wrote, and what it could not package."""

    packages: list[Path] = field(default_factory=list)
    records: list[Path] = field(default_factory=list)
    index: list[Path] = field(default_factory=list)
    signatures: list[Path] = field(default_factory=list)
    warnings: list[dict[str, str]] = field(default_factory=list)
    # By component, or under the format's name if an SDK fails its check.
    failures: dict[str, RocstackError] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


def package_components(
    builder: Builder, components: Sequence[Component], options: PackageOptions, *, is_whole: bool
) -> PackageFiles:
    """`is_whole` says that the user asked for the graph, and not for components by name."""
    workspace, output = builder.workspace, options.output
    suffix = _checked_suffix(builder.stack, components, options)
    if options.metapackage is None and FORMATS[options.kind].is_managed:
        options = replace(options, metapackage=is_whole and len(components) > 1)
    signer = Signer(options.sign, for_rpm=options.kind == "rpm") if options.sign else None
    require_writable(output)
    shipment = build_shipment(builder, components, keep_going=options.keep_going)
    result = PackageFiles(failures=shipment.failures, skipped=shipment.skipped)
    if shipment.builds:
        cache = workspace.cache
        with cache.lock(f"repository-{key_of(str(output))}"), cache.scratch() as drafts:
            _Packaging(builder, options, suffix, signer, drafts, result).run(shipment.builds)
    result.warnings = workspace.warnings_json()
    return result


def _checked_suffix(stack: Stack, components: Sequence[Component], options: PackageOptions) -> str:
    """What follows each package's name, once the options have proved to fit."""
    if options.kind not in FORMATS:
        hint = did_you_mean(options.kind, FORMATS)
        raise InputError(f"there is no package format '{options.kind}'", kind="usage", hint=hint)
    for component in () if FORMATS[options.kind].write else components:
        exportable(stack, component.name)
    if not FORMATS[options.kind].is_managed:
        if options.metapackage or options.side_by_side:
            raise InputError("--metapackage and --side-by-side are for deb and rpm", kind="usage")
        return ""
    if options.side_by_side and stack.prefix == "/usr":
        hint = "give each release a --prefix of its own, such as /opt/rocm-7.2"
        raise InputError("two releases cannot share /usr", kind="usage", hint=hint)
    is_versioned = options.side_by_side is None and re.search(r"\d", stack.prefix)
    wanted = options.side_by_side or is_versioned
    return "-" + package_word(stack.prefix.removeprefix("/opt/")) if wanted else ""


class _Packaging:
    """One run. Nothing reaches the output folder until all is made."""

    def __init__(
        self,
        builder: Builder,
        options: PackageOptions,
        suffix: str,
        signer: Signer | None,
        drafts: Path,
        result: PackageFiles,
    ) -> None:
        self._builder, self._workspace = builder, builder.workspace
        self._options, self._output = options, options.output
        self._format = FORMATS[options.kind]
        self._suffix, self._signer = suffix, signer
        self._signed_by = signer.fingerprint if signer and options.kind == "rpm" else None
        self._drafts, self._result = drafts, result
        self._made: list[Path] = []
        self._releases: dict[str, Release] = {}
        tools = map(Relation.on, (*self._format.tools, *(["patchelf"] if suffix else [])))
        root = builder.roots.root(builder.roots.resolve(tools))
        self._tools = Tools(self._workspace.sandbox, root)

    def run(self, builds: Sequence[BuiltComponent]) -> None:
        self._drafts.chmod(0o755)
        releases = list(map(self._release_of, builds))
        if self._format.write:
            for built in builds:
                self._add_component(built)
        else:
            self._add_sdk(releases)
        if self._options.metapackage:
            self._add_metapackage(releases)
        if self._options.kind == "deb":
            self._add_index(max(release.epoch for release in releases))
        if self._signer:
            self._add_signatures(self._signer)
        deliver_files([path for path in self._made if self._is_new(path)], self._output)

    def _release_of(self, built: BuiltComponent) -> Release:
        builder, name, stack = self._builder, built.component.name, self._builder.stack
        if name not in self._releases:
            beside = [self._release_of(builder.done[n]) for n in runtime_needs(builder, built)]
            parts, folders = parts_of(built, stack), built.folders(stack)
            depends = (*built.depends, *(entry for folder in folders for entry in folder.depends))
            release = Release(
                built.component, stack, built.build, parts, depends, built.sonames, beside, folders
            )
            self._releases[name] = self._counted(replace(release, suffix=self._suffix))
        return self._releases[name]

    def _counted(self, release: Release) -> Release:
        """The same as the folder's newest package keeps its version; any other goes above it."""
        if not self._format.write:
            return release
        highest, files = release.version.highest_in(
            self._output, release.package, self._options.kind
        )
        is_same = earlier_record(files, content_key(release, self._signed_by)) is not None
        return replace(release, count=(highest if is_same else highest.following()).count)

    def _add_component(self, built: BuiltComponent) -> None:
        name, kind, reporter = built.component.name, self._options.kind, self._workspace.reporter
        release, validation = self._releases[name], self._validation(built)
        for text in folder_warnings(release) if self._format.is_managed else ():
            reporter.warning(text)
        key = content_key(release, self._signed_by)
        _, files = release.version.highest_in(self._output, release.package, kind)
        files = [path for path in files if path.parent == self._output]
        if (earlier := earlier_record(files, key)) and earlier.is_whole():
            self._result.packages += earlier.packages
            self._result.records.append(earlier.path)
            reporter.finished(name)
            return
        reporter.working(name, f"packaging as {kind}")
        with self._workspace.cache.scratch() as scratch:
            if self._format.is_managed:
                release = staged(self._tools, release, scratch / "staged")
            assert self._format.write
            packages = list(map(self._signed, self._format.write(self._tools, release, scratch)))
            records = write_records(release, packages, self._builder.done, key, validation)
            self._result.packages += self._keep(packages)
            self._result.records.append(self._keep(records)[-1])
        reporter.finished(name)

    def _add_sdk(self, releases: Sequence[Release]) -> None:
        result, kind = self._result, self._options.kind
        with self._workspace.cache.scratch() as scratch:
            left_out = [*result.failures, *result.skipped]
            made = make_sdk(self._builder, self._tools, releases, left_out, kind, scratch)
            result.packages += self._keep([made.package])
            result.records.append(self._keep(made.records)[-1])
        if made.failure:
            result.failures[kind] = made.failure

    def _add_metapackage(self, releases: Sequence[Release]) -> None:
        if self._result.failures:
            self._workspace.reporter.warning("there is no metapackage, since it would lack parts")
            return
        kind = self._options.kind
        version, same = metapackage_version(releases, kind, self._output, self._signed_by)
        with self._workspace.cache.scratch() as scratch:
            self._result.packages += same[:1] or self._keep(
                [self._signed(make_metapackage(self._tools, releases, kind, version, scratch))]
            )

    def _add_index(self, epoch: int) -> None:
        tools, output = self._tools, self._output
        index = write_apt_index(tools.sandbox, tools.root, self._drafts, epoch, output)
        self._result.index = self._keep(index)
        was_signed = any((output / name).exists() for name in SIGNATURES)
        if was_signed and not self._signer and any(map(self._is_new, index)):
            self._workspace.reporter.warning(
                f"the index in {output} is new, so sign its Release again, or add --sign KEY"
            )

    def _add_signatures(self, signer: Signer) -> None:
        files = [signer.public_key(self._drafts)]
        if self._options.kind == "deb":
            files += signer.apt_index(self._drafts / "Release", self._output)
        for package in () if self._format.is_managed else self._result.packages:
            if not (draft := self._drafts / package.name).exists():
                draft.symlink_to(package)
            files.append(signer.detached(draft, f"{package.name}.asc", self._output))
        self._result.signatures = self._keep(files)

    def _signed(self, package: Path) -> Path:
        if self._signer and self._signed_by:
            self._signer.rpm(package)
        return package

    def _validation(self, built: BuiltComponent) -> dict[str, object]:
        findings = ResultChecker(self._builder).of_component(built)
        for finding in findings:
            self._workspace.reporter.warning(f"{built.component.name}: {finding['message']}")
        return {"passed": not findings, "findings": findings}

    def _keep(self, files: Sequence[Path]) -> list[Path]:
        """Put them among the drafts, and return the paths that they will have."""
        self._made += [path.replace(self._drafts / path.name) for path in files]
        return [self._output / path.name for path in files]

    def _is_new(self, draft: Path) -> bool:
        there = self._output / draft.name
        return not there.is_file() or not filecmp.cmp(draft, there, shallow=False)
