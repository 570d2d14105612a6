"""The libraries that an ELF file links, without reading its symbols."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.binaries.elf import elf_kind
from rocstack.binaries.region import open_region
from rocstack.binaries.sections import open_elf
from rocstack.util.errors import DamagedFile


@dataclass(frozen=True)
class Links:
    """A file's own soname, if it has one, and those that it needs."""

    soname: str | None = None
    needed: tuple[str, ...] = ()


def links_of(path: Path) -> Links:
    """Nothing for a file that is no 64-bit program or library of the CPU, or is damaged."""
    section: Any
    if elf_kind(path) in ("shared", "executable"):
        with suppress(DamagedFile, OSError), open_region(path) as region, open_elf(region) as elf:
            for section in elf.iter_sections("SHT_DYNAMIC") if elf.elfclass == 64 else ():
                soname = next((tag.soname for tag in section.iter_tags("DT_SONAME")), None)
                return Links(soname, tuple(tag.needed for tag in section.iter_tags("DT_NEEDED")))
    return Links()
