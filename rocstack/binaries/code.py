"""Finding the GPU code in one file."""

from collections.abc import Iterable, Iterator

from rocstack.binaries.ar import AR_MAGIC, members
from rocstack.binaries.bundles import BUNDLE_MAGIC, COMPRESSED_MAGIC, bundles, entry_target
from rocstack.binaries.header import ELF_MAGIC, HEADER_SIZE, parse_header
from rocstack.binaries.region import Region
from rocstack.binaries.sections import named_sections
from rocstack.core.gpu import Target

_BUNDLE_SECTION = BUNDLE_MAGIC.decode()


def target_sets(region: Region) -> Iterator[frozenset[Target]]:
    """The targets of each bundle or code object. A GPU needs a match in every one of them."""
    if region.peek(0, len(AR_MAGIC)) == AR_MAGIC:
        for _, member in members(region):
            yield from filter(None, _in_object(member))
    else:
        yield from filter(None, _in_object(region))


def _in_object(region: Region) -> Iterator[frozenset[Target]]:
    start = region.peek(0, HEADER_SIZE)
    if start.startswith((BUNDLE_MAGIC, COMPRESSED_MAGIC)):
        yield from map(_targets, bundles(region))
    elif start.startswith(ELF_MAGIC):
        if target := parse_header(start).amd_target():
            yield frozenset([target])
            return
        sections = named_sections(region, (".hip_fatbin", _BUNDLE_SECTION))
        # An object compiled with -fgpu-rdc has a section for each target.
        yield _targets(name for name, _ in sections)
        for name, section in sections:
            if name == ".hip_fatbin":
                yield from map(_targets, bundles(section))


def _targets(ids: Iterable[str]) -> frozenset[Target]:
    return frozenset(filter(None, map(entry_target, ids)))
