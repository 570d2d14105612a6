"""ELF sections by way of pyelftools."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rocstack.binaries.header import HEADER_SIZE, parse_header
from rocstack.binaries.region import Region, unpack
from rocstack.util.errors import DamagedFile

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

_NAMES_READ = 16 << 20
_INDEX_IS_ELSEWHERE = 0xFFFF


@contextmanager
def open_elf(region: Region) -> Iterator["ELFFile"]:
    from elftools.elf.elffile import ELFFile

    stream: Any = region.part(0)
    try:
        yield ELFFile(stream)
    except DamagedFile:
        raise
    except Exception as error:  # pyelftools meets damage with errors of every type.
        raise DamagedFile("its ELF structure is damaged or cut short") from error


def named_sections(region: Region, prefixes: tuple[str, ...]) -> list[tuple[str, Region]]:
    """The sections whose names start so. One without contents, as in a debug file, is left out."""
    if not _may_have(region, prefixes):
        return []
    with open_elf(region) as elf:
        found = [
            (section.name, region.part(section["sh_offset"], section["sh_size"]))
            for section in elf.iter_sections()
            if section.name.startswith(prefixes) and section["sh_type"] != "SHT_NOBITS"
        ]
    if sum(part.size for _, part in found) > region.size:  # Each would be read in full.
        raise DamagedFile("its sections overlap")
    return found


def _may_have(region: Region, prefixes: tuple[str, ...]) -> bool:
    """Few files have such a section, and the table of names tells far quicker than pyelftools."""
    header = parse_header(region.peek(0, HEADER_SIZE))
    if not header.sections_at:
        return False
    if header.names_section == _INDEX_IS_ELSEWHERE:
        return True
    entry = region.peek(header.sections_at + header.names_section * header.section_size, 64)
    table = region.part(*unpack(header.order + ("24xQQ" if header.wide else "16xII"), entry))
    names = table.read(_NAMES_READ)
    return table.size > _NAMES_READ or any(prefix.encode() in names for prefix in prefixes)
