"""An installed folder, such as /opt/rocm, that stands in for components."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rocstack.model.relations import Relation

# apt knows a folder as an empty package. No component's package has a name like this.
_PACKAGE = "rocstack.folder"
_SYSTEM = re.compile(
    r"/|(/usr)?/(s?bin|lib|lib64|lib/[^/]+-linux-[^/]+)|/(etc|tmp|usr|var)|/usr/(include|share)"
    r"|/(\.rocstack|build|dev|proc|sys)(/.*)?"
)


@dataclass(frozen=True)
class Folder:
    """A folder of this machine that builds see, read-only.

    `path` is as the user wrote it, and `real` has its links resolved.
    """

    path: Path
    real: Path
    # Its place among the folders of its graph, from 1, and that graph's prefix.
    number: int = 1
    prefix: str = "/usr"
    # Those of lib, lib64 and the multiarch folder that it has.
    library_folders: tuple[str, ...] = ()
    # What its programs need in a root, beyond the libraries that they link.
    packages: tuple[Relation, ...] = ()
    # What a shipped package depends on in its place.
    depends: tuple[Relation, ...] = ()

    @property
    def package(self) -> str:
        return _PACKAGE if self.number == 1 else f"{_PACKAGE}{self.number}"

    @property
    def own_places(self) -> list[str]:
        """Its own paths. Files in it may name either."""
        if _are_nested(self.path, self.real):
            return [min(str(self.path), str(self.real), key=len)]
        return [str(self.path), str(self.real)]

    @property
    def places(self) -> list[str]:
        """Where a root shows it. Recipes look under the prefix for all that they need."""
        own = self.own_places
        is_apart = not any(_are_nested(PurePosixPath(self.prefix), Path(place)) for place in own)
        at_prefix = self.number == 1 and is_apart and not is_system_folder(self.prefix)
        return [*own, self.prefix] if at_prefix else own

    @property
    def library_paths(self) -> list[str]:
        return [f"{self.path}/{name}" for name in self.library_folders]


@dataclass(frozen=True)
class FolderContents:
    """What a folder held when a run first looked at it."""

    folder: Folder
    digest: str
    # By soname, the inner folder of each of its libraries.
    libraries: Mapping[str, str]
    # What a root shows in place of some paths: a link with this target, or for None nothing.
    altered: Mapping[str, str | None]

    @property
    def library_paths(self) -> list[str]:
        return [f"{self.folder.path}/{inner}" for inner in sorted(set(self.libraries.values()))]

    @property
    def inputs(self) -> dict[str, object]:
        """Its part in a build's key."""
        return {"content": self.digest, "shown at": self.folder.places}


def is_folder_package(name: str) -> bool:
    return name.startswith(_PACKAGE)


def is_system_folder(path: str) -> bool:
    """Whether a root cannot do without its own files at this path."""
    return bool(_SYSTEM.fullmatch(path))


def with_search_paths(
    env: Mapping[str, str], folders: Iterable[Folder], system_path: str
) -> dict[str, str]:
    """`env` with the folders first in each search path, as if they were installed in /usr."""
    searched: dict[str, list[str]] = {}
    for folder in folders:
        top, libraries = str(folder.path), folder.library_paths
        entries = {
            "PATH": [f"{top}/bin"],
            "CMAKE_PREFIX_PATH": [top],
            "PKG_CONFIG_PATH": [f"{place}/pkgconfig" for place in (*libraries, f"{top}/share")],
            "LD_LIBRARY_PATH": libraries,
            "LIBRARY_PATH": libraries,
            # Unlike CPATH, these come after the build's own headers, which the folder may have too.
            "C_INCLUDE_PATH": [f"{top}/include"],
            "CPLUS_INCLUDE_PATH": [f"{top}/include"],
        }
        for name, paths in entries.items():
            searched.setdefault(name, []).extend(paths)
    if not searched:
        return dict(env)
    given = {"PATH": system_path, "ROCM_PATH": searched["CMAKE_PREFIX_PATH"][0], **env}
    return given | {
        name: ":".join(dict.fromkeys(filter(None, [*paths, *given.get(name, "").split(":")])))
        for name, paths in searched.items()
        if paths
    }


def _are_nested(one: PurePosixPath | Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
