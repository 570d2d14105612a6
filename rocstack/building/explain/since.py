"""What has changed since a build last passed, and which of it the failed command read."""

import filecmp
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from rocstack.diagnosis.facts import Installed
from rocstack.model.recipe import SOURCE_DIR
from rocstack.util.keys import differences

_MOST_SHOWN = 6
_OWNERS = ("package", "component")


def changes_since(
    old: Mapping[str, Any],
    new: Mapping[str, Any],
    read: Collection[str],
    installed: Installed,
    tree_of: Callable[[str], Path],
) -> Iterator[str]:
    """`old` and `new` are the inputs of two builds. `tree_of` finds a source by its identity."""
    if not old or old.get("method") != new.get("method"):
        return
    if old == new:
        yield "it passed before with the very same inputs"
        return
    owners = {owner.name for path in read if (owner := installed.owner(path))}
    used: list[str] = []
    others: list[str] = []
    for part in sorted({*old, *new} - {"source"}):
        before, now = old.get(part, {}), new.get(part, {})
        for name in sorted({*before, *now}) if part in _OWNERS else ():
            told = differences(_only(before, name), _only(now, name), part)
            (used if name in owners else others).extend(told)
        if part not in _OWNERS:
            others[:0] = differences(before, now, part)
    if old["source"] != new["source"]:
        edited = _edited(tree_of(old["source"]), tree_of(new["source"]), read)
        used[:0] = [f"the source's {file}" for file in edited]
        others[:0] = [] if edited else ["the source"]
    if used:
        yield f"changed since it last passed, and read by the failed command: {_listed(used)}"
    if others:
        yield f"{'also changed' if used else 'changed since it last passed'}: {_listed(others)}"


def _only(inputs: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {name: inputs[name]} if name in inputs else {}


def _edited(old: Path, new: Path, read: Collection[str]) -> list[str]:
    files = [
        path.removeprefix(f"{SOURCE_DIR}/") for path in read if path.startswith(f"{SOURCE_DIR}/")
    ]
    return [
        file
        for file in files
        if old.is_dir() and (new / file).is_file()
        if not (old / file).is_file() or not filecmp.cmp(old / file, new / file, shallow=False)
    ]


def _listed(changes: list[str]) -> str:
    more = len(changes) - _MOST_SHOWN
    return "; ".join(changes[:_MOST_SHOWN]) + (f"; and {more} more" if more > 0 else "")
