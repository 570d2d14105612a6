"""The walk down the parts that differ between the reference and a trial."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Literal, TypeVar

from rocstack.binaries.ar import AR_MAGIC
from rocstack.binaries.bundles import is_bundle
from rocstack.binaries.header import ELF_MAGIC
from rocstack.binaries.region import Region
from rocstack.compare import archives, compression, programs
from rocstack.compare.binary import judge_bytes
from rocstack.compare.findings import Objection, Place, doubt, fits
from rocstack.compare.names import name_pattern, pair_names
from rocstack.compare.parts import PIECE, Blob, Field, Group, Part, digest_of, sizes
from rocstack.compare.text import judge_text
from rocstack.compare.tokens import judge_line
from rocstack.util.compression import compression_of
from rocstack.util.errors import DamagedFile

MAX_DEPTH = 12
# What one build of one file may unpack to: the first figure, and the second for each of its bytes.
UNPACKED_ALLOWANCE, UNPACKED_RATIO = 256 << 20, 200
MAX_UNPACKED_SIZE = 16 << 30
_LARGEST_TEXT = 16 << 20
_DIFFERS = Objection("differs")

_P = TypeVar("_P", Field, Blob, Group)
_BY_MAGIC: dict[bytes, Callable[[Region], Group]] = {
    ELF_MAGIC: programs.split_elf,
    AR_MAGIC: archives.split_ar,
    b"PK\3\4": archives.split_zip,
    b"PK\5\6": archives.split_zip,
}


@dataclass(frozen=True)
class Discrepancy:
    """A part that is not ignored. A new one has the `parent` that gains it."""

    place: Place
    objection: Objection
    kind: Literal["lost", "new", "changed"] = "changed"
    parent: Place | None = None


class Walk:
    """A comparison under way: what it has found, and where it has ignored something."""

    def __init__(self, *, wary: bool) -> None:
        self._is_wary = wary
        self.findings: list[Discrepancy] = []
        self.ignored: list[Place] = []
        self._allowance = 0

    def compare(self, place: Place, old: Part, new: Part, controls: Sequence[Part]) -> None:
        if type(old) is type(new) and old.digest == new.digest:
            return
        if isinstance(old, Group) and isinstance(new, Group) and old.kind == new.kind:
            self._groups(place, old, new, [c for c in _like(old, controls) if c.kind == old.kind])
        elif any(type(each) is type(new) and each.digest == new.digest for each in controls):
            self._note(place, None)
        elif isinstance(old, Field) and isinstance(new, Field):
            self._note(place, _judge_field(old, new, _varying(old, controls)))
        elif isinstance(old, Blob) and isinstance(new, Blob):
            self._blobs(place, old, new, _varying(old, controls))
        elif isinstance(old, Group) and isinstance(new, Group):
            self._note(place, Objection(f"was a {old.kind} and is a {new.kind}"))
        else:
            self._note(place, _DIFFERS)

    def _note(self, place: Place, objection: Objection | None) -> None:
        if objection and (self._is_wary or not objection.slight):
            self.findings.append(Discrepancy(place, objection))
        else:
            self.ignored.append(place)

    def _groups(self, place: Place, old: Group, new: Group, controls: Sequence[Group]) -> None:
        step = Place.entry if old.kind == "entries" else Place.part
        aliases = [pair_names(old.parts, each.parts) for each in controls]

        def spellings(name: str) -> list[bytes]:
            return [*map(os.fsencode, (name, *(each[name] for each in aliases if name in each)))]

        def may_be(name: str, other: str) -> bool:
            return fits(judge_line(spellings(name), os.fsencode(other)))

        renamed = pair_names(old.parts, new.parts, may_be) if any(aliases) else {}
        unsteady = _unpaired_patterns(old, controls, aliases)
        before = len(self.findings)
        for name, part in old.parts.items():
            here = step(place.with_varying_names() if name in renamed else place, name)
            others = [
                each.parts[alias]
                for each, names in zip(controls, aliases, strict=True)
                if (alias := names.get(name, name)) in each.parts
            ]
            own = new.parts.get(renamed.get(name, name))
            if name in renamed:
                self._note(here, judge_line(spellings(name), os.fsencode(renamed[name])))
            if own is None:
                certain = len(others) == len(controls) and not (
                    name_pattern(name) in unsteady and any(name in each for each in aliases)
                )
                self.findings.append(Discrepancy(here, _unpaired("lost", certain), "lost"))
            elif name == archives.ORDER and old.kind != "entries" and len(self.findings) > before:
                continue  # A lost member would be told twice.
            elif isinstance(part, Field) and part.rule == "layout" and sizes(old) != sizes(new):
                continue
            else:
                self.compare(here, part, own, others)
        for name in sorted(new.parts.keys() - old.parts.keys() - set(renamed.values())):
            objection = _unpaired("new", name_pattern(name) not in unsteady)
            self.findings.append(Discrepancy(step(place, name), objection, "new", place))

    def _blobs(self, place: Place, old: Blob, new: Blob, controls: Sequence[Blob]) -> None:
        before = len(self.findings), len(self.ignored)
        with ExitStack() as stack:
            blobs = [old, new, *controls]
            regions = [stack.enter_context(each.open()) for each in blobs]
            if not place.depth:
                limits = (UNPACKED_ALLOWANCE + UNPACKED_RATIO * each.size for each in regions)
                self._allowance = sum(min(limit, MAX_UNPACKED_SIZE) for limit in limits)
            try:
                regions = [
                    self._unpacked(*each, stack) for each in zip(blobs, regions, strict=True)
                ]
            except DamagedFile as error:
                self._note(
                    place, doubt(f"it varies, and {error.message}") if controls else _DIFFERS
                )
                return
            if not any(each.unpack for each in blobs) or _differ(regions[0], regions[1]):
                self._contents(place, regions)
        if not controls and len(self.findings) == before[0]:
            self._note(place, _DIFFERS)
        elif (len(self.findings), len(self.ignored)) == before:
            self._note(place, doubt("it has the same content, but is packed in another way"))

    def _unpacked(self, blob: Blob, region: Region, stack: ExitStack) -> Region:
        if not blob.unpack:
            return region
        file = stack.enter_context(SpooledTemporaryFile(4 * PIECE))  # noqa: SIM115
        for piece in blob.unpack(region):
            self._allowance -= len(piece)
            if self._allowance < 0:
                raise DamagedFile("it unpacks to too much to be compared", kind="limit")
            file.write(piece)
        return Region(file, 0, file.tell())

    def _contents(self, place: Place, regions: list[Region]) -> None:
        """`regions` are those of the reference, the trial and the controls."""
        old, new, *controls = regions
        if first := split(old):
            if place.depth >= MAX_DEPTH:
                self._note(place, doubt("it is nested too deeply") if controls else _DIFFERS)
                return
            second, *others = map(split, regions[1:])
            if second and all(others):
                self.compare(place.opened(), first, second, list(filter(None, others)))
                return
            if all(others):
                self._note(place, Objection(f"is no longer a sound {first.kind} file"))
                return
        if not controls:
            self._note(place, _DIFFERS)
        elif texts := _texts(regions):
            self._note(place, judge_text(texts[0], texts[1], texts[2:]))
        elif not new.size and all(each.size for each in controls):
            self._note(place, Objection("is empty"))
        else:
            self._note(place, judge_bytes(old, new, controls))


def _judge_field(old: Field, new: Field, controls: Sequence[Field]) -> Objection | None:
    if controls and old.rule in ("stamp", "layout"):
        return None
    if controls and old.rule == "text":
        first, second, *others = (
            each.value.encode(errors="backslashreplace") for each in (old, new, *controls)
        )
        return judge_text(first, second, others)
    short = old.rule in ("exact", "text") and max(len(old.value), len(new.value)) <= 60
    if short and "\n" not in old.value + new.value:
        return Objection(f"{old.value or 'nothing'} becomes {new.value or 'nothing'}")
    return Objection("differs", telling=False)


def _unpaired(kind: str, certain: bool) -> Objection:
    return Objection(f"is {kind}") if certain else doubt("its like come and go from build to build")


def _like(old: _P, controls: Sequence[Part]) -> list[_P]:
    return [each for each in controls if isinstance(each, type(old))]


def _varying(old: _P, controls: Sequence[Part]) -> list[_P]:
    return [each for each in _like(old, controls) if each.digest != old.digest]


def _differ(old: Region, new: Region) -> bool:
    return old.size != new.size or digest_of(old) != digest_of(new)


def _texts(regions: Sequence[Region]) -> list[bytes] | None:
    if any(each.size > _LARGEST_TEXT or b"\0" in each.peek(0, PIECE) for each in regions):
        return None
    texts = [each.peek(0, each.size) for each in regions]
    # A few random bytes may lack a zero too.
    controls = bytes([*range(7), *range(14, 27), *range(28, 32)])
    if any(len(text.translate(None, controls)) < len(text) for text in texts):
        return None
    short = [text for text in texts if len(text) < 256]
    return None if any("\ufffd" in text.decode(errors="replace") for text in short) else texts


def _unpaired_patterns(
    old: Group, controls: Sequence[Group], aliases: Sequence[dict[str, str]]
) -> set[bytes]:
    """The patterns of the names whose number varies."""
    return {
        name_pattern(name)
        for control, names in zip(controls, aliases, strict=True)
        for name in (old.parts.keys() ^ control.parts.keys()) - {*names, *names.values()}
    }


def split(region: Region) -> Group | None:
    """None for a file of no known format, and for a damaged one: those go by their bytes."""
    splitter = _splitter(region)
    try:
        return splitter(region) if splitter else None
    except DamagedFile:
        return None


def _splitter(region: Region) -> Callable[[Region], Group] | None:
    start = region.peek(0, 512)
    for magic, splitter in _BY_MAGIC.items():
        if start.startswith(magic):
            return splitter
    if start[257:263] in (b"ustar\0", b"ustar "):
        return archives.split_tar
    if method := compression_of(start):
        return partial(compression.split_compressed, method)
    if is_bundle(start):
        return programs.split_bundles
    # A zip file is known by its end, and may start with a script that runs it.
    return archives.split_zip if region.peek(region.size - 22, 4) == b"PK\5\6" else None
