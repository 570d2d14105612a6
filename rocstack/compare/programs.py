"""ELF files by section, and offload bundles by GPU code object."""

from collections.abc import Iterator

from rocstack.binaries.bundles import bundle_entries, bundle_regions, compressed_payload
from rocstack.binaries.header import HEADER_SIZE, parse_header
from rocstack.binaries.region import Region, unpack
from rocstack.binaries.sections import open_elf
from rocstack.compare.compression import unpacker
from rocstack.compare.parts import Blob, Field, Group, digest_of, is_blank
from rocstack.util.errors import DamagedFile

_MAX_SECTIONS = 500_000
_COMPRESSED = 0x800
# Digests of the rest of the file, or of its symbols' names.
_DIGESTS = (".note.gnu.build-id", ".gnu.hash", ".hash")


def split_elf(region: Region) -> Group:
    header = parse_header(region.peek(0, HEADER_SIZE))
    with open_elf(region) as elf:
        if not 0 < elf.num_sections() <= _MAX_SECTIONS:
            raise DamagedFile("it has no sections, or too many", kind="unsupported")
        sections = [(each.name, each.header) for each in elf.iter_sections()][1:]
        segments = [each.header for each in elf.iter_segments()]
        start, header_size = elf["e_entry"], elf["e_ehsize"]
    group = Group("ELF")
    taken = [
        (0, header_size, "the header"),
        (header.segments_at, header.segment_count * header.segment_size, "the segments"),
        (header.sections_at, (len(sections) + 1) * header.section_size, "the sections"),
    ]
    for name, section in sections:
        label = f"section {name}"
        if section.sh_type == "SHT_NOBITS":
            group.add(label, Field(f"{section.sh_size} zeros"))
            continue
        data = region.part(section.sh_offset, section.sh_size)
        taken.append((section.sh_offset, section.sh_size, label))
        if name in _DIGESTS:
            group.add(label, Field(digest_of(data), "stamp"))
        elif section.sh_flags & _COMPRESSED:
            (method,) = unpack(header.order + "I", data.peek(0, 4))
            packed = data.part(24 if header.wide else 12)
            group.add(label, Blob(packed, unpacker("zlib" if method == 1 else "zstd")))
        else:
            group.add(label, Blob(data))
    if sum(size for _, size, _ in taken) > region.size:
        raise DamagedFile("its sections overlap")
    for label, gap in _gaps(region, taken):
        group.add(label, Blob(gap))
    kinds = [(s.sh_type, s.sh_flags, s.sh_addralign, s.sh_entsize, s.sh_link) for _, s in sections]
    rights = [(each.p_type, each.p_flags, each.p_align) for each in segments]
    places = [(s.sh_addr, s.sh_offset, s.sh_info) for _, s in sections]
    group.add("ELF header", Field(f"{region.peek(0, 24).hex()} flags {header.flags:#x}"))
    group.add("attributes of sections", Field(str(kinds)))
    group.add("attributes of segments", Field(str(rights)))
    group.add("layout", Field(str((start, places, [dict(each) for each in segments])), "layout"))
    return group


def _gaps(region: Region, taken: list[tuple[int, int, str]]) -> Iterator[tuple[str, Region]]:
    """What no table mentions, such as an appended archive or signature."""
    end, last = 0, ""
    for start, size, label in [*sorted(taken), (region.size, 0, "")]:
        if start > end and not is_blank(gap := region.part(end, start - end)):
            yield f"data after {last}", gap
        if size and start + size > end:
            end, last = start + size, label


def split_bundles(region: Region) -> Group:
    found = list(bundle_regions(region))
    if len(found) > 1 or found[0].size < region.size:
        parts = {f"bundle {n}": Blob(each) for n, each in enumerate(found, 1)}
        return Group("offload bundles", dict(parts))
    if compressed := compressed_payload(region):
        method, packed = compressed
        version = Field(region.peek(4, 4).hex())
        content = Blob(packed, unpacker(method))
        return Group("compressed offload bundle", {"compression": version, "": content})
    group = Group("offload bundle")
    for entry_id, code in bundle_entries(region):
        group.add(f"code for {entry_id.rpartition('--')[2]}", Blob(code))
    return group
