"""Split GPU code: a library that names its kernel packs, and the packs' tables of contents."""

import glob
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rocstack.binaries.region import Region, unpack
from rocstack.model.gpu import Target, recorded_target
from rocstack.util.errors import DamagedFile
from rocstack.util.units import format_size

REFERENCE_SECTION = ".rocm_kpack_ref"
MAX_TABLE_SIZE = 256 << 20

# By "LIBRARY#NUMBER", the targets for which a pack holds that bundle's code.
Contents = Mapping[str, frozenset[Target]]

_MAGIC = b"KPAK"
_PLACEHOLDER = "@GFXARCH@"


@dataclass(frozen=True)
class PackReference:
    """A library's name in the packs, and their paths from the library's folder."""

    name: str
    patterns: tuple[str, ...]

    def globs(self, folder: str) -> list[str]:
        return [glob.escape(path).replace(_PLACEHOLDER, "*", 1) for path in self._paths(folder)]

    def target_sets(self, folder: str, packs: Mapping[str, Contents]) -> Iterable[set[Target]]:
        """The targets of each of the library's bundles, in those `packs` that the loader opens."""
        bundles: dict[str, set[Target]] = {}
        for pattern in self._paths(folder):
            expression = re.escape(pattern).replace(_PLACEHOLDER, "([^/:]+)[^/]*", 1)
            for path, contents in packs.items():
                if not (match := re.fullmatch(expression, path)):
                    continue
                for key, targets in contents.items():
                    if self.name in (key, key.rpartition("#")[0]):
                        # The loader opens such a pack only for the processor in its name.
                        found = (t for t in targets if match.groups() in ((), (t.processor,)))
                        bundles.setdefault(key, set()).update(found)
        return filter(None, bundles.values())

    def _paths(self, folder: str) -> list[str]:
        return [posixpath.normpath(posixpath.join(folder, path)) for path in self.patterns]


def is_pack(start: bytes) -> bool:
    # The version's upper bytes are zero, which those of text that starts alike are not.
    return start.startswith(_MAGIC) and start[5:8] == bytes(3)


def read_reference(section: Region) -> PackReference:
    what = "its GPU code lies in kernel packs, and its reference to them"
    document = _document(section, what)
    name, paths = document.get("kernel_name"), document.get("kpack_search_paths")
    patterns = [path for path in paths if isinstance(path, str)] if isinstance(paths, list) else []
    if not isinstance(name, str) or not patterns or "\0" in "".join(patterns):
        raise DamagedFile(f"{what} has an unknown form")
    return PackReference(name, tuple(patterns))


def read_contents(pack: Region) -> Contents:
    version, table_at = unpack("<4xIQ", pack.peek(0, 16))
    if version != 1:
        raise DamagedFile(f"it is a kernel pack of an unknown version ({version})")
    table = _document(pack.part(table_at), "its table of contents").get("toc")
    if not isinstance(table, dict) or not all(isinstance(row, dict) for row in table.values()):
        raise DamagedFile("its table of contents has an unknown form")
    return {
        str(key): frozenset(recorded_target(str(target)) for target in row)
        for key, row in table.items()
    }


def _document(region: Region, what: str) -> dict[Any, Any]:
    """The MessagePack map at the start of `region`. Padding may follow it."""
    import msgpack  # type: ignore[import-untyped]

    if region.size > MAX_TABLE_SIZE:
        raise DamagedFile(f"{what} is larger than {format_size(MAX_TABLE_SIZE)}", kind="limit")
    try:
        document = msgpack.unpackb(region.peek(0, region.size))
    except msgpack.ExtraData as extra:
        document = extra.unpacked
    except (ValueError, msgpack.UnpackException):
        document = None
    if not isinstance(document, dict):
        raise DamagedFile(f"{what} cannot be read")
    return document
