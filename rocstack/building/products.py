"""Finished builds with their packages: finding them, storing them and sharing them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

from rocstack.building.buildable import Buildable
from rocstack.building.packager import BinaryPackage, DamagedBuild, Packager
from rocstack.distro.folder_deb import depends_of
from rocstack.distro.plan import LocalPackage
from rocstack.execution.executor import Activity, Attempt
from rocstack.execution.spec import BuildSpec
from rocstack.execution.workspace import Workspace
from rocstack.model.folder import Folder
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.store.builds import StoredBuild
from rocstack.store.cache import mark_used


@dataclass(frozen=True)
class Product:
    """A stored build and its packages."""

    build: StoredBuild
    packages: Sequence[BinaryPackage]

    @property
    def depends(self) -> list[str]:
        """What the packages need to run, besides each other."""
        names = {relation.name for package in self.packages for relation in package.depends}
        return sorted(names - {package.deb.name for package in self.packages})


@dataclass(frozen=True)
class BuiltComponent:
    """A component's build, and the .deb in which it reaches its dependents."""

    component: Component
    build: StoredBuild
    package: LocalPackage
    depends: tuple[Relation, ...]
    sonames: tuple[str, ...]

    def folders(self, stack: Stack) -> list[Folder]:
        """The installed folders that it links against, or that its manifest says it runs with."""
        names = {relation.name for relation in depends_of(self.package)} if stack.folders() else ()
        return [folder for folder in stack.folders() if folder.package in names]

    @property
    def entries(self) -> dict[Area, str]:
        """Its key in each area of the cache."""
        return {Area.BUILDS: self.build.key, Area.PACKAGES: self.package.path.parent.name}


class Products:
    """The build store, as one run sees it. `components` collects those that it has settled on."""

    def __init__(self, workspace: Workspace) -> None:
        self.components: dict[str, BuiltComponent] = {}
        self._workspace = workspace
        self._packager = Packager(workspace, self._packages)

    def locked(self, spec: BuildSpec) -> AbstractContextManager[None]:
        """Hold this to find, make or store the build."""
        reporter = self._workspace.reporter
        return self._workspace.cache.entry_lock(
            Area.BUILDS,
            spec.key,
            waiting=lambda: reporter.working(spec.name, "waiting for another run"),
        )

    def log_path(self, spec: BuildSpec) -> Path:
        """Where a run writes. A failed run's log stays there; a good one's goes with the build."""
        return self._workspace.cache.path(Area.LOGS, f"{spec.name}-{spec.key[:8]}.log")

    def find(self, buildable: Buildable, spec: BuildSpec) -> Product | None:
        """The stored build, packaged anew if only its packages are out of date."""
        workspace = self._workspace
        build, shared = workspace.builds.find(spec.key), workspace.shared
        if build is None and shared and shared.pull(Area.BUILDS, spec.key, spec.name):
            build = workspace.builds.find(spec.key)
        if build is None or (build.may_hold_replays and not workspace.settings.reuse):
            return None
        try:
            return Product(build, buildable.packages(spec, build, self._packager))
        except DamagedBuild:
            workspace.reporter.warning(f"the stored {spec.name} is damaged")
            return None

    def obtain(
        self, buildable: Buildable, spec: BuildSpec, run: Callable[[Path, Path], Attempt]
    ) -> tuple[Product, bool]:
        """The stored build, or else a new one, and whether it is new.

        `run` gets the folder for its output and the path of its log, and raises if it fails.
        """
        with self.locked(spec):
            if product := self.find(buildable, spec):
                return product, False
            with self._workspace.cache.scratch() as output:
                log = self.log_path(spec)
                return self._add(buildable, spec, run(output, log), output, log), True

    def _add(
        self, buildable: Buildable, spec: BuildSpec, attempt: Attempt, output: Path, log: Path
    ) -> Product:
        """Move a good run's output into the store, and package it."""
        workspace, seen = self._workspace, attempt.activity or Activity()
        facts = {
            "component": spec.name,
            "version": spec.version,
            "inputs": spec.inputs,
            "epoch": workspace.sources(spec.container).tree(spec.recipe.source).epoch,
            "reused": attempt.reused,
            "resumed_replays": attempt.resumed_replays,
            "tracer_cpu_seconds": seen.tracer_cpu_seconds,
            "serial_cpu_seconds": seen.serial_cpu_seconds,
            **asdict(attempt.measures),
        }
        build = workspace.builds.add(spec.key, output, attempt.listing, log, facts)
        log.unlink()
        return Product(build, buildable.packages(spec, build, self._packager))

    def settle(self, component: Component, product: Product) -> BuiltComponent:
        """Make `product` the copy of the component that later builds get."""
        (package,) = product.packages
        built = BuiltComponent(
            component, product.build, package.deb, package.depends, package.sonames
        )
        self.components[component.name] = built
        return built

    def keep(self, name: str, product: Product) -> None:
        """Mark it as used, and give it to the shared cache."""
        workspace, key = self._workspace, product.build.key
        entries = [(Area.BUILDS, key)]
        entries += [(Area.PACKAGES, package.entry) for package in product.packages if package.entry]
        mark_used(*(workspace.cache.path(*entry) for entry in [*entries, (Area.REFERENCES, key)]))
        for area, entry in entries if workspace.shared else ():
            assert workspace.shared
            workspace.shared.push(area, entry, name)

    def _packages(self) -> list[BinaryPackage]:
        built = list(self.components.values())
        return [BinaryPackage(each.package, each.depends, each.sonames) for each in built]
