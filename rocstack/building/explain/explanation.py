"""The error that the user gets for a failed step, with its remedies checked against the facts."""

import logging
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from rocstack.building.explain.installed_files import InstalledFiles
from rocstack.building.explain.suggestions import Suggester
from rocstack.building.journal import Journal
from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.facts import Available, Facts, Installed, Setting, Supplier
from rocstack.diagnosis.failed_step import FailedStep
from rocstack.diagnosis.failures import MACHINE_FAULTS, explain
from rocstack.diagnosis.messages import readable
from rocstack.diagnosis.source_search import SourceSearch
from rocstack.execution.executor import StepFailure
from rocstack.execution.spec import BuildSpec
from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.stack import Component, GitSource, Provided, Stack
from rocstack.sources.assembly import assembled_tree
from rocstack.sources.submodules import empty_submodules
from rocstack.store.areas import Area
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError, RocstackError
from rocstack.util.keys import key_of

_log = logging.getLogger(__name__)


def explain_failure(
    workspace: Workspace,
    stack: Stack,
    journal: Journal,
    spec: BuildSpec,
    failure: StepFailure,
    tried: Collection[str] | None = None,
) -> BuildError:
    """`tried` is given by a discovery that gives up: what it added in vain."""
    if failure.error.kind in (*MACHINE_FAULTS, "patch"):
        return failure.error
    steps = (*spec.recipe.steps, *spec.recipe.tests)
    suggester = Suggester(workspace, stack, journal, spec.name, fetch=tried is not None)
    try:
        tree = assembled_tree(workspace.cache, workspace.sources(spec.container), spec.recipe)
        suppliers = _Suppliers(workspace, stack, suggester, spec, tried)
        facts = _facts(workspace, stack, spec, failure, SourceSearch(tree), suppliers)
        output, earlier = readable(failure.lines), readable(failure.earlier)
        name, empty = steps[failure.step].name, empty_submodules(tree)
        error = explain(FailedStep(name, failure.status, output, earlier, empty, facts))
    except (OSError, RocstackError) as trouble:
        # The build's own error matters more.
        _log.info("%s: cannot look into the failure: %s", spec.name, trouble)
        return failure.error
    error.log = failure.error.log
    return error


class _Suppliers(Available):
    """The packages and components that might serve a build, and how each stands to it."""

    def __init__(
        self,
        workspace: Workspace,
        stack: Stack,
        suggester: Suggester,
        spec: BuildSpec,
        tried: Collection[str] | None,
    ) -> None:
        self._stack = stack
        self._suggester = suggester
        self._spec = spec
        self._base = workspace.roots(spec.container).base.packages
        self._built = {n.package: n for n in stack.nodes.values() if isinstance(n, Component)}
        path = workspace.cache.path(Area.DISCOVERIES, f"{key_of([spec.key, 'given up'])}.json")
        if tried is not None:
            write_record(path, {"tried": sorted(tried)})
        record = read_record(path)
        self.is_exhausted = record is not None
        self._tried = record["tried"] if record else []

    def supplier(self, clue: Clue, missed: Sequence[str] | None = None) -> Supplier | None:
        guess = next(self._suggester.for_clue(clue, missed), None)
        if guess is None or guess.name in self._tried:
            return None
        return self._component(guess.name) if guess.is_component else self.described(guess.name)

    def package(self, name: str) -> Supplier | None:
        return self.described(name) if name in self._suggester.distribution.names else None

    def described(self, package: str) -> Supplier:
        if package in self._built:
            return self._component(self._built[package].name)
        for contents in self._spec.plan.folders:
            if contents.folder.package == package:
                return Supplier(str(contents.folder.path), is_folder=True)
        asker, deb = self._stack.nodes.get(self._spec.name), self._spec.plan.debs.get(package)
        for_tests = asker.test_depends if isinstance(asker, Component) else ()
        return Supplier(
            package,
            version=deb.version if deb else self._base.get(package, ""),
            in_base=package in self._base,
            is_for_tests=any(relation.name == package for relation in for_tests),
            is_ruled_out=any(relation.name == package for relation in self._spec.plan.conflicts),
        )

    def _component(self, name: str) -> Supplier:
        node, asker = self._stack.nodes[name], self._stack.nodes.get(self._spec.name)
        if isinstance(node, Provided) and node.folder:
            version = (
                f"in {node.folder.path}" if node.folder.package in self._spec.plan.debs else ""
            )
        elif isinstance(node, Provided):
            versions = [self.described(relation.name).version for relation in node.packages]
            version = versions[0] if versions and all(versions) else ""
        else:
            is_installed = isinstance(node, Component) and node.package in self._spec.plan.debs
            version = node.version if is_installed else ""
        return Supplier(
            name,
            True,
            version,
            is_dependent=self._spec.name in ordering.closure(self._stack.edges(), [name]),
            is_for_tests=isinstance(asker, Component) and name in asker.test_needs,
        )


def _facts(
    workspace: Workspace,
    stack: Stack,
    spec: BuildSpec,
    failure: StepFailure,
    source: SourceSearch,
    suppliers: _Suppliers,
) -> Facts:
    recipe, roots = spec.recipe, workspace.roots(spec.container)
    node = stack.nodes.get(spec.name)
    origin = node.source if isinstance(node, Component) else None
    installed = Installed()
    # A cluster's worker may have the only copy of the root.
    if roots.has_root(spec.plan):
        root = roots.root(spec.plan)
        shown = [contents.folder for contents in spec.plan.folders]
        folders = {place: folder.package for folder in shown for place in folder.places}
        installed = InstalledFiles(workspace.sandbox, root, folders, cache(suppliers.described))
    return Facts(
        spec.name,
        stack.prefix,
        stack.gpu,
        takes_gpu_targets="GPU_TARGETS" in recipe.env,
        uses_cmake=any(step.argv[0] == "cmake" for step in recipe.steps),
        settings=list(_settings(spec)),
        extra_sources=[name for name in recipe.extra_sources if name not in recipe.placed],
        has_wheels=bool(recipe.wheels),
        can_fetch_submodules=isinstance(origin, GitSource) and not origin.submodules,
        asked=failure.asked,
        source=source,
        installed=installed,
        available=suppliers,
    )


def _settings(spec: BuildSpec) -> Iterator[Setting]:
    recipe = spec.recipe
    for step in recipe.steps:
        if step.argv[0] == "sh":
            yield Setting("step", step.name, step.argv[-1])
        for option in (word[2:] for word in step.argv if word.startswith("-D")):
            name, _, value = option.partition("=")
            yield Setting("option", name.partition(":")[0], value)
    yield from (Setting("variable", name, value) for name, value in recipe.env.items())
    if recipe.git_describe:
        yield Setting("key", "git-describe", recipe.git_describe)
    for path, content in zip(recipe.patches, spec.patches, strict=True):
        lines = content.decode(errors="replace").splitlines()
        yield Setting("patch", path.name, "\n".join(line for line in lines if line.startswith("+")))
