"""What the comparison of one part comes to, and where that part is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

_LONGEST_QUOTE = 80


@dataclass(frozen=True)
class Objection:
    """A reason not to ignore a difference: a change if `certain`, else why that cannot be told.

    A changed digest, time or table is not `telling`: it usually follows from another change. A
    `slight` one says only that a change could be hiding in a part that varies.
    """

    text: str
    certain: bool = True
    telling: bool = True
    slight: bool = False


def doubt(text: str) -> Objection:
    return Objection(text, certain=False)


def suspicion(text: str) -> Objection:
    return Objection(text, certain=False, slight=True)


def fits(objection: Objection | None) -> bool:
    return not objection or objection.slight


def strongest(objections: Iterable[Objection | None]) -> Objection | None:
    found = filter(None, objections)
    return max(found, key=lambda each: (each.certain, not each.slight), default=None)


def quote(data: bytes) -> str:
    text = data.decode(errors="replace").strip()
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


@dataclass(frozen=True)
class Place:
    """A path in the installed tree, and the way from there to a part of that file.

    `shown_as` is the outermost folder above it in which names vary, if there is one.
    """

    path: str = ""
    inside: tuple[str, ...] = ()
    depth: int = 0
    shown_as: str | None = None

    def entry(self, name: str) -> "Place":
        """An entry of this folder, which is in the tree or in an archive."""
        if not self.depth:
            return replace(self, path=f"{self.path}/{name}")
        if self.inside and self.inside[-1].startswith("member "):
            return replace(self, inside=(*self.inside[:-1], f"{self.inside[-1]}/{name}"))
        return self.part(f"member {name}")

    def part(self, label: str) -> "Place":
        return replace(self, inside=(*self.inside, label)) if label else self

    def opened(self) -> "Place":
        # The empty step keeps the members of an inner archive apart from those of the outer.
        return replace(self, inside=(*self.inside, ""), depth=self.depth + 1)

    def with_varying_names(self) -> "Place":
        return self if self.depth or self.shown_as else replace(self, shown_as=f"{self.path}/")

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.path or "/", *self.inside)))
