"""A derivation's hints, worked out once for each reference."""

from collections.abc import Iterator
from itertools import chain, islice

from rocstack.building.explain.suggestions import Suggester
from rocstack.derive.discovery.optional_clues import optional_clues
from rocstack.derive.reference import Reference
from rocstack.diagnosis.clues import MAY_REPORT
from rocstack.diagnosis.messages import readable
from rocstack.store.records import read_record, write_record
from rocstack.util.files import matching_lines

# A build looks for its options first, so the start of a huge log will do.
_MOST_LINES, _LONGEST_LINE = 10_000, 1000
_MOST_HINTS = 8


def hints_of(reference: Reference, suggester: Suggester) -> list[str]:
    """Only what a component or a package supplies, by the graph or an index in the cache."""
    stored = reference.folder / "hints.json"
    indexed = next(suggester.distribution.indexes(), None) is not None
    if (record := read_record(stored)) and record.get("indexed") == indexed:
        return list(record["hints"])
    hints = list(islice(_installable(reference, suggester), _MOST_HINTS))
    write_record(stored, {"hints": hints, "indexed": indexed})
    return hints


def _installable(reference: Reference, suggester: Suggester) -> Iterator[str]:
    reports = matching_lines(reference.log, f"{MAY_REPORT.pattern}|==> ", _LONGEST_LINE)
    lines = readable(list(islice(reports, _MOST_LINES)))
    usage, inputs = reference.usage, reference.spec.inputs
    for clue in optional_clues(lines, usage.missed, chain.from_iterable(usage.files.values())):
        guess = next(suggester.for_clue(clue, usage.missed), None)
        if guess and guess.name not in {*inputs["package"], *inputs.get("component", ())}:
            yield clue.name if guess.name == clue.name else f"{clue.name} ({guess.name})"
