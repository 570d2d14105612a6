"""Splitting what a component installs into a runtime part and a development part."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from rocstack.model.stack import DebianNames

MULTIARCH = r"[^/]+-linux-gnu[^/]*"
LIBRARY_FOLDER = rf"lib(?:64|/{MULTIARCH})?"
# Only the usual places: a compiler needs the headers and archives in its own folders to run.
_FOR_DEVELOPMENT = re.compile(
    rf"include/.*|(?:{LIBRARY_FOLDER}|share)/(?:cmake|pkgconfig)/.*|share/[^/]+/cmake/.*"
    rf"|{LIBRARY_FOLDER}/[^/]+\.l?a",
    re.DOTALL,
)


@dataclass(frozen=True)
class Parts:
    """An installed tree, split into a runtime and a development part.

    Paths from the top of the tree, with their folders. No `dev` means a single package.
    """

    runtime: tuple[str, ...]
    dev: tuple[str, ...] = ()


def split(
    listing: Mapping[str, str], prefix: str, sonames: Collection[str], debian: DebianNames
) -> Parts:
    """A component stays whole where a part would be empty, or where Debian keeps it whole."""
    top = prefix.strip("/") + "/"
    leaves = set(listing) - {posixpath.dirname(path) for path in listing}

    def is_dev(path: str) -> bool:
        name = posixpath.basename(path)
        if name.endswith(".so") and re.fullmatch(r"link .*\.so\.[^/]+", listing[path]):
            return name not in sonames
        return path.startswith(top) and bool(_FOR_DEVELOPMENT.fullmatch(path.removeprefix(top)))

    dev = set(filter(is_dev, leaves))
    runs = any(
        not listing[path].startswith("dir") and not path.startswith(f"{top}share/doc/")
        for path in leaves - dev
    )
    if not dev or not runs or bool(debian.runtime) != bool(debian.dev):
        return Parts(tuple(sorted(listing)))
    return Parts(with_folders(leaves - dev), with_folders(dev))


def with_folders(paths: Iterable[str]) -> tuple[str, ...]:
    """Sorted, so that a folder comes before what it holds."""
    found: set[str] = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = posixpath.dirname(path)
    return tuple(sorted(found))
