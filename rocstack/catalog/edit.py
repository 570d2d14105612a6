"""Storing a derivation in a manifest. Only the lists change; comments and layout stay."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocstack.catalog import schema
from rocstack.catalog.document import compose, read_text
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.manifest import component_of, recipe_of
from rocstack.catalog.shapes import Fields, Reading
from rocstack.catalog.yaml_text import add_key, edit_list, flow_list, scalar, with_paths_from
from rocstack.catalog.yaml_values import with_value
from rocstack.model.derivation import Derivation
from rocstack.model.recipe import recipe_for
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError, Location
from rocstack.util.files import write_atomically

Item = Relation | str
# Each list of the build's, with its counterpart for tests.
_LISTS = {"needs": "test-needs", "build-depends": "test-depends"}


def write_derived(files: CatalogFiles, stack: Stack, name: str, result: Derivation) -> Path | None:
    """Drop what is unused and add what was missing; return the file, if it had to change.

    Implied entries stay, as Debian Policy asks, and those that tests use move to the tests' lists.
    `files` holds the manifest as it was derived; the edit is made to the one on the disk now.
    A shipped manifest is not edited from outside its own checkout: the project gets a copy.
    """
    component = stack.nodes[name]
    assert isinstance(component, Component)
    version, now = component.version, CatalogFiles(files.project)
    path = now.path("components", name)
    saved = read_text(path)
    manifest = now.with_shipped(parsed_manifest(saved.text, path), path)
    choices = _graph_entry(files, stack, name)
    then = component_of(name, files.read("components", name), version, choices, str)
    if version not in manifest.get("versions", {}) or _essence(then, stack) != _essence(
        component_of(name, manifest, version, _graph_entry(now, stack, name), str), stack
    ):
        raise InputError(
            f"the recipe of {name} changed while it was derived, so the result was not written",
            kind="changed",
            hint="your edit is untouched; run the same command again",
            location=Location(str(path)),
        )

    def name_of(item: Item) -> str:
        if isinstance(item, Relation):
            return item.renamed(stack.container.rename).name
        return now.component_name(item)

    # An entry that was added or reworded meanwhile has not been tried.
    tried: list[Item] = [*then.needs, *then.build_depends]
    unused = [item for item in tried if name_of(item) in result.unused]
    editor = _Editor(manifest, version, choices.get("features") or {}, unused, name_of)
    before = saved.text
    if version not in (parsed_manifest(before, path).get("versions") or {}):
        before = with_value(before, ("versions", version), {}, path)
    text = editor.edited(before, result)
    if text == before:
        return None
    _require_no_damage(now, manifest, text, version, path, result)
    target = (
        path if path.is_relative_to(files.project) else files.project / "components" / path.name
    )
    if target != path:
        text = with_paths_from(text, path.parent, target.parent)
    write_atomically(target.resolve(), saved.encode(text), durable=True)
    return target


@dataclass(frozen=True)
class _Editor:
    """The editor of one version's lists. What other versions share is overridden, not changed."""

    manifest: Fields
    version: str
    # The features that the graph switches on or off.
    switches: Mapping[str, bool]
    unused: Sequence[Item]
    name_of: Callable[[Item], str]

    def edited(self, text: str, result: Derivation) -> str:
        recipe = recipe_of(self.manifest, self.version)
        features = {
            name: feature
            for name, feature in recipe.get("features", {}).items()
            if feature and self.switches.get(name, feature.get("default", False))
        }
        for key, for_tests in _LISTS.items():
            own, tests = recipe.get(key, ()), recipe.get(for_tests, ())
            listed = [*own, *(item for each in features.values() for item in each.get(key, ()))]
            added = [
                name
                for name in result.added
                if (name in result.needs) == (key == "needs")
                and name not in map(self.name_of, listed)
            ]
            if added or not all(map(self._stays, own)):
                text = edit_list(text, self._place(key), key, own, self._stays, added)
            if moving := [
                str(item)
                for item in dict.fromkeys(listed)
                if not self._stays(item)
                and self.name_of(item) in result.test_only
                and item not in tests
            ]:
                place = self._place(for_tests)
                text = edit_list(text, place, for_tests, tests, lambda _: True, moving)
        for name, feature in features.items():
            text = self._with_feature(text, name, feature)
        return text

    @property
    def _has_one_recipe(self) -> bool:
        return len(self.manifest["versions"]) == 1 and "extends" not in self.manifest

    def _stays(self, item: Item) -> bool:
        return item not in self.unused

    def _place(self, key: str) -> tuple[str, ...]:
        """A key at the top serves every version, and this result speaks for one."""
        versions = self.manifest["versions"]
        in_version = key in versions[self.version] or not self._has_one_recipe
        return ("versions", self.version) if in_version else ()

    def _with_feature(self, text: str, name: str, feature: Mapping[str, Any]) -> str:
        changing = [key for key in _LISTS if not all(map(self._stays, feature.get(key, ())))]
        in_version = ("versions", self.version)
        written = parsed_manifest(text, Path())["versions"][self.version]
        is_own = name in (written.get("features") or {})
        if is_own or self._has_one_recipe:
            place = (*(in_version if is_own else ()), "features", name)
            for key in changing:
                text = edit_list(text, place, key, feature[key], self._stays, ())
            return text
        if not changing:
            return text
        # A version replaces a feature as a whole.
        fields = {"option": scalar(feature["option"])}
        fields |= {"default": "true"} if feature.get("default") else {}
        for key in _LISTS:
            if staying := [str(item) for item in feature.get(key, ()) if self._stays(item)]:
                fields[key] = flow_list(staying)
        copy = "{" + ", ".join(f"{key}: {value}" for key, value in fields.items()) + "}"
        if "features" in written:
            return add_key(text, (*in_version, "features"), name, copy)
        return add_key(text, in_version, "features", f"{{{name}: {copy}}}")


def _graph_entry(files: CatalogFiles, stack: Stack, name: str) -> Fields:
    graph = files.read("graphs", stack.name)
    entries = (e for key, e in graph["components"].items() if files.component_name(key) == name)
    return next(entries, Fields(graph.location))


def _essence(component: Component, stack: Stack) -> object:
    """All that a derivation's verdicts depend on, but for the lists themselves."""
    recipe = replace(recipe_for(component, stack), resume_after=None, memory_per_job=None)
    return recipe, component.build_conflicts


def parsed_manifest(text: str, path: Path) -> Fields:
    reading = Reading(str(path))
    manifest: Fields = reading.read(schema.MANIFEST, compose(text, str(path)), "the file")
    if reading.problems:
        raise reading.problems[0]
    return manifest


def _require_no_damage(
    files: CatalogFiles, old: Fields, text: str, version: str, path: Path, result: Derivation
) -> None:
    """The new text has to be a manifest, and to mean the same for every other version."""

    def others(manifest: Fields) -> list[dict[str, Any]]:
        names = (name for name in manifest["versions"] if name != version)
        return [recipe_of(manifest, name) | {"versions": None} for name in names]

    try:
        if others(files.with_shipped(parsed_manifest(text, path), path)) == others(old):
            return
    except InputError:
        pass
    advice = f"by hand, remove {flow_list(result.unused)} and add {flow_list(result.added)}"
    if result.test_only:
        advice += f"; the tests need {flow_list(result.test_only)}"
    raise InputError(
        "cannot store the result without damaging this file, so it is unchanged",
        hint=advice,
        location=Location(str(path)),
    )
