"""The one rule for which stored results are about a component as it stands now."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from rocstack.building.journal import Journal
from rocstack.building.snapshots import Snapshots
from rocstack.execution.machine import Machine, Settings
from rocstack.graph import ordering
from rocstack.model.declared import entries_of
from rocstack.model.derivation import Derivation
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Component, Stack
from rocstack.store.builds import BuildStore, StoredBuild
from rocstack.store.cache import default_cache_dir
from rocstack.store.legacy import OlderResult, method_of, why_outdated
from rocstack.store.results import DerivationRecord, RunRecord
from rocstack.util.errors import InputError
from rocstack.util.reporter import Reporter


@dataclass(frozen=True)
class Known:
    """What the cache holds on one component. `run`, `build` and `derivation` are current."""

    run: RunRecord | None = None
    build: StoredBuild | None = None
    derivation: Derivation | None = None
    # Whether the manifest lists what `derivation` found, and no more.
    is_derived: bool = False
    # Why an earlier result no longer counts, as a clause.
    outdated: str | None = None
    # An older method's result for this source, and whether the rest of the recipe is the same.
    older: OlderResult | None = None
    older_has_recipe: bool = False
    is_damaged: bool = False


class Recall:
    """The look-up of results by what components are made of.

    It runs nothing and fetches nothing.
    """

    def __init__(self, machine: Machine, stack: Stack) -> None:
        snapshots = Snapshots(machine.sources(stack.container), copy=False)
        self.cache = cache = machine.cache
        self._stack = stack
        self._edges = stack.edges()
        self._older_snapshots = snapshots.by_content()
        self._older_journal = Journal(cache, stack, self._older_snapshots)
        self._journal = Journal(cache, stack, snapshots)
        self._builds = BuildStore(cache)
        self._known: dict[str, Known] = {}

    @classmethod
    def of_default_cache(cls, stack: Stack) -> "Recall | None":
        """None where there is no cache folder; a question does not make one."""
        if not default_cache_dir().is_dir():
            return None
        return cls(Machine(Settings(offline=True), Reporter()), stack)

    def known(self, name: str) -> Known:
        if name not in self._known:
            # Nothing is known of a provided component, nor of one while a cycle leads back to it.
            self._known[name] = Known()
            if isinstance(node := self._stack.nodes[name], Component):
                self._known[name] = self._look_up(node)
        return self._known[name]

    def _look_up(self, component: Component) -> Known:
        journal = self._journal
        damaged_before = len(journal.results.damaged)
        run, records = journal.run(component), journal.derivations(component)
        is_damaged = len(journal.results.damaged) > damaged_before
        build = self._builds.find(run.build) if run and run.build else None
        outdated = None
        if run and run.build and (outdated := self._change_below(component.needs, build)):
            run, build = replace(run, build=None, differs=None), None
        fitting = []
        for record in records:
            if objection := self._objection(component, record, build):
                outdated = outdated or objection
            else:
                fitting.append(record)
        known = Known(run, build, is_damaged=is_damaged)
        if not fitting:
            outdated = outdated or (None if run and run.build else self._last_change(component))
            return self._with_older(component, replace(known, outdated=outdated))
        # The newest of those that started from these very lists, or else the newest.
        record = max(fitting, key=lambda each: self._started_from_lists(component, each))
        entries = entries_of(self._stack, component, record.derivation)
        is_derived = all(entry.listed and not entry.is_wrong for entry in entries)
        if not (run and run.build):
            run = replace(run or RunRecord(), build=record.build)
            build = self._builds.find(record.build)
        return Known(run, build, record.derivation, is_derived, is_damaged=is_damaged)

    def _objection(
        self, component: Component, record: DerivationRecord, build: StoredBuild | None
    ) -> str | None:
        """Why a derivation of this very recipe does not count, if it does not."""
        derivation, nodes = record.derivation, self._stack.nodes
        if not self._covers_lists(component, record):
            return "the lists have changed since"
        if gone := [name for name in derivation.needs if name not in nodes]:
            return f"{gone[0]} has left the graph since"
        needs = [*component.needs, *derivation.needs]
        for name, key in self._journal.recipe_keys_below(needs).items():
            if record.needs.get(name, key) != key:
                return f"{name} has changed since"
        if build and (moved := moved_packages(derivation, build.record["inputs"]["package"])):
            return f"it has been built with another version of {moved[0]} since"
        return self._change_below(needs, self._builds.find(record.build))

    def _covers_lists(self, component: Component, record: DerivationRecord) -> bool:
        """Whether deriving from today's lists would have the same reference output.

        A new entry may switch a feature on, and dropping one that changes the output switches
        it off. Any other edit, such as that of `derive --write`, does neither.
        """
        derivation, rename = record.derivation, self._stack.container.rename
        tried = {*derivation.declared, *derivation.added}
        names = self._listed(component)
        if record.relations is None:
            is_covered = names <= tried
        else:
            new = (r for r in component.build_depends if str(r) not in record.relations)
            is_covered = {*component.needs, *(str(r.renamed(rename)) for r in new)} <= tried
        dropped = set(derivation.declared) - names
        return (
            is_covered
            and record.conflicts in (None, sorted(map(str, component.build_conflicts)))
            and dropped.isdisjoint(derivation.undecided)
            and all(w.kind == "fails" for n, w in derivation.witnesses.items() if n in dropped)
        )

    def _started_from_lists(self, component: Component, record: DerivationRecord) -> bool:
        return self._listed(component) == set(record.derivation.declared)

    def _listed(self, component: Component) -> set[str]:
        rename = self._stack.container.rename
        return {*component.needs, *(r.renamed(rename).name for r in component.build_depends)}

    def _change_below(self, needs: Iterable[str], build: StoredBuild | None) -> str | None:
        """Which component is no longer what `build` was made with, though its recipe may be."""
        used = build.record["inputs"].get("component", {}) if build else {}
        for name in ordering.closure(self._edges, needs):
            if name in used and isinstance(self._stack.nodes[name], Component):
                now = self.known(name)
                if not (now.run and now.run.build) or (
                    now.build and now.build.digest != used[name]
                ):
                    return f"{name} has changed since"
        return None

    def _last_change(self, component: Component) -> str | None:
        """What sets the component apart from this project's last build of it."""
        latest = self._journal.latest(component.name)
        if not latest.build:
            return None
        if origin := why_outdated(method_of(latest.inputs)):
            return f"it comes from {origin}"
        if latest.version != component.version:
            return f"it was of version {latest.version}"
        if latest.recipe != self._journal.recipe_key(component.name):
            return "it was of another source or recipe"
        return "the lists, or a component below it, have changed since"

    def _with_older(self, component: Component, known: Known) -> Known:
        older = self._older_journal.older(component)
        if older is None:
            return known
        try:
            inputs = self._older_snapshots.inputs(recipe_for(component, self._stack))
        except InputError:
            return known
        if not older.has_source(inputs):
            return replace(known, outdated=known.outdated or "it was of another source")
        return replace(known, older=older, older_has_recipe=older.has_recipe(inputs))


def moved_packages(derivation: Derivation, versions: Mapping[str, str]) -> list[str]:
    """The packages of a root that had other versions when `derivation` was made."""
    return sorted(n for n, then in derivation.versions.items() if versions.get(n, then) != then)
