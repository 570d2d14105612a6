"""ELF sections by way of pyelftools."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rocstack.binaries.region import Damaged, Region

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

_NAMES_READ = 16 << 20


@contextmanager
def open_elf(region: Region) -> Iterator["ELFFile"]:
    from elftools.elf.elffile import ELFFile

    stream: Any = region.part(0)
    try:
        yield ELFFile(stream)
    except Damaged:
        raise
    except Exception as error:  # pyelftools meets damage with errors of every type.
        raise Damaged("its ELF structure is damaged or cut short") from error


def named_sections(region: Region, prefixes: tuple[str, ...]) -> list[tuple[str, Region]]:
    """The sections whose names start so. One without contents, as in a debug file, is left out."""
    with open_elf(region) as elf:
        if not elf.num_sections():
            return []
        # Few files have such a section, and the table of names tells at a fraction of the cost.
        table = elf.get_section(elf.get_shstrndx())
        names = region.peek(table["sh_offset"], min(table["sh_size"], _NAMES_READ))
        if len(names) < _NAMES_READ and not any(prefix.encode() in names for prefix in prefixes):
            return []
        return [
            (section.name, region.part(section["sh_offset"], section["sh_size"]))
            for section in elf.iter_sections()
            if section.name.startswith(prefixes) and section["sh_type"] != "SHT_NOBITS"
        ]
