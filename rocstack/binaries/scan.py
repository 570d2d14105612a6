"""Finding the files that hold GPU code in a folder or a package."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import SpooledTemporaryFile

from rocstack.binaries.code import may_hold_code, read_gpu_file
from rocstack.binaries.gpu_files import GpuFile
from rocstack.binaries.header import HEADER_SIZE
from rocstack.binaries.packages import Member, is_package, package_members
from rocstack.binaries.region import CHUNK, Region, open_region
from rocstack.util.errors import DamagedFile

_KEPT_IN_MEMORY = 32 << 20


@dataclass(frozen=True)
class Problem:
    """A file that could not be read, so that nothing is known of its GPU code."""

    path: str
    kind: str
    message: str
    hint: str | None = None

    @classmethod
    def of(cls, path: str, error: DamagedFile | OSError) -> "Problem":
        if isinstance(error, DamagedFile):
            return cls(path, error.kind, error.message, error.hint)
        return cls(path, "unreadable", error.strerror or str(error))


def scan_folder(folder: Path, *, packages: bool = True) -> Iterator[GpuFile | Problem]:
    """Every file below, in order. Symlinks are not followed."""
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders.sort()
        for name in sorted(names):
            path = Path(parent, name)
            yield from scan_file(path, str(path), packages=packages)
    yield from (Problem.of(error.filename, error) for error in errors)


def scan_file(
    path: Path, label: str, *, packages: bool = True, tarball: bool = False
) -> Iterator[GpuFile | Problem]:
    """The file itself, or each file in it if it is a package."""
    try:
        with open_region(path) as region:
            if tarball or (packages and is_package(region)):
                yield from _scan_package(label, region)
            else:
                found = read_gpu_file(label, region)
                yield replace(found, place=str(path.resolve())) if found.has_code else found
    except (DamagedFile, OSError) as error:
        yield Problem.of(label, error)


def _scan_package(label: str, package: Region) -> Iterator[GpuFile | Problem]:
    def place_of(name: str) -> str:
        return posixpath.normpath("/" + name.lstrip("/"))

    with_code: dict[str, GpuFile] = {}
    for member in package_members(package):
        place = place_of(member.name)
        if member.same_as is None:
            found = _read_member(f"{label}:{place}", member)
            if isinstance(found, GpuFile) and found.has_code:
                found = with_code[place] = replace(found, place=place, in_package=True)
            yield found
        elif original := with_code.get(place_of(member.same_as)):
            yield replace(original, path=f"{label}:{place}", place=place)


def _read_member(path: str, member: Member) -> GpuFile | Problem:
    assert member.read
    # An ELF file's table of sections comes last and points back, so a stream will not do.
    with SpooledTemporaryFile(_KEPT_IN_MEMORY) as copy:
        start = member.read(min(member.size, HEADER_SIZE))
        copy.write(start)
        while may_hold_code(start) and (left := member.size - copy.tell()):
            copy.write(member.read(min(left, CHUNK)))
        try:
            return read_gpu_file(path, Region(copy, 0, copy.tell()))
        except DamagedFile as error:
            return Problem.of(path, error)
