"""What earlier releases stored, in today's types. No other module knows their formats.

Their results are shown, marked with `why_outdated`, and never relied on. Method 1 kept them in
`history/`, by the names of their graph and component. Method 2 kept them where today's lie.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rocstack.model.derivation import Derivation
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Archive, Component, GitSource, Lock, Stack
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.outputs import Listing
from rocstack.store.records import read_record, read_typed
from rocstack.store.results import (
    DerivationRecord,
    Failure,
    LatestBuild,
    Measures,
    Results,
    RunRecord,
    latest_key,
)
from rocstack.store.survey import keys_in
from rocstack.util.files import sha256_of
from rocstack.util.keys import METHOD, key_of
from rocstack.util.typed_json import from_json

_FAULTS = {
    1: "an older method, whose compiler cache could reuse the wrong file",
    2: "an older method, which could replay a wrong output and drop a needed entry",
}
# Method 1 recorded these of a recipe's inputs.
_FIRST_INPUTS = ("source", "extra source", "patches", "wheels", "step", "variable")
_ONCE_IN_THE_BASE = ("tzdata", "passwd", "mount")


@dataclass(frozen=True)
class OlderResult:
    """What an older method last noted of a component."""

    method: int
    build: str | None = None
    derivation: Derivation | None = None
    failure: Failure | None = None
    measures: Measures | None = None
    stand_in: str | None = None
    # Where a second build differed from `build`, and how. None unless it was built twice.
    differs: Mapping[str, str] | None = None
    # Those that were noted beside it. None are, where its place says what they were.
    inputs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def origin(self) -> str:
        return _FAULTS[self.method]

    def has_source(self, inputs: Mapping[str, object]) -> bool:
        return not self.inputs or self.inputs.get("source") == inputs["source"]

    def has_recipe(self, inputs: Mapping[str, object]) -> bool:
        return not self.inputs or all(self.inputs.get(n) == inputs[n] for n in _FIRST_INPUTS)


def method_of(facts: Mapping[str, Any]) -> int:
    """Of a build's inputs, or an entry of a status file or a prefix. Method 1 gave no number."""
    return int(facts.get("method", 1))


def why_outdated(method: int) -> str | None:
    """What made a result and why that cannot be trusted, unless it is today's method."""
    return None if method == METHOD else _FAULTS.get(method, "another version of the method")


def is_older(facts: Mapping[str, Any]) -> bool:
    """Whether an older method built this component of a prefix."""
    return method_of(facts) != METHOD


def older_result(
    cache: Cache, stack: Stack, name: str, recipe: str, lists: str
) -> OlderResult | None:
    """That of the newest older method. `recipe` and `lists` are the keys of `Results`."""
    return _of_method_2(cache.path(Area.RESULTS, recipe), lists) or _of_method_1(cache, stack, name)


def latest_build(cache: Cache, stack: Stack, name: str) -> LatestBuild:
    """A component's last build, by whichever method."""
    latest = Results(cache).latest(latest_key(stack, name))
    older = None if latest.build or latest.measures else _of_method_1(cache, stack, name)
    if older is None:
        return latest
    return LatestBuild(older.build, inputs=older.inputs, measures=older.measures)


def dead_entries(cache: Cache) -> set[str]:
    """The builds of older methods with their packages and references: no key leads to them."""

    def records(area: Area) -> Iterator[tuple[str, dict[str, Any]]]:
        for key in keys_in(cache, area):
            with suppress(OSError):
                if record := read_record(cache.folder / area / key / "record.json"):
                    yield key, record

    builds = {k for k, r in records(Area.BUILDS) if method_of(r.get("inputs", {})) < METHOD}
    references = (k for k, r in records(Area.REFERENCES) if k in builds or reference_method(r) == 1)
    packages = (k for k, r in records(Area.PACKAGES) if r.get("build") in builds)
    dead = {Area.BUILDS: builds, Area.REFERENCES: references, Area.PACKAGES: packages}
    return {f"{area}/{key}" for area, keys in dead.items() for key in keys}


def reference_method(record: Mapping[str, Any]) -> int:
    """Methods 1 and 2 gave a reference no number."""
    return int(record.get("method", 2 if "traced" in record else 1))


def as_listed_by(method: int, listing: Listing) -> Listing:
    """Method 1 listed no modes of folders, and neither it nor method 2 listed hard links."""

    def entry(what: str) -> str:
        if what.startswith("dir ") and method == 1:
            return "dir"
        return " ".join(what.split(" ")[:3]) if what.startswith("file ") and method < 3 else what

    return {path: entry(what) for path, what in listing.items()}


def hidden_packages(lock: Lock) -> list[str]:
    """What a lock of format 1 has in its base, although a build daemon's root need not have it."""
    is_first_format = not any("Filename" in pin for pin in lock.base.values())
    return [name for name in _ONCE_IN_THE_BASE if is_first_format and name in lock.base]


def first_status_key(stack: Stack, component: Component) -> str:
    """What an entry of method 1 in a status file is about."""
    source, recipe = component.source, recipe_for(component, stack)
    return key_of(
        [
            stack.container.name,
            source.sha256 if isinstance(source, Archive) else None,
            source.commit if isinstance(source, GitSource) else None,
            [sha256_of(patch) for patch in component.patches],
            [step.argv for step in recipe.steps],
            recipe.env,
            sorted(component.needs),
            sorted(map(str, component.build_depends)),
        ]
    )


def _of_method_1(cache: Cache, stack: Stack, name: str) -> OlderResult | None:
    """A damaged record counts as absent."""
    path = cache.path(Area.HISTORY, f"{stack.name}@{stack.container.name}") / f"{name}.json"
    try:
        if not (stored := read_record(path)):
            return None
        rebuilt, failure = stored.get("rebuilt"), stored.get("failure")
        blank = {"hint": None, "evidence": (), "log": None, "time": path.stat().st_mtime}
        converted = {
            "method": 1,
            "build": stored.get("key"),
            "failure": failure and blank | failure,
            "differs": rebuilt["differs"] if rebuilt and rebuilt["key"] == stored["key"] else None,
        }
        older = from_json(OlderResult, stored | converted)
        return replace(older, measures=Measures.among(stored))
    except (KeyError, OSError, TypeError):
        return None


def _of_method_2(folder: Path, lists: str) -> OlderResult | None:
    records = (read_typed(path, DerivationRecord) for path in folder.glob("derivation-*.json"))
    own = [record for record in records if record and record.method == 2]
    older = OlderResult(2)
    if newest := max(own, key=lambda record: record.time, default=None):
        older = OlderResult(2, newest.build, newest.derivation)
    if (run := read_typed(folder / f"run-{lists}.json", RunRecord)) and run.method is None:
        noted = replace(older, failure=run.failure, stand_in=run.stand_in, differs=run.differs)
        return replace(noted, build=run.build or older.build)
    return older if newest else None
