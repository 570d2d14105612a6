"""A derivation's hints, worked out once for each reference."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from rocstack.building.explain.suggestions import Suggester
from rocstack.derive.reference import Reference
from rocstack.diagnosis.clues import MAY_REPORT, Clue, passing_clues
from rocstack.diagnosis.guesses import words_of
from rocstack.diagnosis.messages import readable
from rocstack.store.records import read_record, write_record
from rocstack.util.files import matching_lines

# A build looks for its options first, so the start of a huge log will do.
_MOST_LINES, _LONGEST_LINE = 10_000, 1000
_MOST_HINTS = 8
_MOST_CLUES = 40
_LOCAL, _SYSTEM = "/usr/local/include/", "/usr/include/"
# Probes for other systems, and those that toolchains make of their own accord.
_NOISE = re.compile(
    r"(?:sys|mach|mach-o|machine|minix|net\w*|bits|asm|linux|gnu|os|vm|libkern|core\w+|tbb|pstl)/.*"
    r"|(?:win\w+|ws2\w+|io|direct|process|conio|dos|share|intrin|crt\w+|ndir|dl|xlocale|ieeefp"
    r"|standards|port|libc|util|libutil|stropts|pthread_np|os|vfork|ac_nonexistent|config)\.h"
    r"|pthreads?|threads|socket|nsl|dld|svld|c|m|rt|ws2_32|gen|sun|inet|mt|gawk|nawk|dlltool"
    r"|sysroot|file|cl|cl\.exe|lib|link|gmake|gtar|.*-linux-gnu-.*",
    re.IGNORECASE,
)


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


def optional_clues(log: Sequence[str], missed: Sequence[str], used: Iterable[str]) -> list[Clue]:
    """What the log reports as absent, and the headers that no folder of the search path had."""
    found = {path.rpartition("/")[2] for path in used}
    asked = set(missed)
    searched = [path.removeprefix(_SYSTEM) for path in missed if path.startswith(_SYSTEM)]
    headers = [
        Clue("header", name)
        for name in sorted(searched, key=lambda name: (name.count("/"), name))
        if name.endswith((".h", ".hpp")) and _LOCAL + name in asked
    ]
    clues: list[Clue] = []
    seen: set[str] = set()
    for clue in (*reversed(passing_clues(log)), *headers):
        base = clue.name.rpartition("/")[2]
        names = {base, *words_of(clue)}
        if base not in found and not _NOISE.fullmatch(clue.name) and seen.isdisjoint(names):
            clues.append(clue)
        if not _NOISE.fullmatch(clue.name):
            seen |= names
    return clues[:_MOST_CLUES]
