"""All warnings about a build. They are found once, and stored beside the checks of results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.building.packager import BinaryPackage
from rocstack.building.planner import Planner
from rocstack.building.products import BuiltComponent
from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.build_warning import BuildWarning
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.store.builds import StoredBuild
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError, MachineError
from rocstack.util.keys import key_of

# Raise it when the same build would get other warnings.
_RULES = 1


def last_warnings(cache: Cache, build: StoredBuild) -> list[BuildWarning]:
    """Those that the last run gave for a build. Finding them anew would take its root."""
    record = read_record(_last(cache, build)) or {}
    return [BuildWarning(**each) for each in record.get("warnings", ())]


def _last(cache: Cache, build: StoredBuild) -> Path:
    return cache.path(Area.CHECKS, f"{key_of(['last warnings', build.key, build.digest])}.json")


@dataclass(frozen=True)
class Reviewer:
    """The search for what is suspect in a stack's builds. What it finds goes to the workspace."""

    workspace: Workspace
    planner: Planner
    stack: Stack

    def review_component(self, built: BuiltComponent, *, try_out: bool = True) -> None:
        component, package = built.component, BinaryPackage(built.package, built.depends)
        others = (*component.needs, *component.runtime_needs)
        self.review(
            component.name, built.build, package, others, bool(component.gpu), try_out=try_out
        )

    def review(
        self,
        name: str,
        build: StoredBuild,
        package: BinaryPackage,
        components: Sequence[str],
        takes_targets: bool,
        *,
        try_out: bool = True,
    ) -> None:
        """`package` holds `build`, and may draw on the built `components`.

        To `try_out` its headers and CMake config may take a new root, and so downloads.
        """
        components = (*components, *build.record["inputs"]["component"])
        identity = [build.key, build.digest]
        node = self.stack.nodes.get(name)
        own = self.stack.targets(node.gpu) if isinstance(node, Component) else ()
        targets = own or self.stack.gpu
        found = self._stored(
            [*identity, targets, takes_targets],
            lambda: self._of_build(build, targets, takes_targets),
        )
        self.workspace.warn([name], found)
        beside = [other.package.sha256 for other in self.planner.built_closure(components)]
        try:
            found = self._stored(
                [*identity, package.deb.sha256, beside],
                (lambda: self._of_use(build, package, components)) if try_out else None,
            )
        except (BuildError, MachineError) as error:
            # The build itself is sound, and the next run tries again.
            problem = f"{name}: its headers and CMake config were not tried: {error.message}"
            self.workspace.reporter.warning(problem)
        else:
            self.workspace.warn([name], found)
        cache, every = self.workspace.cache, self.workspace.warnings.get(name, [])
        if every != last_warnings(cache, build):
            write_record(_last(cache, build), {"warnings": [each.to_json() for each in every]})

    def review_targets(self, edges: ordering.Edges) -> None:
        """Before any of these is built: whether the targets that the user gave reach one."""
        stack = self.stack
        nodes = (stack.nodes[name] for name in edges)
        if stack.gpu_given and not any(isinstance(n, Component) and n.gpu for n in nodes):
            needed = {need for needs in edges.values() for need in needs}
            message = (
                f"--gpu {','.join(stack.gpu)} reached nothing, and changes no result: "
                "nothing that is built from source here has 'gpu' in its manifest"
            )
            self.workspace.warn(
                sorted(edges.keys() - needed), [BuildWarning("gpu-unused", message)]
            )

    def _stored(
        self, inputs: object, find: Callable[[], Iterable[BuildWarning]] | None
    ) -> list[BuildWarning]:
        path = self.workspace.cache.path(
            Area.CHECKS, f"{key_of(['warnings', _RULES, inputs])}.json"
        )
        if (record := read_record(path)) is None:
            if find is None:
                return []
            write_record(path, record := {"warnings": [each.to_json() for each in find()]})
        return [BuildWarning(**each) for each in record["warnings"]]

    def _of_build(
        self, build: StoredBuild, targets: Sequence[str], takes_targets: bool
    ) -> Iterator[BuildWarning]:
        from rocstack.building.warnings.git_calls import git_warnings
        from rocstack.building.warnings.gpu_code import gpu_warnings
        from rocstack.building.warnings.lfs import lfs_warnings

        inputs, cache = build.record["inputs"], self.workspace.cache
        # A build from the shared cache comes without its source, which is not fetched for this.
        sources = (inputs["source"], *inputs["extra source"].values())
        yield from lfs_warnings(build, [cache.path(Area.SOURCES, key) / "tree" for key in sources])
        yield from git_warnings(build.log)
        yield from gpu_warnings(build.tree, targets, passed_on=takes_targets)

    def _of_use(
        self, build: StoredBuild, package: BinaryPackage, components: Sequence[str]
    ) -> list[BuildWarning]:
        from rocstack.building.warnings.consumer import Consumer

        workspace, planner = self.workspace, self.planner
        return Consumer(workspace, planner, self.stack, build, package, components).warnings()
