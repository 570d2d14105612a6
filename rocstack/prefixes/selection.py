"""The environment that selects a prefix."""

import re
from collections.abc import Iterable, Mapping, Sequence

from rocstack.model.parts import LIBRARY_FOLDER
from rocstack.model.recipe import expand_placeholders

SELECTED = "ROCSTACK_PREFIX"
# The variables that the last selection set, for the next one to take back.
_SET_EARLIER = "ROCSTACK_PREFIX_VARIABLES"
_SEARCHED = {
    "PATH": "s?bin",
    "LD_LIBRARY_PATH": LIBRARY_FOLDER,
    "LIBRARY_PATH": LIBRARY_FOLDER,
    "CPATH": "include",
    "PKG_CONFIG_PATH": f"({LIBRARY_FOLDER}|share)/pkgconfig",
    "CMAKE_PREFIX_PATH": "",
}
_LISTS = (*_SEARCHED, "PYTHONPATH", "MANPATH")


def searched_folders(paths: Iterable[str]) -> list[str]:
    """Those among a prefix's paths that some search path should hold."""
    pattern = re.compile("|".join(_SEARCHED.values()))
    return sorted(filter(pattern.fullmatch, {"", *paths}))


def selecting(
    name: str,
    top: str,
    folders: Sequence[str],
    run_env: Mapping[str, str],
    current: Mapping[str, str],
    home: str,
) -> dict[str, str | None]:
    """The changes to `current` that select the prefix at `top`. None unsets a variable.

    Whatever lies under `home` comes from an earlier selection, and goes.
    """
    own = {variable: expand_placeholders(value, top) for variable, value in run_env.items()}
    earlier = filter(str.isidentifier, current.get(_SET_EARLIER, "").split())
    changes: dict[str, str | None] = dict.fromkeys(earlier)
    for variable in _LISTS:
        pattern = _SEARCHED.get(variable)
        ours = [f for f in folders if pattern is not None and re.fullmatch(pattern, f)]
        entries = [*own.pop(variable, "").split(":"), *(f"{top}/{f}".rstrip("/") for f in ours)]
        entries += [e for e in current.get(variable, "").split(":") if not e.startswith(f"{home}/")]
        # An empty entry would mean the working folder.
        value = ":".join(dict.fromkeys(filter(None, entries)))
        if any(entries[: len(ours) + 1]) or f"{home}/" in current.get(variable, ""):
            changes[variable] = value or None
    changes |= {**own, SELECTED: name or None, _SET_EARLIER: " ".join(sorted(own)) or None}
    return {
        key: value for key, value in sorted(changes.items()) if value is not None or key in current
    }


def applied(current: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in {**current, **changes}.items() if value is not None}
