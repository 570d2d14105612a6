"""The optional things that a passing build looked for and did not find."""

import re
from collections.abc import Iterable, Sequence

from rocstack.diagnosis.clues import Clue, passing_clues
from rocstack.diagnosis.guesses import words_of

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
