"""Finding the GPU code in one file."""

import os
from collections.abc import Iterable, Iterator

from rocstack.binaries import kpack
from rocstack.binaries.ar import AR_MAGIC, members
from rocstack.binaries.bundles import BUNDLE_MAGIC, bundles, entry_target, is_bundle, packaged_ids
from rocstack.binaries.gpu_files import FileKind, GpuFile, tensile_data_target
from rocstack.binaries.header import ELF_MAGIC, HEADER_SIZE, parse_header
from rocstack.binaries.region import Region
from rocstack.binaries.sections import named_sections
from rocstack.model.gpu import Target

_FAT_BINARY, _PACKAGED = ".hip_fatbin", ".llvm.offloading"
_ONE_TARGET = BUNDLE_MAGIC.decode()


def may_hold_code(start: bytes) -> bool:
    return start.startswith((ELF_MAGIC, AR_MAGIC)) or is_bundle(start) or kpack.is_pack(start)


def read_gpu_file(path: str, region: Region) -> GpuFile:
    start = region.peek(0, HEADER_SIZE)
    if kpack.is_pack(start):
        contents = kpack.read_contents(region)
        held = frozenset[Target]().union(*contents.values())
        return GpuFile(path, "kpack", frozenset([held] if held else []), packed=contents)
    if start.startswith(ELF_MAGIC):
        # What is left of such a library's own bundles is never loaded.
        for _, section in named_sections(region, (kpack.REFERENCE_SECTION,)):
            return GpuFile(path, "binary", frozenset(), kpack.read_reference(section))
    if may_hold_code(start):
        return GpuFile(path, _kind(start), frozenset(target_sets(region)))
    if start and (target := tensile_data_target(os.path.basename(path))):
        return GpuFile(path, "tensile-data", frozenset([frozenset([target])]))
    return GpuFile(path, "other", frozenset())


def target_sets(region: Region) -> Iterator[frozenset[Target]]:
    """The targets of each bundle or code object. A GPU needs a match in every one of them."""
    if region.peek(0, len(AR_MAGIC)) == AR_MAGIC:
        for member in members(region):
            yield from filter(None, _in_object(member.content))
    else:
        yield from filter(None, _in_object(region))


def _kind(start: bytes) -> FileKind:
    if start.startswith(ELF_MAGIC):
        return "binary" if parse_header(start).is_for_cpu else "code-object"
    return "bundle" if is_bundle(start) else "archive"


def _in_object(region: Region) -> Iterator[frozenset[Target]]:
    start = region.peek(0, HEADER_SIZE)
    if is_bundle(start):
        yield from map(_targets, bundles(region))
    elif start.startswith(ELF_MAGIC):
        if target := parse_header(start).amd_target():
            yield frozenset([target])
            return
        sections = named_sections(region, (_FAT_BINARY, _PACKAGED, _ONE_TARGET))
        # An object compiled with -fgpu-rdc has a section for each target, named after it.
        yield _targets(name for name, _ in sections)
        for name, section in sections:
            if name == _FAT_BINARY:
                yield from map(_targets, bundles(section))
            elif name == _PACKAGED:
                yield _targets(packaged_ids(section))


def _targets(ids: Iterable[str]) -> frozenset[Target]:
    return frozenset(filter(None, map(entry_target, ids)))
