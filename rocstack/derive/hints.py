"""A derivation's hints, worked out once for each reference."""

from itertools import chain

from rocstack.build.suggestions import Suggester
from rocstack.derive.optional_clues import optional_clues
from rocstack.derive.reference import Reference
from rocstack.diagnosis.clues import MAY_REPORT
from rocstack.diagnosis.messages import readable
from rocstack.store.records import read_record, write_record


def hints_of(reference: Reference, suggester: Suggester) -> list[str]:
    """Each names its likely supplier, where the graph or an index in the cache knows one."""
    stored = reference.folder / "hints.json"
    if record := read_record(stored):
        return list(record["hints"])
    with reference.log.open(errors="replace") as log:
        lines = readable([line for line in log if MAY_REPORT.search(line) or "==> " in line])
    usage = reference.usage
    hints = []
    for clue in optional_clues(lines, usage.missed, chain.from_iterable(usage.files.values())):
        guess = next(suggester.for_clue(clue, usage.missed), None)
        if not guess or guess.name == clue.name:
            hints.append(clue.name)
        elif guess.name not in reference.spec.inputs["package"]:
            hints.append(f"{clue.name} ({guess.name})")
    write_record(stored, {"hints": hints})
    return hints
