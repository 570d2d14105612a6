"""What an ELF file or a static archive offers and needs."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from rocstack.binaries.ar import AR_MAGIC, members
from rocstack.binaries.code import target_sets
from rocstack.binaries.header import ELF_MAGIC, HEADER_SIZE, ElfHeader, parse_header
from rocstack.binaries.region import Region, open_region, unpack
from rocstack.binaries.sections import open_elf
from rocstack.util.errors import DamagedFile

_KEYS = ("soname", "needed", "symbols", "undefined", "gpu-targets")
_ET_REL, _ET_EXEC, _ET_DYN = 1, 2, 3
_PT_INTERP = 3


@dataclass(frozen=True)
class Links:
    """A file's own soname, if it has one, and those that it needs."""

    soname: str | None = None
    needed: tuple[str, ...] = ()


def elf_kind(path: Path) -> Literal["shared", "executable", "object"] | None:
    """What a file of CPU code is, by its headers. None for any other file, and for a symlink."""
    with suppress(DamagedFile, OSError), open_region(path) as region:
        start = region.peek(0, HEADER_SIZE)
        if start.startswith(ELF_MAGIC) and (header := parse_header(start)).is_for_cpu:
            if header.type == _ET_DYN:
                return "executable" if _is_program(region, header) else "shared"
            if header.type in (_ET_REL, _ET_EXEC):
                return "object" if header.type == _ET_REL else "executable"
    return None


def _is_program(region: Region, header: ElfHeader) -> bool:
    """A position-independent program has a library's ELF type, but names an interpreter."""
    offsets = (header.segments_at + n * header.segment_size for n in range(header.segment_count))
    return any(unpack(header.order + "I", region.peek(at, 4)) == (_PT_INTERP,) for at in offsets)


def links_of(path: Path) -> Links:
    """Nothing for a file that is no 64-bit program or library of the CPU, or is damaged."""
    section: Any
    if elf_kind(path) in ("shared", "executable"):
        with suppress(DamagedFile, OSError), open_region(path) as region, open_elf(region) as elf:
            for section in elf.iter_sections("SHT_DYNAMIC") if elf.elfclass == 64 else ():
                soname = next((tag.soname for tag in section.iter_tags("DT_SONAME")), None)
                return Links(soname, tuple(tag.needed for tag in section.iter_tags("DT_NEEDED")))
    return Links()


def summarise(path: Path) -> dict[str, list[str]] | None:
    """What is compared when bytes differ. None for any other file, and for a damaged one."""
    found: dict[str, set[str]] = {key: set() for key in _KEYS}
    try:
        with open_region(path) as region:
            start = region.peek(0, len(AR_MAGIC))
            parts = [each.content for each in members(region)] if start == AR_MAGIC else [region]
            objects = [part for part in parts if part.peek(0, len(ELF_MAGIC)) == ELF_MAGIC]
            if not objects:
                return None
            for part in objects:
                _add_interface(part, found)
            found["gpu-targets"] = {str(each) for group in target_sets(region) for each in group}
    except (DamagedFile, OSError):
        return None
    found["undefined"] -= found["symbols"]
    return {key: sorted(names) for key, names in found.items()}


def _add_interface(region: Region, found: dict[str, set[str]]) -> None:
    section: Any
    with open_elf(region) as elf:
        for section in elf.iter_sections("SHT_DYNAMIC"):
            found["soname"].update(tag.soname for tag in section.iter_tags("DT_SONAME"))
            found["needed"].update(tag.needed for tag in section.iter_tags("DT_NEEDED"))
        has_dynamic_symbols = any(True for _ in elf.iter_sections("SHT_DYNSYM"))
        for section in elf.iter_sections("SHT_DYNSYM" if has_dynamic_symbols else "SHT_SYMTAB"):
            for symbol in section.iter_symbols():
                if symbol.name and symbol["st_info"]["bind"] != "STB_LOCAL":
                    defined = symbol["st_shndx"] != "SHN_UNDEF"
                    found["symbols" if defined else "undefined"].add(symbol.name)
