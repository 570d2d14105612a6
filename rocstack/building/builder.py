"""Building one component of a stack."""

from collections.abc import Callable
from pathlib import Path

from rocstack.building.buildable import ComponentBuild
from rocstack.building.journal import Journal
from rocstack.building.planner import Planner
from rocstack.building.products import BuiltComponent, Product, Products
from rocstack.building.snapshots import Snapshots
from rocstack.execution.executor import Attempt, RunRequest
from rocstack.execution.spec import BuildSpec
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.store.legacy import method_of, why_outdated
from rocstack.store.records import read_record, write_record
from rocstack.store.results import Measures
from rocstack.util.files import read_tail
from rocstack.util.keys import differences, key_of

_TEST_LOG_BYTES = 1 << 16


class Builder:
    """The builder of one stack, which builds and tests a component after those that it needs.

    With `dry_run` it only looks, and copies no source.
    """

    def __init__(self, workspace: Workspace, stack: Stack, *, dry_run: bool = False) -> None:
        self.workspace = workspace
        self.stack = stack
        self.roots = workspace.roots(stack.container)
        self.products = Products(workspace)
        snapshots = Snapshots(workspace.sources(stack.container), copy=not dry_run)
        self.journal = Journal(workspace.cache, stack, snapshots)
        self.planner = Planner(stack, self.roots, snapshots, self.products.components)
        # Called with a component's name before its steps run, and what those have taken.
        self.on_run: Callable[[str], None] = lambda name: None
        self.measures: dict[str, Measures] = {}
        self._explained = False

    @property
    def done(self) -> dict[str, BuiltComponent]:
        return self.products.components

    def spec(self, component: Component, *, tests: bool = False) -> BuildSpec:
        return self.planner.spec(ComponentBuild.of(component, self.stack, tests=tests))

    def find(self, component: Component, spec: BuildSpec) -> Product | None:
        """The finished build. It does not wait for a run that is only making it now."""
        if not self.workspace.shared and not self.workspace.builds.find(spec.key):
            return None
        with self.products.locked(spec):
            return self.products.find(ComponentBuild.of(component, self.stack), spec)

    def reasons(self, spec: BuildSpec) -> list[str]:
        """Why the last build of this component cannot serve."""
        inputs = self.journal.latest(spec.name).inputs
        if inputs and not self._outdated(spec.name):
            return list(differences(inputs, spec.inputs)) or ["its build has left the cache"]
        return [self.why_unbuilt(spec.name)]

    def why_unbuilt(self, name: str) -> str:
        origin = self._outdated(name)
        return f"it was built by {origin}" if origin else "it has not been built yet"

    def build(self, component: Component, *, test: bool = False) -> tuple[BuiltComponent, bool]:
        """The built component, and whether anything had to be run for it."""
        buildable = ComponentBuild.of(component, self.stack)
        spec = self.planner.spec(buildable)

        def run(output: Path, log: Path) -> Attempt:
            return self.run(spec, output, log, test=test and not self._has_passed(spec))

        product, ran = self.products.obtain(buildable, spec, run)
        tested = test and self._test(spec)
        return self.adopt(component, spec, product), ran or tested

    def test(self, component: Component) -> bool:
        """Build and test in a root that has the test dependencies too, unless that has passed."""
        return self._test(self.spec(component, tests=True))

    def adopt(self, component: Component, spec: BuildSpec, product: Product) -> BuiltComponent:
        """Make `product` the copy that later components get, and the one that reports show."""
        built = self.products.settle(component, product)
        self.journal.note_build(component, spec)
        self.products.keep(component.name, product)
        return built

    def explain_redoing(self, name: str) -> None:
        """Say, once a run, why a result that is in the cache does not serve."""
        if not self._explained and (origin := self._outdated(name)):
            self._explained = True
            self.workspace.reporter.warning(
                f"stored builds and verdicts are made again: they come from {origin}"
            )

    def _outdated(self, name: str) -> str | None:
        inputs = self.journal.latest(name).inputs
        return why_outdated(method_of(inputs)) if inputs else None

    def _test(self, spec: BuildSpec) -> bool:
        with self.products.locked(spec):
            if self._has_passed(spec):
                return False
            with self.workspace.cache.scratch() as output:
                self.run(spec, output, self.products.log_path(spec), test=True)
            return True

    def run(self, spec: BuildSpec, output: Path, log: Path, *, test: bool = False) -> Attempt:
        """Run the steps, and raise a failure with its explanation."""
        workspace = self.workspace
        self.explain_redoing(spec.name)
        self.on_run(spec.name)
        attempt = workspace.executor.run(RunRequest("test" if test else "build", spec), output, log)
        self.measures.setdefault(spec.name, attempt.measures)
        self.journal.note_attempt(spec.name, attempt)
        if attempt.failure:
            from rocstack.building.explain.explanation import explain_failure

            error = explain_failure(workspace, self.stack, self.journal, spec, attempt.failure)
            if error.kind != "disk-full":
                error.hint = f"{error.hint}; 'rocstack shell {spec.name} --failed' enters the build"
            raise error
        if test:
            text = read_tail(log, 0, _TEST_LOG_BYTES).decode(errors="replace")
            write_record(self._test_record(spec), {"log": text})
        return attempt

    def _test_record(self, spec: BuildSpec) -> Path:
        commands = [[step.argv, step.cwd] for step in spec.recipe.tests]
        return self.workspace.cache.path(Area.TESTS, f"{key_of([spec.key, commands])}.json")

    def _has_passed(self, spec: BuildSpec) -> bool:
        return read_record(self._test_record(spec)) is not None
