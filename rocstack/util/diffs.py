"""Unified diffs that `patch` and `git apply` take."""

import difflib
import io


def unified_diff(before: str, after: str, old_name: str, new_name: str, context: int = 3) -> str:
    """Empty if the texts are the same."""
    # Unlike str.splitlines, patch knows one kind of line break.
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(old, new, old_name, new_name, n=context)
    )
