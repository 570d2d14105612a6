"""What the cache remembers of a stack's components, found by what each is made of now."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rocstack.building.snapshots import Snapshots
from rocstack.execution.executor import Attempt
from rocstack.execution.spec import BuildSpec
from rocstack.graph import ordering
from rocstack.model.derivation import Derivation
from rocstack.model.folder import Folder
from rocstack.model.recipe import recipe_for
from rocstack.model.relations import format_relations
from rocstack.model.stack import Component, Provided, Stack
from rocstack.sources.folder_digest import digest_in
from rocstack.store.cache import Cache
from rocstack.store.legacy import OlderResult, latest_build, older_result
from rocstack.store.results import (
    DerivationRecord,
    Failure,
    LatestBuild,
    Results,
    RunRecord,
    latest_key,
)
from rocstack.util.errors import InputError, RocstackError
from rocstack.util.keys import key_of


class Journal:
    """The stored results of one stack, to read and to write.

    It needs no root, no apt and no network.
    """

    def __init__(self, cache: Cache, stack: Stack, snapshots: Snapshots) -> None:
        self.results = Results(cache)
        self._cache = cache
        self._stack = stack
        self._edges = stack.edges()
        self._snapshots = snapshots
        self._recipe_keys: dict[str, str] = {}

    def recipe_key(self, name: str) -> str:
        """Of a component's version, sources, steps and container, but not of its lists."""
        if name not in self._recipe_keys:
            self._recipe_keys[name] = key_of([name, self._container(), self._recipe(name)])
        return self._recipe_keys[name]

    def recipe_keys_below(self, needs: list[str]) -> dict[str, str]:
        return {name: self.recipe_key(name) for name in ordering.closure(self._edges, needs)}

    def run(self, component: Component) -> RunRecord | None:
        """How the last run ended, if it had this recipe, these lists and these needs."""
        return self.results.run(*self._keys(component))

    def derivations(self, component: Component) -> list[DerivationRecord]:
        """Those of this recipe, whatever the lists were; the newest first."""
        return self.results.derivations(self.recipe_key(component.name))

    def latest(self, name: str) -> LatestBuild:
        return latest_build(self._cache, self._stack, name)

    def older(self, component: Component) -> OlderResult | None:
        return older_result(self._cache, self._stack, component.name, *self._keys(component))

    def note_attempt(self, name: str, attempt: Attempt) -> None:
        """Keep what a run took, as the estimate for the next."""
        saved = attempt.activity.saved_cpu_seconds if attempt.activity else 0.0
        is_typical = not attempt.failure and saved <= attempt.measures.cpu_seconds
        if is_typical:
            self.results.update_latest(
                latest_key(self._stack, name), lambda last: replace(last, measures=attempt.measures)
            )

    def note_build(self, component: Component, spec: BuildSpec) -> None:
        def change(run: RunRecord) -> RunRecord:
            differs = run.differs if run.build == spec.key else None
            return RunRecord(spec.key, None, component.stand_in, differs)

        self.results.update_run(*self._keys(component), change)
        recipe = self.recipe_key(component.name)
        self.results.update_latest(
            latest_key(self._stack, component.name),
            lambda latest: replace(
                latest, build=spec.key, version=spec.version, recipe=recipe, inputs=spec.inputs
            ),
        )

    def note_inputs(self, spec: BuildSpec) -> None:
        """Those with which a source package has passed, to tell later what has changed."""
        key = latest_key(self._stack, spec.name)
        self.results.update_latest(key, lambda latest: replace(latest, inputs=spec.inputs))

    def note_failure(self, component: Component, error: RocstackError) -> None:
        evidence, notes, now = list(error.evidence), list(error.notes), time.time()
        failure = Failure(error.kind, str(error), error.hint, evidence, error.log, now, notes)
        self.results.update_run(*self._keys(component), lambda run: replace(run, failure=failure))

    def note_second_build(self, component: Component, differs: Mapping[str, str]) -> None:
        self.results.update_run(*self._keys(component), lambda run: replace(run, differs=differs))

    def note_derivation(self, component: Component, derivation: Derivation, build: str) -> None:
        below = self.recipe_keys_below([*derivation.needs, *component.needs])
        record = DerivationRecord(
            derivation,
            build,
            below,
            time.time(),
            relations=sorted(map(str, component.build_depends)),
            conflicts=sorted(map(str, component.build_conflicts)),
        )
        self.results.add_derivation(*self._keys(component), record)

    def _keys(self, component: Component) -> tuple[str, str]:
        lists = [
            sorted(component.needs),
            sorted(map(str, component.build_depends)),
            sorted(map(str, component.build_conflicts)),
            self.recipe_keys_below(list(component.needs)),
        ]
        return self.recipe_key(component.name), key_of(lists)

    def _container(self) -> object:
        container = self._stack.container
        extras = [[extra.url, extra.suite, extra.areas] for extra in container.repositories]
        extras += [[extra.name, extra.sha256] for extra in container.extra_packages]
        return [container.name, container.distribution, container.suite, container.areas, extras]

    def _folder_digest(self, folder: Folder) -> str:
        try:
            return self._snapshots.folder(folder).digest
        except InputError as error:
            return str(error)

    def _recipe(self, name: str) -> object:
        node = self._stack.nodes[name]
        if isinstance(node, Provided):
            packages = format_relations(node.packages)
            return [packages, self._folder_digest(node.folder)] if node.folder else packages
        try:
            inputs: dict[str, Any] = self._snapshots.inputs(recipe_for(node, self._stack))
        except InputError as error:
            # That a source cannot be read is a failure to remember too.
            return [node.version, str(error)]
        # What is known of a component stays on record when its files are only touched.
        extras = {name: digest_in(each) for name, each in inputs["extra source"].items()}
        sources = {"source": digest_in(inputs["source"]), "extra source": extras}
        return [node.version, inputs | sources]
