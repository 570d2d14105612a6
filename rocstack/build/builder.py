"""Building one component of a stack: its root, its key, the run, and its package."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.build.checks import check_outputs
from rocstack.build.packager import Built, PackageRequest, find_package, make_package
from rocstack.build.runner import Attempt, Runner, can_resume
from rocstack.build.workspace import Workspace
from rocstack.distro.plan import Plan
from rocstack.graph import ordering
from rocstack.model.recipe import recipe_for
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Provided, Stack
from rocstack.sandbox.protocol import BASE_ENV
from rocstack.store import history
from rocstack.store.builds import StoredBuild
from rocstack.store.records import read_record, write_record
from rocstack.store.survey import mark_used
from rocstack.util.errors import BuildError, RocstackError
from rocstack.util.files import sha256_of
from rocstack.util.keys import METHOD, differences, key_of


@dataclass(frozen=True)
class Keyed:
    """A component in one resolved root: all that decides its output."""

    component: Component
    plan: Plan
    inputs: dict[str, Any]

    @property
    def key(self) -> str:
        return key_of(self.inputs)


class Builder:
    """`done` collects the built components; those that one needs must be there before it."""

    def __init__(self, workspace: Workspace, stack: Stack) -> None:
        self.workspace = workspace
        self.stack = stack
        self.roots = workspace.roots(stack.container)
        self.sources = workspace.sources(stack.container)
        self.done: dict[str, Built] = {}

    def relations_of(self, needs: Iterable[str]) -> list[Relation]:
        """What to ask apt for, to get these components."""
        relations: list[Relation] = []
        for node in (self.stack.nodes[name] for name in needs):
            relations += (
                node.packages if isinstance(node, Provided) else [Relation.on(node.package)]
            )
        return relations

    def built_closure(self, needs: Iterable[str]) -> list[Built]:
        """The built components that `needs` could pull in."""
        names = ordering.closure(self.stack.edges(), needs)
        return [self.done[name] for name in sorted(names) if name in self.done]

    def plan(self, component: Component, *, tests: bool = False) -> Plan:
        needs = component.needs + (component.test_needs if tests else ())
        wanted = component.build_depends + (component.test_depends if tests else ())
        return self.roots.resolve(
            [*wanted, *self.relations_of(needs)],
            [built.package for built in self.built_closure(needs)],
            component.build_conflicts,
        )

    def keyed(self, component: Component, plan: Plan | None = None) -> Keyed:
        plan = plan or self.plan(component)
        recipe = recipe_for(component, self.stack)
        identity = self.sources.identity
        inputs = {
            "method": METHOD,
            "source": identity(component.source),
            "extra source": {name: identity(s) for name, s in component.extra_sources.items()},
            "patches": [sha256_of(patch) for patch in component.patches],
            "wheels": sorted(wheel.sha256 for wheel in component.wheels),
            "step": {f"{n} ({s.name})": list(s.argv) for n, s in enumerate(recipe.steps, 1)},
            "folder": {f"{n} ({s.name})": s.cwd for n, s in enumerate(recipe.steps, 1)},
            "variable": BASE_ENV | dict(recipe.env),
            "architecture": self.roots.base.architecture,
            "package": self.roots.versions(plan),
            "component": {
                name: built.build.digest
                for name, built in list(self.done.items())
                if built.package.name in plan.local
            },
        }
        return Keyed(component, plan, inputs)

    def reasons(self, keyed: Keyed) -> list[str]:
        """Why the last build of this component cannot serve."""
        last = history.recall(self.workspace.cache, self.stack, keyed.component.name)
        if "inputs" not in last:
            return ["it has not been built yet"]
        return list(differences(last["inputs"], keyed.inputs)) or ["its build has left the cache"]

    def build(self, component: Component, *, test: bool = False) -> tuple[Built, bool]:
        """The built component, and whether anything had to be run for it."""
        keyed = self.keyed(component)
        with self.locked(keyed):
            built = self.find(keyed)
            if built and not (test and self._untested(keyed)):
                return self.adopt(keyed, built), False
            return self.adopt(keyed, self.make(keyed, built, test=test)), True

    def make(self, keyed: Keyed, built: Built | None, *, test: bool) -> Built:
        """Run the build, and store it unless it is `built` already. Hold `locked`."""
        if self.workspace.cluster:
            from rocstack.cluster import errands

            built = errands.build(self, keyed, built, test)
            if test:
                write_record(self._test_record(keyed), {})
            return built
        attempt = self._run(keyed, test)
        built = built or self.store(keyed, attempt)
        self.workspace.cache.discard("work", keyed.key)
        return built

    def test(self, component: Component) -> bool:
        """Build and test in a root that has the test dependencies too, unless that has passed."""
        keyed = self.keyed(component, self.plan(component, tests=True))
        with self.locked(keyed):
            if untested := self._untested(keyed):
                self.run_tests(keyed)
            return untested

    def run_tests(self, keyed: Keyed) -> None:
        """Build and test, and keep nothing but the fact that it passed. Hold `locked`."""
        if self.workspace.cluster:
            from rocstack.cluster import errands

            errands.test(self, keyed)
            write_record(self._test_record(keyed), {})
        else:
            self._run(keyed, test=True)
            self.workspace.cache.discard("work", keyed.key)

    def locked(self, keyed: Keyed) -> AbstractContextManager[None]:
        name, reporter = keyed.component.name, self.workspace.reporter
        return self.workspace.cache.lock(
            f"builds-{keyed.key}", waiting=lambda: reporter.working(name, "waiting for another run")
        )

    def find(self, keyed: Keyed) -> Built | None:
        """The stored build, packaged anew if only its package is out of date."""
        workspace, name = self.workspace, keyed.component.name
        build, shared = workspace.builds.find(keyed.key), workspace.shared
        if build is None and shared and shared.pull("builds", keyed.key, name):
            build = workspace.builds.find(keyed.key)
        if build is None:
            return None
        request = self._package_request(keyed, build)
        built = find_package(workspace, request)
        if built is None and shared and shared.pull("packages", request.key, name):
            built = find_package(workspace, request)
        if built:
            return built
        if not build.is_intact():
            self.workspace.reporter.warning(f"the stored {keyed.component.name} is damaged")
            return None
        return self._package(keyed, build)

    def store(self, keyed: Keyed, attempt: Attempt) -> Built:
        """Keep a successful run's output, and package it. Hold `locked`."""
        component, workspace = keyed.component, self.workspace
        facts: dict[str, object] = {
            "component": component.name,
            "version": component.version,
            "inputs": keyed.inputs,
        }
        facts |= {"epoch": self.sources.tree(component.source).epoch, **attempt.measures()}
        build = workspace.builds.add(keyed.key, attempt.tree, attempt.log, facts)
        attempt.log.unlink()
        history.remember(workspace.cache, self.stack, component.name, **attempt.measures())
        return self._package(keyed, build)

    def adopt(self, keyed: Keyed, built: Built) -> Built:
        """Make `built` the copy that later components get."""
        self.done[keyed.component.name] = built
        facts = {"key": keyed.key, "inputs": keyed.inputs, "failure": None}
        facts["stand_in"] = keyed.component.stand_in
        history.remember(self.workspace.cache, self.stack, keyed.component.name, **facts)
        used = {**built.entries, "references": keyed.key}
        mark_used(*(self.workspace.cache.path(area, key) for area, key in used.items()))
        if shared := self.workspace.shared:
            for area, key in built.entries.items():
                shared.push(area, key, keyed.component.name)
        return built

    def log_path(self, keyed: Keyed) -> Path:
        """Where a run writes. A failed run's log stays there; a good one's goes with the build."""
        return self.workspace.cache.path("logs", f"{keyed.component.name}-{keyed.key[:8]}.log")

    def failed(self, component: Component, attempt: Attempt) -> BuildError:
        """The attempt's failure, recorded for reports."""
        assert attempt.failure
        attempt.failure.log = str(attempt.log)
        self.remember_failure(component.name, attempt.failure)
        return attempt.failure

    def remember_failure(self, name: str, error: RocstackError) -> None:
        failure = error.to_json() | {"log": error.log}
        history.remember(self.workspace.cache, self.stack, name, failure=failure)

    def _run(self, keyed: Keyed, test: bool) -> Attempt:
        component, workspace = keyed.component, self.workspace
        runner = Runner(workspace, self.stack, component)
        work = workspace.cache.path("work", keyed.key)
        log = self.log_path(keyed)
        if can_resume(component, work):
            workspace.reporter.working(component.name, "resuming")
        else:
            workspace.cache.discard("work", keyed.key)
            log.unlink(missing_ok=True)
        self.sources.tree(component.source)
        workspace.reporter.working(component.name, "preparing its root")
        steps = runner.recipe.steps + (runner.recipe.tests if test else ())
        attempt = runner.run(self.roots.root(keyed.plan), work, log, steps=steps)
        if attempt.failure:
            if not component.resume:
                workspace.cache.discard("work", keyed.key)
            from rocstack.build.suggestions import name_suppliers

            name_suppliers(workspace, self.stack, component.name, attempt)
            raise self.failed(component, attempt)
        if test:
            write_record(
                self._test_record(keyed), {"log": log.read_text(errors="replace")[-65536:]}
            )
        return attempt

    def _package_request(self, keyed: Keyed, build: StoredBuild) -> PackageRequest:
        component = keyed.component
        return PackageRequest(
            component,
            self.stack,
            build,
            keyed.plan,
            (*component.depends, *self.relations_of(component.runtime_needs)),
            [built for built in list(self.done.values()) if built.package.name in keyed.plan.local],
        )

    def _package(self, keyed: Keyed, build: StoredBuild) -> Built:
        check_outputs(keyed.component, self.stack, build)
        return make_package(self.workspace, self._package_request(keyed, build))

    def _test_record(self, keyed: Keyed) -> Path:
        commands = [step.argv for step in recipe_for(keyed.component, self.stack).tests]
        return self.workspace.cache.path("tests", f"{key_of([keyed.key, commands])}.json")

    def _untested(self, keyed: Keyed) -> bool:
        return read_record(self._test_record(keyed)) is None
