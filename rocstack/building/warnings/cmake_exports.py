"""The files at which an installed CMake config points."""

import posixpath
import re

_PROPERTY = re.compile(
    r"\b(?:IMPORTED_LOCATION\w*|INTERFACE_INCLUDE_DIRECTORIES|INTERFACE_LINK_LIBRARIES)\s+\"([^\"]*)\""
)
_UNDER_PREFIX = re.compile(r"\$\{(\w*PREFIX\w*)\}(/[^$]*)")
_SET_TO_PATH = re.compile(r'(?im)^\s*set\((\w+) +"?(/[^"$)]*)"?\)')


def exported_paths(config: str, text: str) -> dict[str, list[str]]:
    """Each path as it is written, with the places that it may mean.

    A config names its prefix, or goes up from its own folder, and then any of those may be it.
    """
    prefixes = [posixpath.dirname(config)]
    while prefixes[-1] != "/":
        prefixes.append(posixpath.dirname(prefixes[-1]))
    # CMake's own exports set _IMPORT_PREFIX to a folder from which they then go up.
    named = {name: path for name, path in _SET_TO_PATH.findall(text) if name != "_IMPORT_PREFIX"}
    paths = {}
    for values in _PROPERTY.findall(text):
        for value in values.split(";"):
            if match := _UNDER_PREFIX.fullmatch(value):
                tops = [named[match[1]]] if match[1] in named else prefixes
                paths[value] = [posixpath.normpath(top.rstrip("/") + match[2]) for top in tops]
            elif value.startswith("/") and "$" not in value:
                paths[value] = [value]
    return paths
