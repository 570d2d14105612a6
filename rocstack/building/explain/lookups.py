"""The facts about a failed build that its diagnosis can look up."""

from collections.abc import Iterator, Sequence
from functools import cache

from rocstack.building.explain.installed_files import InstalledFiles
from rocstack.building.explain.suggestions import Suggester
from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.facts import Available, Facts, Installed, Setting, Supplier
from rocstack.diagnosis.source_search import SourceSearch
from rocstack.execution.machine import Machine
from rocstack.execution.spec import BuildSpec
from rocstack.graph import ordering
from rocstack.model.stack import Component, GitSource, Provided, Stack


def facts_of(
    machine: Machine,
    stack: Stack,
    suggester: Suggester,
    spec: BuildSpec,
    asked: Sequence[str],
    source: SourceSearch,
) -> Facts:
    recipe, roots = spec.recipe, machine.roots(spec.container)
    node = stack.nodes.get(spec.name)
    origin = node.source if isinstance(node, Component) else None
    suppliers, installed = _Suppliers(machine, stack, suggester, spec), Installed()
    # A cluster's worker may have the only copy of the root.
    if roots.has_root(spec.plan):
        shown = [contents.folder for contents in spec.plan.folders]
        folders = {place: folder.package for folder in shown for place in folder.places}
        root = roots.root(spec.plan)
        installed = InstalledFiles(machine.sandbox, root, folders, cache(suppliers.package))
    return Facts(
        spec.name,
        stack.prefix,
        uses_cmake=any(step.argv[0] == "cmake" for step in recipe.steps),
        settings=list(_settings(spec)),
        extra_sources=[name for name in recipe.extra_sources if name not in recipe.placed],
        can_fetch_submodules=isinstance(origin, GitSource) and not origin.submodules,
        asked=asked,
        source=source,
        installed=installed,
        available=suppliers,
    )


def _settings(spec: BuildSpec) -> Iterator[Setting]:
    recipe = spec.recipe
    for step in (*recipe.steps, *recipe.tests):
        if step.argv[0] == "sh":
            yield Setting("step", step.name, step.argv[-1])
        for option in (word[2:] for word in step.argv if word.startswith("-D")):
            name, _, value = option.partition("=")
            yield Setting("option", name.partition(":")[0], value)
    yield from (Setting("variable", name, value) for name, value in recipe.env.items())


class _Suppliers(Available):
    """The packages and components that might serve a build, and how each stands to it."""

    def __init__(
        self, machine: Machine, stack: Stack, suggester: Suggester, spec: BuildSpec
    ) -> None:
        self._stack = stack
        self._suggester = suggester
        self._spec = spec
        self._base = machine.roots(spec.container).base.packages
        self._built = {n.package: n for n in stack.nodes.values() if isinstance(n, Component)}

    def supplier(self, clue: Clue, missed: Sequence[str] | None = None) -> Supplier | None:
        guess = next(self._suggester.for_clue(clue, missed), None)
        return self.described(guess.name, guess.is_component) if guess else None

    def described(self, name: str, is_component: bool) -> Supplier:
        return self._component(name) if is_component else self.package(name)

    def package(self, package: str) -> Supplier:
        if package in self._built:
            return self._component(self._built[package].name)
        for contents in self._spec.plan.folders:
            if contents.folder.package == package:
                return Supplier(str(contents.folder.path), is_folder=True)
        deb = self._spec.plan.debs.get(package)
        return Supplier(
            package,
            version=deb.version if deb else self._base.get(package, ""),
            in_base=package in self._base,
            is_ruled_out=any(relation.name == package for relation in self._spec.plan.conflicts),
        )

    def _component(self, name: str) -> Supplier:
        node, debs = self._stack.nodes[name], self._spec.plan.debs
        if isinstance(node, Provided) and node.folder:
            version = f"in {node.folder.path}" if node.folder.package in debs else ""
        elif isinstance(node, Provided):
            versions = [self.package(relation.name).version for relation in node.packages]
            version = versions[0] if versions and all(versions) else ""
        else:
            version = node.version if isinstance(node, Component) and node.package in debs else ""
        is_dependent = self._spec.name in ordering.closure(self._stack.edges(), [name])
        return Supplier(name, True, version, is_dependent=is_dependent)
