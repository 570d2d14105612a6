"""The order of the times of a folder's files, by which make decides what to renew.

Times themselves differ between any two copies of a folder. So files are put into generations, and
all that were written in one go, by a copy or by a checkout, are of the same.
"""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from rocstack.util.errors import RocstackError

# The longest pause, in nanoseconds, between two files that are written in one go. A checkout
# may wait for a submodule or a large file.
_PAUSE, _PAUSE_OF_CHECKOUT = 5 * 10**8, 60 * 10**9
_INDEX_ENTRY = re.compile(r"([^\0]*)\0  ctime.*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+).*\n")


def generations(top: Path, files: Mapping[str, tuple[int, int]]) -> dict[str, int]:
    """The generation of each file but the oldest, from each file's time in ns and its size."""
    is_in_checkout = any(os.path.exists(folder / ".git") for folder in (top, *top.parents))
    untouched = _checked_out(top, files) if is_in_checkout and len(files) > 1 else set()
    ordered = sorted((time, name not in untouched, name) for name, (time, _) in files.items())
    found, generation = {}, 0
    for (then, was_edited, _), (now, is_edited, name) in pairwise(ordered):
        if was_edited != is_edited or now - then > (_PAUSE if is_edited else _PAUSE_OF_CHECKOUT):
            generation += 1
        if generation:
            found[name] = generation
    return found


def _checked_out(top: Path, files: Mapping[str, tuple[int, int]]) -> set[str]:
    """The files that are as the last clone or checkout wrote them. git reads none for this."""
    from rocstack.sources.git import run_git

    def git(*arguments: str) -> str:
        return run_git(str(top), "-C", str(top), *arguments)

    try:
        moves = git("reflog", "--no-show-signature", "--format=%H %gs").splitlines() or ["HEAD"]
        last = next((m for m in moves if re.match(r"\w+ (clone|checkout):", m)), moves[-1])
        later = git("diff-index", "--cached", "--relative", "--name-only", "-z", last.split()[0])
        index = git("ls-files", "--recurse-submodules", "--debug", "-z")
    except RocstackError:
        return set()
    return {
        name
        for name, seconds, rest, size in _INDEX_ENTRY.findall(index)
        if files.get(name) == (int(seconds) * 10**9 + int(rest), int(size))
    } - set(later.split("\0"))
