"""The first 64 bytes of an ELF file."""

from dataclasses import dataclass

from rocstack.binaries.region import unpack
from rocstack.model.gpu import FEATURES, PROCESSOR_BY_NUMBER, Target

ELF_MAGIC = b"\x7fELF"
HEADER_SIZE = 64
_CUDA, _AMDGPU = 190, 224
_FEATURE_BITS = {"sramecc": (9, 10), "xnack": (8, 8)}  # In code object version 3, and later.


@dataclass(frozen=True)
class ElfHeader:
    """The fields of an ELF header that say what a file is and where its tables lie."""

    order: str
    wide: bool
    abi_version: int
    type: int
    machine: int
    segments_at: int
    sections_at: int
    flags: int
    segment_size: int
    segment_count: int
    section_size: int
    names_section: int

    @property
    def is_for_cpu(self) -> bool:
        return self.machine not in (_CUDA, _AMDGPU)

    def amd_target(self) -> Target | None:
        if self.machine != _AMDGPU:
            return None
        number = self.flags & 0xFF
        processor = PROCESSOR_BY_NUMBER.get(number, f"gfx-unknown-{number:#x}")
        features = []
        for name, (old_bit, bit) in _FEATURE_BITS.items():
            if self.abi_version == 1 and name in FEATURES.get(processor, ()):
                features.append((name, bool(self.flags >> old_bit & 1)))
            elif self.abi_version > 1 and self.flags >> bit & 2:  # 0 lacks it, 1 any, 2 off, 3 on
                features.append((name, bool(self.flags >> bit & 1)))
        return Target(processor, tuple(features))


def parse_header(data: bytes) -> ElfHeader:
    width, endian, abi_version = unpack("4xBB2xB", data)
    order, wide = ">" if endian == 2 else "<", width == 2
    layout = "16xHH12xQQI2xHHH2xH" if wide else "16xHH8xIII2xHHH2xH"
    return ElfHeader(order, wide, abi_version, *unpack(order + layout, data))
