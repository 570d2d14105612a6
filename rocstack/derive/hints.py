"""A derivation's hints, worked out once for each reference."""

from itertools import chain, islice

from rocstack.build.suggestions import Suggester
from rocstack.derive.optional_clues import optional_clues
from rocstack.derive.reference import Reference
from rocstack.diagnosis.clues import MAY_REPORT
from rocstack.diagnosis.messages import readable
from rocstack.store.records import read_record, write_record
from rocstack.util.files import log_lines

# A build looks for its options first, so the start of a huge log will do.
_MOST_LINES, _LONGEST_LINE = 10_000, 1000


def hints_of(reference: Reference, suggester: Suggester) -> list[str]:
    """Each names its likely supplier, where the graph or an index in the cache knows one."""
    stored = reference.folder / "hints.json"
    if record := read_record(stored):
        return list(record["hints"])
    log = log_lines(reference.log, _LONGEST_LINE)
    reports = (line for line in log if MAY_REPORT.search(line) or "==> " in line)
    lines = readable(list(islice(reports, _MOST_LINES)))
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
