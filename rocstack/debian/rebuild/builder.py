"""Building one source package of a chain, or finding that it has been built."""

import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from rocstack.building.builder import Builder
from rocstack.building.explain.explanation import explain_failure
from rocstack.building.extra_packages import extra_package, offering
from rocstack.building.schedule import run_graph
from rocstack.debian.build_root import BuildRoot
from rocstack.debian.control_file import ControlFile
from rocstack.debian.packaging_files import CONTROL, read_packaging
from rocstack.debian.rebuild.build import UploadBuild, upload_of
from rocstack.debian.rebuild.chain import Upload
from rocstack.debian.source_build import NO_HOME
from rocstack.debian.targets import SourcePackage, Target, open_source
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.plan import Plan, Unsatisfiable
from rocstack.execution.executor import Attempt, RunRequest
from rocstack.execution.workspace import Workspace
from rocstack.model.audit import BuildKind
from rocstack.model.extra_package import ExtraPackage
from rocstack.model.requirements import Requirements
from rocstack.model.stack import Container, Stack
from rocstack.util.errors import BuildError, InputError, RocstackError
from rocstack.util.units import format_duration

T = TypeVar("T")


class SourceBuilder:
    """The builder of source packages on one container.

    A name that was not opened before is fetched from the distribution when it is first needed.
    """

    def __init__(
        self, workspace: Workspace, container: Container, scratch: Path, options: Sequence[str] = ()
    ) -> None:
        self.workspace = workspace
        self.container = container
        self._scratch = scratch
        self._env = {"DEB_BUILD_OPTIONS": " ".join(options)} if options else {}
        self._sources: dict[str, SourcePackage] = {}
        self._targets: dict[str, Target] = {}
        self._roots: dict[str, BuildRoot] = {}
        self.controls: dict[str, ControlFile] = {}

    def open(self, target: Target) -> SourcePackage:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        source = open_source(self.workspace, self.container, target, folder)
        name = source.dsc.name
        first = self._targets.setdefault(name, target)
        if _identity(first) != _identity(target):
            message = f"{first} and {target} are both the source package {name}"
            raise InputError(message, kind="usage", hint="give one of them")
        control = read_packaging(self.workspace, self.container, source)[CONTROL]
        base = self.workspace.roots(self.container).base
        self.controls[name] = ControlFile(control)
        self._roots[name] = BuildRoot.of(source.dsc, self.controls[name], base)
        return self._sources.setdefault(name, source)

    def from_archive(self, name: str, mode: BuildMode, offered: Sequence[ExtraPackage]) -> set[str]:
        plan = self._plan(self._builder(offered), self._buildable(name, mode))[1]
        return plan.debs.keys() - plan.local.keys()

    def build(self, name: str, mode: BuildMode, offered: Sequence[ExtraPackage]) -> Upload:
        workspace, builder, started = self.workspace, self._builder(offered), time.monotonic()
        buildable, plan = self._plan(builder, self._buildable(name, mode))
        if buildable.requirements != self._declared(buildable, alternatives=False):
            workspace.reporter.warning(
                f"{name} takes a later alternative of its Build-Depends, as no build daemon would"
            )
        spec, products = builder.planner.spec(buildable, plan), builder.products

        def run(output: Path, log: Path) -> Attempt:
            attempt = workspace.executor.run(RunRequest("build", spec), output, log)
            builder.journal.note_attempt(name, attempt)
            if attempt.failure:
                error = explain_failure(
                    workspace, builder.stack, builder.journal, spec, attempt.failure
                )
                raise _with_pointer(name, error)
            builder.journal.note_inputs(spec)
            return attempt

        product, ran = products.obtain(buildable, spec, run)
        products.keep(name, product)
        took = format_duration(time.monotonic() - started)
        workspace.reporter.finished(name, f"built in {took}" if ran else None)
        debs = [package.deb for package in product.packages]
        return Upload(
            buildable.version,
            [extra_package(deb.path, deb.sha256, deb.control) for deb in debs],
            upload_of(product.build),
            product.build.log,
            sorted(plan.local),
            ran,
        )

    def side_by_side(
        self, names: Collection[str], work: Callable[[str], T]
    ) -> Mapping[str, T | RocstackError | None]:
        return run_graph(self.workspace, dict.fromkeys(names, ()), work, keep_going=True)

    def _buildable(self, name: str, mode: BuildMode) -> UploadBuild:
        kind = BuildKind("any" if mode.arch_only else "binary", tuple(sorted(mode.profiles)))
        return UploadBuild(self._sources.get(name) or self.open(name), kind, self._env)

    def _declared(self, buildable: UploadBuild, *, alternatives: bool) -> Requirements:
        root = replace(self._roots[buildable.name], alternatives=alternatives)
        return root.declared(buildable.kind)

    def _builder(self, offered: Iterable[ExtraPackage]) -> Builder:
        return Builder(self.workspace, Stack("rebuild", offering(self.container, offered), {}))

    def _plan(self, builder: Builder, buildable: UploadBuild) -> tuple[UploadBuild, Plan]:
        strict, lenient = (self._declared(buildable, alternatives=each) for each in (False, True))
        try:
            with suppress(Unsatisfiable) if strict != lenient else nullcontext():
                return buildable.requiring(strict), builder.planner.plan(strict)
            return buildable.requiring(lenient), builder.planner.plan(lenient)
        except Unsatisfiable as error:
            error.hint = (
                "check its Build-Depends; add the source of what is lacking to the command, "
                "or give its .deb with --extra-package"
            )
            raise


def _with_pointer(name: str, error: BuildError) -> BuildError:
    if error.kind not in MACHINE_FAULTS:
        error.hint = f"{error.hint}; 'rocstack shell {name} --failed' enters the build"
        if any(NO_HOME in line for line in error.evidence):
            error.notes += ("HOME does not exist, as on a build daemon (Policy 4.9)",)
    return error


def _identity(target: Target) -> Target:
    return target.resolve() if isinstance(target, Path) else target
