"""Building one source package of a chain, or finding that it has been built."""

import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from rocstack.building.builder import Builder
from rocstack.building.extra_packages import extra_package, offering
from rocstack.building.schedule import run_graph
from rocstack.debian import gpu_targets
from rocstack.debian.build_root import LATER_ALTERNATIVE, BuildRoot
from rocstack.debian.control_file import ControlFile
from rocstack.debian.packaging_files import CONTROL, RULES, read_packaging
from rocstack.debian.rebuild.build import UploadBuild, upload_of
from rocstack.debian.rebuild.chain import Upload
from rocstack.debian.rebuild.declared import stanza_of
from rocstack.debian.rebuild.versions import NewVersion
from rocstack.debian.source_build import NO_HOME
from rocstack.debian.targets import SourcePackage, Target, copy_originals, open_source
from rocstack.distro.archive.packages_index import BinaryStanza
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.plan import Plan, Unsatisfiable
from rocstack.execution.executor import Attempt
from rocstack.execution.workspace import Workspace
from rocstack.model.audit import BuildKind
from rocstack.model.extra_package import ExtraPackage
from rocstack.model.relations import parse_relations
from rocstack.model.stack import Container, Stack
from rocstack.sources.ignored import ignored_paths
from rocstack.util.diffs import unified_diff
from rocstack.util.errors import BuildError, InputError, RocstackError
from rocstack.util.units import format_duration

T = TypeVar("T")


class BuildChoices(NamedTuple):
    """What the user has chosen for every build."""

    gpu: Sequence[str]
    env: Mapping[str, str]
    version: NewVersion


class SourceBuilder:
    """The builder of source packages on one container.

    A name that was not opened before is fetched from the distribution when it is first needed.
    """

    def __init__(
        self, workspace: Workspace, container: Container, scratch: Path, choices: BuildChoices
    ) -> None:
        self.workspace = workspace
        self.container = container
        self.controls: dict[str, ControlFile] = {}
        # The archive's packages that a new upload no longer builds.
        self.dropped: Mapping[str, BinaryStanza] = {}
        self._scratch, self._choices = scratch, choices
        self._builds: dict[str, UploadBuild] = {}
        self._targets: dict[str, Target] = {}
        self._roots: dict[str, BuildRoot] = {}

    def open(self, target: Target) -> SourcePackage:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        source = open_source(self.workspace, self.container, target, folder)
        name = source.dsc.name
        first = self._targets.setdefault(name, target)
        if _identity(first) != _identity(target):
            message = f"{first} and {target} are both the source package {name}"
            raise InputError(message, kind="usage", hint="give one of them")
        files = read_packaging(self.workspace, self.container, source)
        base = self.workspace.roots(self.container).base
        self.controls[name] = ControlFile(files[CONTROL])
        self._roots[name] = BuildRoot.of(source.dsc, self.controls[name], base)
        return self._builds.setdefault(name, self._build_of(source, files[RULES])).source

    def _build_of(self, source: SourcePackage, rules: str) -> UploadBuild:
        gpu, env, new = self._choices
        patch = unified_diff(
            rules, gpu_targets.rules_for(rules, gpu), f"a/{RULES}", f"b/{RULES}", 0
        )
        build = UploadBuild(
            source, env=gpu_targets.variables_for(gpu) | {**env}, patch=patch, new=new
        )
        if new.binnmu or not source.is_unpacked:
            return build
        originals = Path(tempfile.mkdtemp(dir=self._scratch))
        has_originals = copy_originals(source.dsc, source.folder, originals)
        ignored = tuple(map(str, ignored_paths(source.folder)))
        return replace(build, originals=originals if has_originals else None, ignored=ignored)

    def from_archive(self, name: str, mode: BuildMode, offered: Sequence[ExtraPackage]) -> set[str]:
        plan = self._plan(self._builder(offered), self._buildable(name, mode))[-1]
        return plan.debs.keys() - plan.local.keys()

    def build(self, name: str, mode: BuildMode, offered: Sequence[ExtraPackage]) -> Upload:
        workspace, builder, started = self.workspace, self._builder(offered), time.monotonic()
        buildable, root, plan = self._plan(builder, self._buildable(name, mode))
        if root.is_lenient:
            workspace.reporter.warning(f"{name} {LATER_ALTERNATIVE}")
        spec, products = builder.planner.spec(buildable, plan), builder.products

        def run(output: Path, log: Path) -> Attempt:
            try:
                attempt = builder.run(spec, output, log)
            except BuildError as error:
                if any(NO_HOME in line for line in error.evidence):
                    error.notes += ("HOME does not exist, as on a build daemon (Policy 4.9)",)
                raise
            builder.journal.note_inputs(spec)
            return attempt

        product, ran = products.obtain(buildable, spec, run)
        products.keep(name, product)
        took = format_duration(time.monotonic() - started)
        workspace.reporter.finished(name, f"built in {took}" if ran else None)
        debs = [package.deb for package in product.packages]
        packages = [extra_package(deb.path, deb.sha256, deb.control) for deb in debs]
        files, log = upload_of(product.build), product.build.log
        self._check_depends(packages, log)
        if not (buildable.new.binnmu or any(file.suffix == ".dsc" for file in files)):
            workspace.reporter.warning(f"no source package could be made of {name}; see {log}")
        return Upload(buildable.version, packages, files, log, sorted(plan.local), ran)

    def side_by_side(
        self, names: Collection[str], work: Callable[[str], T]
    ) -> Mapping[str, T | RocstackError | None]:
        return run_graph(self.workspace, dict.fromkeys(names, ()), work, keep_going=True)

    def _check_depends(self, packages: Sequence[ExtraPackage], log: Path) -> None:
        for package in map(stanza_of, packages if self.dropped else ()):
            for entry in parse_relations(package.depends):
                if all(choice.name in self.dropped for choice in entry.alternatives):
                    gone = _no_longer_built(self.dropped[entry.name])
                    error = BuildError(
                        f"{package.name} depends on {gone}", kind="missing-dependency"
                    )
                    error.log = str(log)
                    raise error

    def _buildable(self, name: str, mode: BuildMode) -> UploadBuild:
        kind = BuildKind("any" if mode.arch_only else "binary", tuple(sorted(mode.profiles)))
        if name not in self._builds:
            self.open(name)
        return replace(self._builds[name], kind=kind)

    def _builder(self, offered: Iterable[ExtraPackage]) -> Builder:
        return Builder(self.workspace, Stack("rebuild", offering(self.container, offered), {}))

    def _plan(self, builder: Builder, build: UploadBuild) -> tuple[UploadBuild, BuildRoot, Plan]:
        root, resolve = self._roots[build.name], builder.planner.plan
        root = root.settled(self.container, lambda each: each.declared(build.kind), resolve)
        required = root.declared(build.kind)
        # Other packages may still pull in a library that was dropped, until they are rebuilt too.
        named = {choice.name for entry in required.relations for choice in entry.alternatives}
        gone = [each for name, each in self.dropped.items() if name in named]
        barred = parse_relations(",".join(f"{each.name} (= {each.version})" for each in gone))
        required = replace(required, conflicts=required.conflicts + barred)
        try:
            return build.requiring(required), root, resolve(required)
        except Unsatisfiable as error:
            if gone:
                error.message = f"it build-depends on {_no_longer_built(gone[0])}"
            error.hint = (
                "check its Build-Depends; add the source of what is lacking to the command, "
                "or give its .deb with --extra-package"
            )
            raise


def _no_longer_built(package: BinaryStanza) -> str:
    return f"{package.name}, which {package.source} no longer builds"


def _identity(target: Target) -> Target:
    return target.resolve() if isinstance(target, Path) else target
