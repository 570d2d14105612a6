"""Debian's relation syntax: `foo (>= 1.2) [amd64] <!nocheck> | bar`."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from rocstack.util.errors import InputError

PACKAGE_NAME = r"[a-z0-9][a-z0-9+.-]+"
OPERATORS = {
    "<<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">>": operator.gt,
}
_ALTERNATIVE = re.compile(
    rf"(?P<name>{PACKAGE_NAME})(?::(?P<qualifier>[a-z0-9-]+))? ?"
    r"(?:\( ?(?P<operator><<|<=|=|>=|>>) ?(?P<version>[0-9][A-Za-z0-9.+~:-]*) ?\) ?)?"
    r"(?:\[ ?(?P<architectures>[a-z0-9!][a-z0-9! -]*)\] ?)?"
    r"(?P<profiles>(?:<[a-z0-9!.+ -]+> ?)*)"
)
# Those not named after their CPU. python-debian reads dpkg's table, which not every host has.
_ABI_AND_CPU = {
    "armel": ("eabi", "arm"),
    "armhf": ("eabihf", "arm"),
    "mips64": ("abi64", "mips64"),
    "mips64el": ("abi64", "mips64el"),
    "x32": ("x32", "amd64"),
}


@dataclass(frozen=True)
class Alternative:
    """One of the packages that may satisfy a relation, with its conditions."""

    name: str
    qualifier: str | None = None
    constraint: tuple[str, str] | None = None
    architectures: tuple[str, ...] = ()
    # Any one of the inner tuples must hold, with all of its terms.
    profiles: tuple[tuple[str, ...], ...] = ()

    def __str__(self) -> str:
        text = f"{self.name}:{self.qualifier}" if self.qualifier else self.name
        if self.constraint:
            text += f" ({' '.join(self.constraint)})"
        if self.architectures:
            text += f" [{' '.join(self.architectures)}]"
        return text + "".join(f" <{' '.join(terms)}>" for terms in self.profiles)

    def applies(self, is_architecture: Callable[[str], bool], profiles: Collection[str]) -> bool:
        wanted = [name for name in self.architectures if not name.startswith("!")]
        barred = [name[1:] for name in self.architectures if name.startswith("!")]
        if any(map(is_architecture, barred)) or (wanted and not any(map(is_architecture, wanted))):
            return False
        return not self.profiles or any(
            all((term.lstrip("!") in profiles) != term.startswith("!") for term in terms)
            for terms in self.profiles
        )


@dataclass(frozen=True)
class Relation:
    """One entry of a Build-Depends line. It goes by the name of its first alternative."""

    alternatives: tuple[Alternative, ...]

    @classmethod
    def on(cls, package: str) -> "Relation":
        return cls((Alternative(package),))

    @property
    def name(self) -> str:
        return self.alternatives[0].name

    def __str__(self) -> str:
        return " | ".join(map(str, self.alternatives))

    def reduced(
        self, is_architecture: Callable[[str], bool], profiles: Collection[str] = ()
    ) -> "Relation | None":
        """What a native build with these profiles needs of this entry, if anything."""

        def qualifier(name: str | None) -> str | None:
            is_native = name == "native" or (name and name != "any" and is_architecture(name))
            return None if is_native else name

        left = tuple(
            Alternative(choice.name, qualifier(choice.qualifier), choice.constraint)
            for choice in self.alternatives
            if choice.applies(is_architecture, profiles)
        )
        return Relation(left) if left else None

    def first(self) -> "Relation":
        """What a build daemon takes: no alternative that names another package than the first."""
        return Relation(tuple(choice for choice in self.alternatives if choice.name == self.name))

    def renamed(self, names: Mapping[str, str]) -> "Relation":
        return Relation(
            tuple(replace(c, name=names.get(c.name, c.name)) for c in self.alternatives)
        )

    def unless_profile(self, profile: str) -> "Relation":
        """This entry, marked as not needed under `profile`."""
        term = f"!{profile}"

        def marked(choice: Alternative) -> Alternative:
            lists = choice.profiles or ((),)
            return replace(choice, profiles=tuple(t if term in t else (*t, term) for t in lists))

        return Relation(tuple(map(marked, self.alternatives)))

    def despite_profile(self, profile: str) -> "Relation":
        """This entry, no longer marked as not needed under `profile`."""

        def unmarked(choice: Alternative) -> Alternative:
            lists = [tuple(t for t in terms if t != f"!{profile}") for terms in choice.profiles]
            return replace(choice, profiles=tuple(dict.fromkeys(lists)) if all(lists) else ())

        return Relation(tuple(map(unmarked, self.alternatives)))


@cache
def architecture_matcher(architecture: str) -> Callable[[str], bool]:
    """Whether a name or wildcard in an architecture list covers a GNU/Linux `architecture`."""
    abi, cpu = _ABI_AND_CPU.get(architecture, ("base", architecture))
    covering = {architecture, f"linux-{architecture}"}
    # A wildcard is the end of dpkg's tuple, with `any` in at least one place.
    choices = [(part, "any") for part in (abi, "gnu", "linux", cpu)]
    for start in range(len(choices)):
        covering.update("-".join(parts) for parts in product(*choices[start:]) if "any" in parts)
    return covering.__contains__


def parse_relations(text: str) -> tuple[Relation, ...]:
    """Parse a comma-separated line. Empty entries, as after a last comma, are skipped."""
    return tuple(
        Relation(tuple(_parse_alternative(choice) for choice in entry.split("|")))
        for entry in text.split(",")
        if entry.strip()
    )


def format_relations(relations: Iterable[Relation]) -> str:
    return ", ".join(map(str, relations))


def is_overlay(suite: str) -> bool:
    """Build daemons take from such a suite only what its base lacks, and any alternative."""
    return suite in ("experimental", "rc-buggy") or "-backports" in suite


def checked_word(option: str, text: str, examples: str) -> str:
    """The name of a suite, an architecture or a build profile."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*", text):
        hint = f"give a name such as {examples}"
        raise InputError(f"{option} cannot be {text!r}", kind="usage", hint=hint)
    return text


def parse_profiles(texts: Iterable[str]) -> tuple[str, ...]:
    """Build profiles, with commas or spaces between them."""
    names = sorted({name for text in texts for name in re.findall(r"[^\s,]+", text)})
    return tuple(checked_word("a build profile", n, "nocheck or pkg.demo.nogui") for n in names)


def _parse_alternative(text: str) -> Alternative:
    text = " ".join(text.split())
    match = _ALTERNATIVE.fullmatch(text)
    lists = re.findall("<([^>]*)>", match["profiles"]) if match else []
    profiles = tuple(tuple(terms.split()) for terms in lists)
    if not match or not all(profiles):
        raise InputError(
            f"{text[:80]!r} is not a package relation",
            hint="write a lower-case name such as 'cmake' or 'cmake (>= 3.21)', "
            "with commas between entries",
        )
    return Alternative(
        match["name"],
        match["qualifier"],
        (match["operator"], match["version"]) if match["operator"] else None,
        tuple((match["architectures"] or "").split()),
        profiles,
    )
