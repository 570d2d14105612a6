"""The environment that selects a prefix."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocstack.model.layout import SEARCHED
from rocstack.model.recipe import PATH_LISTS, expand_placeholders

SELECTED = "ROCSTACK_PREFIX"
# The variables that the last selection set, for the next one to take back.
_SET_EARLIER = "ROCSTACK_PREFIX_VARIABLES"
# The same for the entries of search paths that lie outside the prefix.
_ADDED_EARLIER = "ROCSTACK_PREFIX_PATHS"


def selecting(
    name: str,
    top: str,
    folders: Sequence[str],
    run_env: Mapping[str, str],
    current: Mapping[str, str],
    homes: Sequence[Path],
    below: Sequence[tuple[str, str]] = (),
    brought: Sequence[str] = (),
) -> dict[str, str | None]:
    """The changes to `current` that select the prefix at `top`. None unsets a variable.

    Whatever lies under `homes` comes from an earlier selection, and goes. `below` are further
    folders to search, each as its top and its inner path. `brought` has libraries to load only.
    """
    own = {variable: expand_placeholders(value, top) for variable, value in run_env.items()}
    earlier = filter(str.isidentifier, current.get(_SET_EARLIER, "").split())
    changes: dict[str, str | None] = dict.fromkeys(earlier)
    added_earlier = set(current.get(_ADDED_EARLIER, "").split(":")) - {""}
    in_homes = tuple(f"{home}/" for home in homes)
    added: list[str] = []
    for variable in PATH_LISTS:
        pattern = SEARCHED.get(variable)
        ours = [
            f"{outer}/{inner}".rstrip("/")
            for outer, inner in (*((top, folder) for folder in folders), *below)
            if pattern is not None and re.fullmatch(pattern, inner)
        ]
        ours += brought if variable == "LD_LIBRARY_PATH" else []
        entries = [*own.pop(variable, "").split(":"), *ours]
        before = current.get(variable, "").split(":")
        kept = [e for e in before if not e.startswith(in_homes) and e not in added_earlier]
        added += [e for e in ours if not e.startswith(f"{top}/") and e != top and e not in kept]
        entries += kept
        # An empty entry would mean the working folder.
        value = ":".join(dict.fromkeys(filter(None, entries)))
        if any(entries[: len(ours) + 1]) or kept != before:
            changes[variable] = value or None
    changes |= {**own, SELECTED: name or None, _SET_EARLIER: " ".join(sorted(own)) or None}
    changes[_ADDED_EARLIER] = ":".join(dict.fromkeys(added)) or None
    return {
        key: value for key, value in sorted(changes.items()) if value is not None or key in current
    }


def applied(current: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in {**current, **changes}.items() if value is not None}
