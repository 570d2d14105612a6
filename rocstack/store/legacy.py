"""Results of method 1, which lie in `history/` by the names of their graph and component.

They are shown, marked as such, and never relied on. Nothing writes them any more.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rocstack.model.derivation import Derivation
from rocstack.model.stack import Stack
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.outputs import Listing
from rocstack.store.records import read_record
from rocstack.store.results import Failure, Measures
from rocstack.store.survey import keys_in

OLDER_METHOD = "an older method, whose compiler cache could reuse the wrong file"


@dataclass(frozen=True)
class OlderResult:
    """What method 1 last noted under these names, for whichever project had them."""

    build: str | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    derivation: Derivation | None = None
    failure: Failure | None = None
    measures: Measures | None = None
    stand_in: str | None = None
    # Where a second build differed from `build`, and how. None unless it was built twice.
    differs: Mapping[str, str] | None = None


def has_older_results(cache: Cache, stack: Stack, name: str) -> bool:
    older = recall(cache, stack, name)
    return bool(older and (older.build or older.measures))


def recall(cache: Cache, stack: Stack, name: str) -> OlderResult | None:
    """A damaged record counts as absent."""
    path = cache.path(Area.HISTORY, f"{stack.name}@{stack.container.name}") / f"{name}.json"
    try:
        stored = read_record(path)
        return _parsed(stored, path.stat().st_mtime) if stored else None
    except (AttributeError, KeyError, OSError, TypeError, ValueError):
        return None


def dead_entries(cache: Cache) -> set[str]:
    """The builds, packages and references of method 1, which no key leads to any more."""

    def records(area: Area) -> Iterator[tuple[str, dict[str, Any]]]:
        for key in keys_in(cache, area):
            with suppress(OSError):
                if record := read_record(cache.path(area, key) / "record.json"):
                    yield f"{area}/{key}", record

    dead = {name for name, record in records(Area.BUILDS) if is_older_build(record)}
    dead |= {name for name, record in records(Area.REFERENCES) if is_older_reference(record)}
    return dead | {
        n for n, record in records(Area.PACKAGES) if f"{Area.BUILDS}/{record.get('build')}" in dead
    }


def is_older_build(record: Mapping[str, Any]) -> bool:
    return "method" not in record.get("inputs", ())


def is_older_reference(record: Mapping[str, Any]) -> bool:
    return "traced" not in record


def without_folder_modes(listing: Listing) -> Listing:
    """As method 1 listed a tree."""
    return {path: "dir" if what.startswith("dir ") else what for path, what in listing.items()}


def _parsed(stored: dict[str, Any], written: float) -> OlderResult:
    rebuilt = stored.get("rebuilt")
    is_of_this_build = rebuilt and rebuilt["key"] == stored.get("key")
    return OlderResult(
        stored.get("key"),
        dict(stored.get("inputs", {})),
        Derivation.from_json(stored["derivation"]) if stored.get("derivation") else None,
        _failure(stored["failure"], written) if stored.get("failure") else None,
        Measures.among(stored),
        stored.get("stand_in"),
        dict(stored["rebuilt"]["differs"]) if is_of_this_build else None,
    )


def _failure(stored: dict[str, Any], written: float) -> Failure:
    evidence = [str(line) for line in stored.get("evidence", ())]
    kind, message = str(stored["kind"]), str(stored["message"])
    return Failure(kind, message, stored.get("hint"), evidence, stored.get("log"), written)
