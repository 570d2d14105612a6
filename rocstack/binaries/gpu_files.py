"""Files that hold GPU code, and the families that per-target files form."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from rocstack.binaries.kpack import Contents, PackReference
from rocstack.model.gpu import Target

FileKind = Literal["binary", "archive", "bundle", "code-object", "tensile-data", "kpack", "other"]
TargetSets = frozenset[frozenset[Target]]

_PROCESSOR = r"gfx(?:[0-9]+(?:-[0-9])?-generic|[0-9]{2,3}[0-9a-f])"
_FEATURES = r"(?:[-_:](?:xnack|sramecc)[+-]?)*"
_NAMED_TARGET = re.compile(_PROCESSOR + _FEATURES)
_DATA = rf"({_PROCESSOR}){_FEATURES}\.(?:dat|yaml)(?:\.[a-z]+)?"
_TENSILE_DATA = re.compile(rf"TensileLibrary.*_{_DATA}")
_TENSILE_INDEX = re.compile(rf"TensileLibrary(?:_lazy)?_{_DATA}")
# Older libraries have one index for all targets.
_TENSILE_WHOLE_INDEX = re.compile(r"TensileLibrary\.(?:dat|yaml)(?:\.[a-z]+)?")
_TENSILE_KERNELS = "Kernels.so"


@dataclass(frozen=True)
class GpuFile:
    """A file, with the GPU code found in it.

    `sets` has the targets of each bundle in the file; a GPU needs a match in all of them.
    """

    path: str
    kind: FileKind
    sets: TargetSets
    # Of a library whose code was split off, and of a pack that holds such code.
    reference: PackReference | None = None
    packed: Contents | None = field(default=None, compare=False)
    # The absolute path at which it lies, or at which its package would install it.
    place: str = ""
    in_package: bool = False
    # Of Tensile's kernels: no file beside them tells the library how to load them.
    lacks_index: bool = False

    @property
    def has_code(self) -> bool:
        return bool(self.sets or self.reference)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def targets(self) -> frozenset[Target]:
        return frozenset().union(*self.sets)

    @property
    def is_tensile(self) -> bool:
        return self.name.startswith(("TensileLibrary", _TENSILE_KERNELS))

    @property
    def is_tensile_index(self) -> bool:
        return bool(_TENSILE_INDEX.fullmatch(self.name))


@dataclass(frozen=True)
class Family:
    """Files of which a program loads those for its GPU. Most files are a family of one."""

    name: str
    members: tuple[GpuFile, ...]

    @classmethod
    def of_one(cls, file: GpuFile) -> "Family":
        return cls(file.path, (file,))

    @property
    def targets(self) -> frozenset[Target]:
        return _targets_of(self.members)

    @property
    def indexed(self) -> frozenset[Target]:
        """The targets for which Tensile finds the file that it opens first."""
        return _targets_of(file for file in self.members if file.is_tensile_index)

    @property
    def unindexed(self) -> frozenset[Target]:
        return _targets_of(file for file in self.members if file.lacks_index)

    def sets(self) -> TargetSets:
        return self._needed() | ({self.targets - self.unindexed} if self.unindexed else set())

    def _needed(self) -> TargetSets:
        if len(self.members) == 1:
            return self.members[0].sets
        # Tensile needs an index and helper kernels; which solutions exist differs by GPU.
        helpers = _targets_of(f for f in self.members if f.name.startswith(_TENSILE_KERNELS))
        code = _targets_of(file for file in self.members if file.kind != "tensile-data")
        return frozenset(filter(None, (self.indexed, helpers, code, self.targets)))


def with_missing_indexes(files: Iterable[GpuFile]) -> list[GpuFile]:
    """The files, with `lacks_index` set. Those with no code count too, as do neighbours on disk."""
    files = list(files)
    beside: dict[str, set[str]] = {}
    for file in (file for file in files if file.is_tensile):
        for path in (file.path, file.place) if file.in_package else (file.path,):
            beside.setdefault(posixpath.dirname(path), set()).add(file.name)
    for folder in {posixpath.dirname(f.place) for f in files if f.is_tensile and not f.in_package}:
        beside.setdefault(folder, set()).update(os.listdir(folder) if folder else ())
    indexes = {folder: set(map(_indexed_by, names)) - {None} for folder, names in beside.items()}

    def lacks_index(file: GpuFile) -> bool:
        if not file.is_tensile or file.kind == "tensile-data" or not file.sets:
            return False
        folders = map(posixpath.dirname, (file.path, file.place))
        held = {each for folder in folders for each in indexes.get(folder, ())}
        return "*" not in held and not any(
            t.covers(Target(p)) for t in file.targets for p in held if p
        )

    return [replace(file, lacks_index=True) if lacks_index(file) else file for file in files]


def _indexed_by(name: str) -> str | None:
    """The processor for which a file is Tensile's index, or * for all."""
    match = _TENSILE_INDEX.fullmatch(name)
    return match[1] if match else "*" if _TENSILE_WHOLE_INDEX.fullmatch(name) else None


def tensile_data_target(name: str) -> Target | None:
    """Tensile picks its data files by name, so the name is what counts."""
    match = _TENSILE_DATA.fullmatch(name)
    return Target(match[1]) if match else None


def without_targets(path: str) -> str:
    return _NAMED_TARGET.sub("*", path)


def family_name(file: GpuFile) -> str:
    """Code that is loaded by name has siblings whose paths differ only in the target."""
    pattern = without_targets(file.path)
    if file.kind == "kpack":
        # Each GPU's packs come in a package of their own.
        return without_targets(file.place) if file.in_package else pattern
    if file.kind in ("binary", "archive") or pattern == file.path:
        return file.path
    return posixpath.join(posixpath.dirname(pattern), "Tensile*") if file.is_tensile else pattern


def families(
    files: Iterable[GpuFile], name_of: Callable[[GpuFile], str] = family_name
) -> list[Family]:
    groups: dict[str, list[GpuFile]] = {}
    for file in files:
        groups.setdefault(name_of(file), []).append(file)
    return [
        Family(name, tuple(group)) if len(group) > 1 else Family.of_one(group[0])
        for name, group in groups.items()
    ]


def _targets_of(files: Iterable[GpuFile]) -> frozenset[Target]:
    return frozenset().union(*(file.targets for file in files))
