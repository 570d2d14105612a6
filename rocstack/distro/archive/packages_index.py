"""A Debian Packages index: which binary packages come along when one is installed."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rocstack.distro.archive.source_packages import SourceStanza
from rocstack.distro.archive.stanzas import StanzaReader, version_of
from rocstack.model.relations import OPERATORS, PACKAGE_NAME, Alternative, Relation, parse_relations
from rocstack.util.errors import InputError, Location

if TYPE_CHECKING:
    from debian.debian_support import Version

_READER = StanzaReader(
    "package|source|version|architecture|(?:pre-)?depends|provides|essential|binary|multi-arch",
    "give a Packages index, such as dists/sid/main/binary-amd64/Packages.xz of a mirror",
)
_NAME = re.compile(PACKAGE_NAME)
_FIRST_NAME = re.compile(rf"\s*({PACKAGE_NAME})(?::[a-z0-9-]+)?\s*(\([^()]*\)\s*)?(\|.*)?", re.S)
_NAMES = re.compile(rf"(?:^|[,|])\s*({PACKAGE_NAME})")
_PROVIDED = re.compile(rf"({PACKAGE_NAME})(?::[a-z0-9-]+)?\s*(?:\(\s*=\s*([^\s)]+)\s*\))?")


class BinaryStanza(NamedTuple):
    """One stanza of a Packages index. `depends` has Pre-Depends too, and stays text."""

    name: str
    version: str
    source: str
    depends: str
    provides: str
    essential: bool
    file: str
    line: int
    source_version: str = ""
    architecture: str = "all"
    multi_arch: str = ""

    @classmethod
    def of(cls, fields: Mapping[str, str], file: str, line: int) -> "BinaryStanza":
        """`fields` go by their names in lower case."""
        name, version = fields["package"].strip(), fields.get("version", "0").strip()
        source, _, source_version = fields.get("source", name).partition("(")
        return cls(
            name,
            version,
            source.strip(),
            f"{fields.get('pre-depends', '')},{fields.get('depends', '')}",
            fields.get("provides", ""),
            fields.get("essential", "").strip() == "yes",
            file,
            line,
            source_version.strip(") \t") or version,
            fields.get("architecture", "all").strip(),
            fields.get("multi-arch", "").strip(),
        )

    @property
    def provided(self) -> list[tuple[str, str]]:
        """Each virtual name, with its version or an empty text."""
        return _PROVIDED.findall(self.provides)

    def depends_on(self, name: str) -> bool:
        return name in self.depends and name in _NAMES.findall(self.depends)

    def parsed(self, version: str) -> "Version":
        return version_of(self.name, version, Location(self.file, self.line))


class BinaryIndex:
    """Binary packages in their newest version, and what each of them pulls in."""

    def __init__(
        self, packages: Mapping[str, BinaryStanza], older: Iterable[BinaryStanza] = ()
    ) -> None:
        self.packages = packages
        # By each name that they have or provide.
        self._older: dict[str, list[tuple[BinaryStanza, str]]] = {}
        for package in older:
            for name, version in [(package.name, package.version), *package.provided]:
                self._older.setdefault(name, []).append((package, version))
        self._providers: dict[str, list[tuple[BinaryStanza, str]]] = {}
        for package in packages.values():
            for name, version in package.provided if package.provides else ():
                self._providers.setdefault(name, []).append((package, version))
        self._chosen: dict[str, tuple[str, ...]] = {}
        self._depends: dict[str, tuple[str, ...]] = {}

    def base(self) -> list[str]:
        """What every build has without asking."""
        essential = [name for name, package in self.packages.items() if package.essential]
        return sorted({"build-essential", *essential} & self.packages.keys())

    def is_provided(self, name: str) -> bool:
        return name in self._providers

    def satisfying(self, relation: Relation) -> tuple[str, ...]:
        """What is installed for the first alternative that can be had.

        A real package comes before those that provide its name. Of several providers any may be
        taken, so all count. Where nothing fits, the first name stands for a version to come.
        """
        for choice in relation.alternatives:
            real = self.packages.get(choice.name)
            if real and fits(choice, real, real.version):
                return (choice.name,)
            offers = self._providers.get(choice.name, ())
            if found := {each.name for each, version in offers if fits(choice, each, version)}:
                return tuple(sorted(found))
        if relation.name in self.packages or relation.name not in self._providers:
            return (relation.name,)
        return tuple(sorted({each.name for each, _ in self._providers[relation.name]}))

    def offering(self, choice: Alternative, architecture: str) -> list[BinaryStanza]:
        """Every package that satisfies it, in any version."""
        if choice.qualifier not in (None, "any", "native", architecture):
            return []
        real = self.packages.get(choice.name)
        offers = [(real, real.version)] if real else []
        offers += [*self._providers.get(choice.name, ()), *self._older.get(choice.name, ())]
        if choice.qualifier == "any":
            offers = [each for each in offers if each[0].multi_arch == "allowed"]
        return [package for package, version in offers if fits(choice, package, version)]

    def without_choice(self, name: str) -> str | None:
        """The one package that an entry on `name` can mean. No version then has to be compared."""
        offers = self._providers.get(name)
        if offers is None:
            return name
        return offers[0][0].name if len(offers) == 1 and name not in self.packages else None

    def depends(self, name: str) -> tuple[str, ...]:
        """The packages that the Depends and Pre-Depends of `name` take."""
        if (found := self._depends.get(name)) is None:
            found = ()
            if package := self.packages.get(name):
                texts = package.depends.split(",")
                for text in filterfalse(self._chosen.__contains__, texts):
                    self._chosen[text] = self._choose(text, package)
                found = tuple(chain.from_iterable(map(self._chosen.__getitem__, texts)))
            self._depends[name] = found
        return found

    def installed_with(self, names: Iterable[str], present: Iterable[str] = ()) -> set[str]:
        """`names` and all that they pull in, with `present`, which lacks none of its Depends."""
        found = set(present)
        pending = set(names) - found
        found |= pending
        while pending:
            pending = set[str]().union(*map(self.depends, pending)) - found
            found |= pending
        return found

    def _choose(self, text: str, package: BinaryStanza) -> tuple[str, ...]:
        # Most entries leave no choice, and need neither a full parse nor a look at versions.
        if first := _FIRST_NAME.fullmatch(text):
            name, constraint, alternatives = first.groups()
            if not constraint and name in self.packages:
                return (name,)
            if not alternatives and (only := self.without_choice(name)):
                return (only,)
        return self.satisfying(parse_entry(text, package)) if text.strip() else ()


def read_binaries(
    paths: Iterable[Path], architecture: str, may_be_empty: Collection[Path] = ()
) -> BinaryIndex:
    """The packages for `architecture`, from all of `paths` together."""
    newest: dict[str, BinaryStanza] = {}
    older: list[BinaryStanza] = []
    seen: set[str] = set()
    for path in paths:
        packages = list(_read_packages(path))
        if not packages and path not in may_be_empty:
            raise _READER.error("this index is empty", path)
        seen.update(package.architecture for package in packages)
        for package in (each for each in packages if each.architecture in (architecture, "all")):
            if rival := newest.get(package.name):
                loser, package = sorted((rival, package), key=lambda p: p.parsed(p.version))
                older.append(loser)
            newest[package.name] = package
    if architecture not in seen and (others := sorted(seen - {"all"})):
        raise InputError(
            f"the Packages index is for {', '.join(others)}, not for {architecture}",
            hint=f"add --arch {others[0]}, or give the index of {architecture}",
        )
    return BinaryIndex(newest, older)


def _read_packages(path: Path) -> Iterator[BinaryStanza]:
    file = str(path)
    for line, fields in _READER.read(path):
        if not _NAME.fullmatch(fields.get("package", "").strip()):
            raise _READER.error("this stanza has no valid Package field", path, line)
        if "binary" in fields:
            raise _READER.error("this stanza is of a source package, not a binary", path, line)
        yield BinaryStanza.of(fields, file, line)


def parse_entry(text: str, package: BinaryStanza | SourceStanza) -> Relation:
    """One entry of a stanza's relations."""
    try:
        return parse_relations(text)[0]
    except InputError as error:
        error.message = f"{package.name}: {error.message}"
        error.location = Location(package.file, package.line)
        raise


def fits(choice: Alternative, package: BinaryStanza | SourceStanza, version: str) -> bool:
    """A Provides without a version satisfies no entry that has one."""
    if not choice.constraint:
        return True
    relation, wanted = choice.constraint
    if version == wanted:
        return "=" in relation
    return bool(version and OPERATORS[relation](package.parsed(version), package.parsed(wanted)))
