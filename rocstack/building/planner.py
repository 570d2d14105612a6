"""From something to build to its spec: the resolved root, and all the inputs of its key."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from rocstack.building.buildable import Buildable
from rocstack.building.products import BuiltComponent
from rocstack.building.snapshots import Snapshots
from rocstack.distro.plan import LocalPackage, Plan
from rocstack.execution.spec import BuildSpec
from rocstack.graph import ordering
from rocstack.model.recipe import with_run_env
from rocstack.model.requirements import Requirements
from rocstack.model.stack import Stack
from rocstack.roots.roots import Roots
from rocstack.sandbox.protocol import BASE_ENV
from rocstack.util.keys import METHOD


class Planner:
    """The maker of specs.

    The components that a build requires must be among the `built` by then.
    """

    def __init__(
        self,
        stack: Stack,
        roots: Roots,
        snapshots: Snapshots,
        built: Mapping[str, BuiltComponent],
    ) -> None:
        self.roots = roots
        self._stack = stack
        self._edges = stack.edges()
        self._snapshots = snapshots
        self._built = built

    def built_closure(self, components: Iterable[str]) -> list[BuiltComponent]:
        """The built components that these could pull in, also by a need that was discovered."""
        built = dict(self._built)
        edges = dict(self._edges)
        for name, each in built.items():
            edges[name] = (*edges[name], *each.build.record["inputs"]["component"])
        names = sorted(ordering.closure(edges, components))
        return [built[name] for name in names if name in built]

    def local_packages(self, components: Iterable[str]) -> list[LocalPackage]:
        """Those of the built components and the installed folders that these could pull in."""
        built = self.built_closure(components := list(components))
        folders = self._stack.folders(ordering.closure(self._edges, components))
        folders += [folder for each in built for folder in each.folders(self._stack)]
        return [
            *(each.package for each in built),
            *(self.roots.folders.of(each, self._snapshots.folder(each)) for each in folders),
        ]

    def plan(self, requirements: Requirements, also: Iterable[LocalPackage] = ()) -> Plan:
        local = [*self.local_packages(requirements.components), *also]
        local += [
            LocalPackage(
                extra.name, extra.path, extra.sha256, extra.control, overrides=extra.version
            )
            for extra in self._stack.container.extra_packages
        ]
        return self.roots.resolve(requirements.relations, local, requirements.conflicts)

    def spec(self, buildable: Buildable, plan: Plan | None = None) -> BuildSpec:
        recipe = buildable.recipe
        own = self._snapshots.inputs(recipe)
        plan = plan or self.plan(buildable.requirements)
        installed = {
            name: built.build.digest
            for name, built in list(self._built.items())
            if built.package.name in plan.local
        }
        recipe = replace(recipe, env=with_run_env(recipe.env, self._stack, installed))
        inputs = {
            "method": METHOD,
            **own,
            "variable": BASE_ENV | dict(recipe.env),
            "architecture": self.roots.base.architecture,
            "package": self.roots.versions(plan),
            "component": installed,
        }
        if plan.folders:
            inputs["installed folder"] = {str(f.folder.path): f.inputs for f in plan.folders}
        if extra := {name: deb.sha256 for name, deb in plan.local.items() if deb.overrides}:
            inputs["extra package"] = extra
        return BuildSpec(
            buildable.name,
            buildable.version,
            recipe,
            tuple(map(self._snapshots.patch, recipe.patches)),
            self._stack.container,
            plan,
            inputs,
            graph=self._stack.location.file if self._stack.location else None,
        )
