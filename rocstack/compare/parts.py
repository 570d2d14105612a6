"""The parts that trees and files are taken apart into."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from rocstack.binaries.region import Region, open_region

PIECE = 1 << 20
_DEEPEST_FOLDER = 100

Unpacker = Callable[[Region], Iterator[bytes]]


@dataclass(frozen=True)
class Field:
    """A small value, with the rule by which it may vary.

    exact: to a value that a control has. text: in the tokens that vary. stamp: freely, if it
    varies at all. layout: as a stamp, and whenever the parts beside it change size.
    """

    value: str
    rule: Literal["exact", "text", "stamp", "layout"] = "exact"

    @property
    def digest(self) -> str:
        return self.value


@dataclass
class Blob:
    """Bytes, which may have a format of their own. `unpack` yields them if they are compressed."""

    source: Region | Path
    unpack: Unpacker | None = None
    known_digest: str | None = None

    @cached_property
    def digest(self) -> str:
        if self.known_digest:
            return self.known_digest
        with self.open() as region:
            return digest_of(region)

    @contextmanager
    def open(self) -> Iterator[Region]:
        if isinstance(self.source, Region):
            yield self.source.part(0)
        else:
            with open_region(self.source) as region:
                yield region


@dataclass
class Group:
    """Parts by name: the entries of a folder, or those of a file of the format `kind`.

    The part named "" is the content, of which the others are the attributes.
    """

    kind: str
    parts: dict[str, "Part"] = field(default_factory=dict)
    repeats: dict[str, int] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        listed = sorted((name, part.digest) for name, part in self.parts.items())
        return hashlib.sha256(ascii((self.kind, listed)).encode()).hexdigest()

    def add(self, name: str, part: "Part") -> None:
        """Archives and ELF files may use a name twice."""
        if name in self.parts:
            self.repeats[name] = self.repeats.get(name, 1) + 1
            self.add(f"{name} (number {self.repeats[name]})", part)
        else:
            self.parts[name] = part


Part = Field | Blob | Group


def pieces(region: Region) -> Iterator[bytes]:
    return (region.peek(at, PIECE) for at in range(0, region.size, PIECE))


def digest_of(region: Region) -> str:
    digest = hashlib.sha256()
    for piece in pieces(region):
        digest.update(piece)
    return digest.hexdigest()


def is_blank(region: Region) -> bool:
    return not any(piece.strip(b"\0") for piece in pieces(region))


def sizes(part: Part) -> list[int]:
    """The sizes of all the blobs in a part of a file."""
    if isinstance(part, Group):
        return [size for each in part.parts.values() for size in sizes(each)]
    return [part.source.size] if isinstance(part, Blob) and isinstance(part.source, Region) else []


def entry(kind: str, content: Part | None, attributes: dict[str, Part]) -> Group:
    """A file, a folder or a link. A folder's content is filled in by `folder_of`."""
    return Group(kind, {**attributes, "": content or Group("entries")})


def folder_of(entries: Iterable[tuple[str, Group]]) -> Group:
    """Entries by path, nested, so that a folder whose name varies is paired as a whole."""
    top = Group("entries")
    for path, new in entries:
        *folders, name = path.rstrip("/").split("/", _DEEPEST_FOLDER)
        group = top
        for step in folders:
            group = _subfolder(group, step)
        known = group.parts.get(name)
        if new.kind == "folder" and isinstance(known, Group) and known.parts.keys() == {""}:
            known.parts = {**new.parts, **known.parts}  # It is listed after its entries.
        else:
            group.add(name, new)
    return top


def _subfolder(group: Group, name: str) -> Group:
    found = group.parts.setdefault(name, entry("folder", None, {}))
    content = found.parts[""] if isinstance(found, Group) else None
    # An archive may have a file and a folder of one name.
    return content if isinstance(content, Group) else _subfolder(group, f"{name}/")
