"""Where the files of several components go in a prefix or an SDK, and what finds them."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rocstack.model.parts import LIBRARY_FOLDER
from rocstack.model.recipe import expand_placeholders
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError

# The folders that each search path gets.
SEARCHED = {
    "PATH": "s?bin",
    "LD_LIBRARY_PATH": LIBRARY_FOLDER,
    "LIBRARY_PATH": LIBRARY_FOLDER,
    "CPATH": "include",
    "PKG_CONFIG_PATH": f"({LIBRARY_FOLDER}|share)/pkgconfig",
    "CMAKE_PREFIX_PATH": "",
}


@dataclass(frozen=True)
class Placed:
    """A path in a prefix. `what` is its entry in a listing, and `origin` its path in the build."""

    component: str
    origin: str
    what: str


def place(listings: Mapping[str, tuple[str, Mapping[str, str]]]) -> dict[str, Placed]:
    """Merge components, each given with the prefix that it was built for and its listing.

    Every folder is listed, so a link that another component would write through is a clash too.
    """
    placed: dict[str, Placed] = {}
    for component, (prefix, listing) in listings.items():
        for origin, what in listing.items():
            if what.startswith("dir") and f"{prefix}/".startswith(f"/{origin}/"):
                continue
            path = _within(prefix, f"/{origin}")
            first = placed.setdefault(path, Placed(component, origin, what))
            if _content(first.what) != _content(what):
                raise InputError(
                    f"{first.component} and {component} both install {path}",
                    kind="conflict",
                    hint="install them under different names",
                )
    for path, entry in placed.items():
        if entry.what.startswith("link /"):
            target = posixpath.normpath(entry.what.removeprefix("link "))
            if (own := _within(listings[entry.component][0], target)) in placed:
                relative = posixpath.relpath(f"/{own}", posixpath.dirname(f"/{path}"))
                placed[path] = Placed(entry.component, entry.origin, f"link {relative}")
    return dict(sorted(placed.items()))


def _content(what: str) -> list[str]:
    """A file's entry may go on to name a hard link."""
    return what.split()[:3] if what.startswith("file ") else [what]


def searched_folders(paths: Iterable[str]) -> list[str]:
    """Those among a prefix's paths that some search path should hold."""
    pattern = re.compile("|".join(SEARCHED.values()))
    return sorted(filter(pattern.fullmatch, {"", *paths}))


def run_env_of(stack: Stack, components: Iterable[Component]) -> dict[str, str]:
    """With ${PREFIX} left in."""
    return {
        name: expand_placeholders(
            value, "${PREFIX}", ";".join(stack.targets(component.gpu) or stack.gpu)
        )
        for component in components
        for name, value in component.run_env.items()
    }


def _within(prefix: str, path: str) -> str:
    return path.removeprefix(f"{prefix}/").lstrip("/")
