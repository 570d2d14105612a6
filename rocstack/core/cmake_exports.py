"""The files at which an installed CMake config points."""

import posixpath
import re

_PROPERTY = re.compile(
    r"\b(?:IMPORTED_LOCATION\w*|INTERFACE_INCLUDE_DIRECTORIES|INTERFACE_LINK_LIBRARIES)\s+\"([^\"]*)\""
)
_UNDER_PREFIX = re.compile(r"\$\{\w*PREFIX\w*\}(/[^$]*)")


def exported_paths(config: str, text: str) -> dict[str, list[str]]:
    """Each path as it is written, with the places that it may mean.

    A config finds its prefix by going up from its own folder, so any of those may be it.
    """
    prefixes = [posixpath.dirname(config)]
    while prefixes[-1] != "/":
        prefixes.append(posixpath.dirname(prefixes[-1]))
    paths = {}
    for values in _PROPERTY.findall(text):
        for value in values.split(";"):
            if match := _UNDER_PREFIX.fullmatch(value):
                paths[value] = [posixpath.normpath(p.rstrip("/") + match[1]) for p in prefixes]
            elif value.startswith("/") and "$" not in value:
                paths[value] = [value]
    return paths
