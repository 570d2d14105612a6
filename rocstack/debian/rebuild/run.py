"""A rebuild from end to end: the targets, then what build-depends on them, then the repository."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from rocstack.building.extra_packages import offering, with_extra_packages
from rocstack.debian.rebuild.builder import BuildChoices, SourceBuilder
from rocstack.debian.rebuild.chain import Chain, CycleBreak, Outcome
from rocstack.debian.rebuild.declared import declared_stanzas, laid_over, stanza_of
from rocstack.debian.rebuild.repository import check_folder, publish
from rocstack.debian.rebuild.reverse import ReverseResult, rebuild_dependents
from rocstack.debian.rebuild.review import Difference, differences, lintian_tags
from rocstack.debian.rebuild.versions import NewVersion
from rocstack.debian.source_cycles import in_build_order
from rocstack.debian.targets import Target, sources_indexes
from rocstack.distro.archive.packages_index import BinaryStanza, read_binaries
from rocstack.distro.archive.source_graph import SourceGraph, not_built
from rocstack.distro.archive.source_packages import BuildMode, SourceStanza
from rocstack.distro.archive.sources_index import load_source_graph, source_graph
from rocstack.execution.workspace import Workspace
from rocstack.model.extra_package import ExtraPackage
from rocstack.model.stack import Container
from rocstack.util.errors import InputError


@dataclass(frozen=True, kw_only=True)
class RebuildRequest:
    """What to rebuild, and how. `among` and `maintainers` narrow what `reverse` looks at."""

    targets: Sequence[Target]
    output: Path
    extra_packages: Sequence[Path] = ()
    profiles: Sequence[str] = ()
    build_options: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    gpu: Sequence[str] = ()
    binnmu: int | None = None
    suffix: str | None = None
    lintian: bool = False
    compare: bool = False
    arch_only: bool = False
    cycles: CycleBreak = "auto"
    reverse: bool = False
    among: Sequence[Target] = ()
    maintainers: Sequence[str] = ()
    dry_run: bool = False

    def __post_init__(self) -> None:
        if not (self.targets or (self.reverse and self.extra_packages)):
            hint = "give a .dsc, a source tree or a name; or --reverse with --extra-package"
            raise InputError("there is nothing to rebuild", kind="usage", hint=hint)
        if (self.among or self.maintainers) and not self.reverse:
            raise InputError("--among and --maintainer need --reverse", kind="usage")


@dataclass(frozen=True)
class RebuildResult:
    """Each source's outcome, in build order. `index` is empty where nothing was published."""

    request: RebuildRequest
    outcomes: dict[str, Outcome]
    reverse: ReverseResult | None = None
    index: Sequence[Path] = field(default_factory=tuple)
    # By source, where they were asked for.
    lintian: dict[str, list[str]] = field(default_factory=dict)
    differences: dict[str, dict[str, Difference]] = field(default_factory=dict)


def run_rebuild(
    workspace: Workspace, container: Container, request: RebuildRequest
) -> RebuildResult:
    if workspace.settings.scheduler:
        raise InputError("rebuild does not work with --scheduler", kind="usage")
    if not request.dry_run:
        check_folder(request.output)
    extras = with_extra_packages(workspace, container, request.extra_packages).extra_packages
    options = [word for word in request.build_options if not word.startswith("parallel=")]
    options += request.env.get("DEB_BUILD_OPTIONS", "").split()
    env = {**request.env, **({"DEB_BUILD_OPTIONS": " ".join(options)} if options else {})}
    choices = BuildChoices(request.gpu, env, NewVersion(request.binnmu or 0, request.suffix or ""))
    with workspace.cache.scratch() as scratch:
        rebuild = _Rebuild(SourceBuilder(workspace, container, scratch, choices), request, extras)
        result = rebuild.run()
    uploads = {name: each.upload for name, each in result.outcomes.items() if each.upload}
    used = {name for upload in uploads.values() for name in upload.against}
    if extras and len(uploads) == len(result.outcomes) and used.isdisjoint(p.name for p in extras):
        workspace.reporter.warning("no build has installed any package of --extra-package")
    result.outcomes.update(rebuild.skipped)
    if uploads:
        result = replace(
            result, index=publish(workspace, container, uploads.values(), request.output)
        )
    roots = workspace.roots(container)
    for name, upload in uploads.items() if request.lintian or request.compare else ():
        workspace.reporter.working(name, "checking its packages")
        if request.lintian:
            result.lintian[name] = lintian_tags(workspace, roots, upload)
        if request.compare:
            result.differences[name] = differences(workspace, roots, upload, rebuild.replaced(name))
        workspace.reporter.finished(name)
    return result


class _Rebuild:
    """The sources of one request, opened and checked before anything is built."""

    def __init__(
        self, builder: SourceBuilder, request: RebuildRequest, extras: Sequence[ExtraPackage]
    ) -> None:
        self._builder, self._request, self._extras = builder, request, extras
        self._roots = builder.workspace.roots(builder.container)
        arch_only = request.arch_only or bool(request.binnmu)
        self._mode = BuildMode(
            self._roots.base.architecture, frozenset(request.profiles), arch_only
        )
        # The sources that have nothing to build here.
        self.skipped: dict[str, Outcome] = {}
        self._declared: dict[str, BinaryStanza] = {}
        self._targets = self._open(request.targets)
        for outcome in self.skipped.values() if self._mode.arch_only and not self._targets else ():
            raise InputError(outcome.reason, hint="leave out --arch-only and --binnmu")
        self._own = self._open(target for target in request.among if isinstance(target, Path))

    def run(self) -> RebuildResult:
        request, builder = self._request, self._builder
        # A single source has no order, and the archive's index takes a second to read.
        archive = self._archive if len(self._targets) > 1 else {}
        binaries = laid_over(archive, [*map(stanza_of, self._extras), *self._declared.values()])
        graph = source_graph(self._targets.values(), self._mode, binaries)
        # Before any build, since a name in `among` may be wrong.
        candidates = self._candidates() if request.reverse else []
        if request.dry_run:
            outcomes = self._listed(graph, "it would be built")
        else:
            outcomes = Chain(graph, builder, request.cycles, self._extras).run()
        if not request.reverse:
            return RebuildResult(request, outcomes)
        uploads = [outcome.upload for outcome in outcomes.values() if outcome.upload]
        fresh = [package for upload in uploads for package in upload.packages]
        dropped = self._dropped(fresh)
        dependents = self._dependents(candidates, fresh, dropped)
        if request.dry_run:
            outcomes |= self._listed(dependents, "it would be built against the new packages")
        elif len(uploads) < len(outcomes):
            outcomes |= self._listed(dependents, "the new packages did not all build")
        else:
            # Beside targets, the extra packages are part of the surroundings, before and after.
            if self._targets:
                builder.container = offering(builder.container, self._extras)
            in_archive = dependents.sources.keys() - self._own.keys()
            new = fresh if self._targets else self._extras
            as_before, builder.dropped = copy(builder), dropped
            found = rebuild_dependents(
                dependents, builder, new, in_archive, request.cycles, as_before
            )
            return RebuildResult(request, outcomes | dict(found.outcomes), found)
        return RebuildResult(request, outcomes)

    def replaced(self, name: str) -> list[BinaryStanza]:
        """The archive's packages that such a build of this source stands for."""
        return [each for each in self._current(name) if self._mode.builds(each.architecture)]

    def _current(self, name: str) -> list[BinaryStanza]:
        """A source's packages in the archive, without those that older versions have left."""
        own = [each for each in self._archive.values() if each.source == name]
        newest = max((each.parsed(each.source_version) for each in own), default=None)
        return [each for each in own if each.parsed(each.source_version) == newest]

    def _dropped(self, fresh: Sequence[ExtraPackage]) -> dict[str, BinaryStanza]:
        """The targets' packages in the archive that they neither build nor provide any more."""
        controls = (self._builder.controls[name] for name in self._targets)
        kept = {each["package"].strip() for control in controls for each in control.binaries()}
        for package in (*self._declared.values(), *map(stanza_of, fresh)):
            kept.update([package.name, *(name for name, _ in package.provided)])
        old = (each for name in self._targets for each in self._current(name))
        return {each.name: each for each in old if each.name not in kept}

    @cached_property
    def _archive(self) -> Mapping[str, BinaryStanza]:
        indexes = self._roots.index_file("Packages")
        return read_binaries(indexes, self._mode.architecture, may_be_empty=indexes).packages

    def _open(self, targets: Iterable[Target]) -> dict[str, SourceStanza]:
        builder, opened = self._builder, {}
        for target in targets:
            source = builder.open(target)
            if not any(map(self._mode.builds, source.dsc.architectures)):
                refusal = not_built(source.dsc.name, source.dsc.architectures, self._mode)
                self.skipped[source.dsc.name] = Outcome("skipped", reason=refusal.message)
                continue
            if source.tree and self._request.output.is_relative_to(source.tree.resolve()):
                builder.workspace.reporter.warning(
                    f"--output lies in {source.tree}, so the next run will find that tree changed"
                )
            control = builder.controls[source.dsc.name]
            opened[source.dsc.name], binaries = declared_stanzas(source.dsc, control, self._mode)
            for binary in binaries:
                if (
                    first := self._declared.setdefault(binary.name, binary)
                ).source != binary.source:
                    message = f"{first.source} and {binary.source} both build {binary.name}"
                    raise InputError(message, hint="rebuild them one at a time")
        return opened

    def _candidates(self) -> list[SourceStanza]:
        """The sources among which to look for reverse build dependencies."""
        request = self._request
        names = [target for target in request.among if isinstance(target, str)]
        chosen = {}
        if names or request.maintainers or not request.among:
            indexes = sources_indexes(self._roots)
            suite = load_source_graph(indexes, self._mode, may_be_empty=indexes)
            wanted = [*map(suite.canonical, names), *suite.maintained_by(request.maintainers)]
            chosen = {name: suite.sources[name] for name in wanted or suite.sources}
        return [s for name, s in (chosen | self._own).items() if name not in self._targets]

    def _dependents(
        self,
        candidates: Sequence[SourceStanza],
        fresh: Sequence[ExtraPackage],
        dropped: Collection[str],
    ) -> SourceGraph:
        newer = [*map(stanza_of, self._extras), *self._declared.values(), *map(stanza_of, fresh)]
        binaries = laid_over(self._archive, newer)
        new = {binary for source in self._targets.values() for binary in source.binaries}
        new |= {package.name for package in (fresh if self._targets else self._extras)}
        users = source_graph(candidates, self._mode, binaries).users({*new, *dropped}, base=False)
        packages = (*self._archive.values(), *self._declared.values())
        users += [each.source for each in packages if any(map(each.depends_on, dropped))]
        reporter, found = self._builder.workspace.reporter, set(users)
        if self._request.among:
            named = {*self._own, *filter(lambda each: isinstance(each, str), self._request.among)}
            for source in candidates:
                if source.name in named - found:
                    reporter.warning(f"{source.name} does not build-depend on the new packages")
        return source_graph([s for s in candidates if s.name in found], self._mode, binaries)

    def _listed(self, graph: SourceGraph, reason: str) -> dict[str, Outcome]:
        return dict.fromkeys(
            in_build_order(graph, graph.sources), Outcome("skipped", reason=reason)
        )
