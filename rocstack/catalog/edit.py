"""Storing a derivation in a manifest. Only the lists change; comments and layout stay."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.catalog.editable import draft_of
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.manifest import component_of, recipe_of
from rocstack.catalog.shapes import Fields
from rocstack.model.derivation import Derivation
from rocstack.model.recipe import recipe_for
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError, Location

Item = Relation | str
# A place in a manifest, and its new value.
_Change = tuple[tuple[str, ...], object]
# Each list of the build's, with its counterpart for tests.
_LISTS = {"needs": "test-needs", "build-depends": "test-depends"}


def write_derived(files: CatalogFiles, stack: Stack, name: str, result: Derivation) -> Path | None:
    """Drop what is unused and add what was missing; return the file, if it had to change.

    Implied entries stay, as Debian Policy asks, and those that tests use move to the tests' lists.
    """
    return write_lists(
        files, stack, name, result.added, result.needs, result.unused, result.test_only
    )


def write_lists(
    files: CatalogFiles,
    stack: Stack,
    name: str,
    added: Sequence[str],
    needs: Sequence[str] = (),
    unused: Sequence[str] = (),
    test_only: Sequence[str] = (),
) -> Path | None:
    """Of the `added` names, those in `needs` are components, and the rest are packages.

    `files` holds the manifest as it was built; the edit is made to the one on the disk now.
    Outside its own checkout, a shipped manifest is extended by one in the project.
    """
    component = stack.nodes[name]
    assert isinstance(component, Component)
    version, now = component.version, CatalogFiles(files.project)
    draft = draft_of(now, "components", name)
    manifest = now.with_shipped(draft.fields, draft.path)
    choices = files.entries(stack.name)[name]
    then = component_of(name, files.read("components", name), version, choices, str)
    if version not in manifest.get("versions", {}) or _essence(then, stack) != _essence(
        component_of(name, manifest, version, now.entries(stack.name).get(name, choices), str),
        stack,
    ):
        raise InputError(
            f"the recipe of {name} changed while it was derived, so the result was not written",
            kind="changed",
            hint="your edit is untouched; run the same command again",
            location=Location(str(draft.path)),
        )

    def name_of(item: Item) -> str:
        if isinstance(item, Relation):
            return item.renamed(stack.container.rename).name
        return now.component_name(item)

    # An entry that was added or reworded meanwhile has not been tried.
    tried: list[Item] = [*then.needs, *then.build_depends]
    editor = _Editor(manifest, version, [i for i in tried if name_of(i) in unused], name_of)
    features = editor.enabled(choices.get("features") or {})
    for place, value in editor.lists(features, added, needs, test_only):
        draft = draft.with_value(place, value)
    in_version = (draft.fields.get("versions") or {}).get(version, {}).get("features") or {}
    for title, feature in features.items():
        for place, value in editor.feature(title, feature, is_own=title in in_version):
            draft = draft.with_value(place, value)
    return draft.path if draft.write() else None


@dataclass(frozen=True)
class _Editor:
    """The changes to one version's lists. What other versions share is overridden instead."""

    manifest: Fields
    version: str
    unused: Sequence[Item]
    name_of: Callable[[Item], str]

    def enabled(self, switches: Mapping[str, bool]) -> dict[str, Fields]:
        return {
            name: feature
            for name, feature in recipe_of(self.manifest, self.version).get("features", {}).items()
            if feature and switches.get(name, feature.get("default", False))
        }

    def lists(
        self,
        features: Mapping[str, Fields],
        added: Sequence[str],
        needs: Sequence[str],
        test_only: Sequence[str],
    ) -> Iterator[_Change]:
        recipe = recipe_of(self.manifest, self.version)
        for key, for_tests in _LISTS.items():
            own, tests = recipe.get(key, ()), recipe.get(for_tests, ())
            listed = [*own, *(item for each in features.values() for item in each.get(key, ()))]
            new = [
                name
                for name in added
                if (name in needs) == (key == "needs") and name not in map(self.name_of, listed)
            ]
            if new or len(self._staying(own)) < len(own):
                yield self._place(key), self._staying(own) + new
            if moving := [
                item
                for item in dict.fromkeys(listed)
                if item in self.unused and self.name_of(item) in test_only and item not in tests
            ]:
                yield self._place(for_tests), [str(item) for item in (*tests, *moving)]

    def feature(self, name: str, feature: Fields, *, is_own: bool) -> Iterator[_Change]:
        lists = {key: self._staying(feature[key]) for key in _LISTS if key in feature}
        changed = {key: new for key, new in lists.items() if len(new) < len(feature[key])}
        place = ("versions", self.version, "features", name)
        if is_own or self._has_one_recipe:
            holder = place if is_own else place[2:]
            yield from (((*holder, key), new) for key, new in changed.items())
        elif changed:
            # A version replaces a feature as a whole.
            yield place, {**feature, **lists}

    @property
    def _has_one_recipe(self) -> bool:
        return len(self.manifest["versions"]) == 1 and "extends" not in self.manifest

    def _staying(self, items: Sequence[Item]) -> list[str]:
        return [str(item) for item in items if item not in self.unused]

    def _place(self, key: str) -> tuple[str, ...]:
        """A key at the top serves every version, and this result speaks for one."""
        in_version = key in self.manifest["versions"][self.version] or not self._has_one_recipe
        return ("versions", self.version, key) if in_version else (key,)


def _essence(component: Component, stack: Stack) -> Any:
    """All that a derivation's verdicts depend on, but for the lists themselves."""
    recipe = recipe_for(component, stack)
    return recipe.inputs(repr, str), recipe.tests, component.build_conflicts
