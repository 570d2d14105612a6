"""The edits that were made to a source in a shell, as a patch."""

import fnmatch
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.util.diffs import unified_diff

# What editors and `patch` leave beside a file.
_LITTER = re.compile(r".*(~|\.(sw[a-p]|orig|rej|bak|save))|(.*/)?#[^/]*#", re.DOTALL)
_REASONS = {
    "binary": "a patch cannot hold a binary file or a link",
    "generated": "the build made it, so edit what it is made from",
}


@dataclass(frozen=True)
class Edits:
    """A part of a patch for each edited file, and why other changed files have none."""

    diffs: dict[str, bytes]
    left_out: dict[str, str]

    @property
    def patch(self) -> bytes:
        return b"".join(self.diffs.values())

    def without(self, patterns: Sequence[str]) -> "Edits":
        """A pattern matches a path, or a folder above it."""

        def stays(name: str) -> bool:
            places = [name, *map(str, Path(name).parents)]
            return not any(fnmatch.filter(places, os.path.normpath(each)) for each in patterns)

        return Edits(
            {name: diff for name, diff in self.diffs.items() if stays(name)},
            {name: reason for name, reason in self.left_out.items() if stays(name)},
        )


def read_edits(folder: Path) -> Edits:
    """From what `edits` of mending.sh wrote."""
    edits = Edits({}, {})
    for number, line in enumerate((folder / "list").read_bytes().split(b"\0")[:-1]):
        kind, _, name = os.fsdecode(line).partition(" ")
        old, new = (_regular(folder / f"{number}.{side}") for side in ("old", "new"))
        if not old and _LITTER.fullmatch(name):
            continue
        if kind in _REASONS:
            edits.left_out[name] = _REASONS[kind]
        elif diff := file_diff(name, old, new):
            edits.diffs[name] = diff
    return edits


def file_diff(name: str, old: Path | None, new: Path | None) -> bytes:
    """In git's form, which also tells of empty files and of the executable bit."""
    before, after = (p.read_bytes().decode("latin-1") if p else "" for p in (old, new))
    was, now = (p and ("100755" if p.stat().st_mode & 0o100 else "100644") for p in (old, new))
    if (before, was) == (after, now):
        return b""
    a, b = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    head = [f"diff --git {a} {b}"]
    if not was:
        head.append(f"new file mode {now}")
    elif not now:
        head.append(f"deleted file mode {was}")
        # Only by this hash does `patch` know that an empty file is to go.
        head += [] if before else ["index e69de29..0000000"]
    elif was != now:
        head += [f"old mode {was}", f"new mode {now}"]
    changes = unified_diff(before, after, a if old else "/dev/null", b if new else "/dev/null")
    return "\n".join([*head, changes]).encode("latin-1")


def _quoted(name: str) -> str:
    if re.fullmatch(r"[!#-\[\]-~]+", name):
        return name
    plain = range(ord(" "), ord("~") + 1)
    letters = (
        chr(n) if n in plain and n not in b'"\\' else f"\\{n:03o}" for n in os.fsencode(name)
    )
    return f'"{"".join(letters)}"'


def _regular(path: Path) -> Path | None:
    return path if path.is_file() and not path.is_symlink() else None
