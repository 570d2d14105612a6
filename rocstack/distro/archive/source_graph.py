"""Which source packages each one needs for its build, and through which entries."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain, filterfalse

from rocstack.distro.archive.packages_index import BinaryIndex, parse_entry
from rocstack.distro.archive.source_packages import INDEP_FIELD, BuildMode, SourceStanza
from rocstack.model.relations import PACKAGE_NAME, Relation
from rocstack.util.errors import InputError, did_you_mean

# Stands in for a field, for what every build has without asking.
BASE_FIELD = "base"
# In `SourceGraph.edges`, this goes before a binary package's name. Alone it is the base.
BINARY = ":"
# Most entries are one name, at most with a version and one profile, and need no full parse.
_SIMPLE_ENTRY = re.compile(
    rf"\s*({PACKAGE_NAME})(?::[a-z0-9-]+)?\s*(?:\([^()]*\)\s*)?(?:<!([a-z0-9.+-]+)>\s*)?"
)


@dataclass(frozen=True)
class BuildDependency:
    """One entry of a source's build dependencies. A build takes its first alternative.

    `chain` leads from the package that the entry installs, through Depends, to the one asked about.
    """

    field: str
    relation: Relation
    binary: str
    chain: tuple[str, ...]

    def __str__(self) -> str:
        rest = self.chain[1:]
        provider = "" if self.chain[0] == self.binary else f", provided by {self.chain[0]}"
        depends = f", which depends on {' -> '.join(rest)}" if rest else ""
        field = "every build has" if self.field == BASE_FIELD else f"{self.field}:"
        return f"{field} {self.relation}{provider}{depends}"


class SourceGraph:
    """Source packages, each of which needs the sources of all that its build installs.

    `producers` names the source that builds each binary package. Without `binaries`, only the
    packages that Build-Depends name are known. `unbuilt` are the sources that `mode` leaves out.
    """

    def __init__(
        self,
        sources: Mapping[str, SourceStanza],
        producers: Mapping[str, str],
        mode: BuildMode,
        binaries: BinaryIndex | None = None,
        unbuilt: Sequence[SourceStanza] = (),
    ) -> None:
        self.sources = sources
        self.producers = producers
        self.mode = mode
        self.binaries = binaries or BinaryIndex({})
        self._unbuilt = unbuilt
        self._base = self.binaries.base()
        self._in_base = self.binaries.installed_with(self._base)
        # Half a million entries are spelled in few enough ways to read each way once.
        self._taken: dict[str, tuple[str, ...]] = {}
        self._named: dict[str, tuple[str, ...]] = {}
        self._node = cache(BINARY.__add__)
        self.installed = lru_cache(maxsize=256)(self._installed)

    def canonical(self, name: str) -> str:
        """A source's name, also when given as one of its binary packages."""
        wanted = name.lower()
        if wanted in self.sources:
            return wanted
        left_out = [source for source in self._unbuilt if source.name == wanted]
        if not left_out and (found := self.sources_of(wanted)):
            return found[0]
        for source in left_out or (each for each in self._unbuilt if wanted in each.binaries):
            raise not_built(source.name, source.architectures.split(), self.mode)
        raise InputError(
            f"the index has no source package '{name}' for {self.mode.architecture}",
            kind="unknown-name",
            hint=did_you_mean(name, self.sources),
        )

    def source_or_binary(self, name: str) -> str:
        return name.lower() if self._is_binary(name.lower()) else self.canonical(name)

    def binaries_meant(self, name: str) -> set[str]:
        """A name that is both a source's and a binary package's means the source."""
        return self.binaries_of(name) if name in self.sources else self.binaries_called(name)

    def binaries_called(self, name: str) -> set[str]:
        """A binary package, or those that provide its name."""
        if self._is_binary(wanted := name.lower()):
            return {wanted, *self.binaries.satisfying(Relation.on(wanted))}
        hint = did_you_mean(name, self.producers)
        raise InputError(
            f"the index has no binary package '{name}'",
            kind="unknown-name",
            hint="it is a source package: name it without --package"
            if wanted in self.sources
            else hint,
        )

    def maintained_by(self, texts: Collection[str]) -> list[str]:
        """The sources whose Maintainer or Uploaders hold any of `texts`, in any letter case."""
        people = {
            name: " ".join(source.people.encode("latin-1").decode(errors="replace").split())
            for name, source in self.sources.items()
        }
        chosen: set[str] = set()
        for text in texts:
            wanted = " ".join(text.split()).casefold()
            found = {name for name in people if wanted and wanted in people[name].casefold()}
            if not found:
                raise InputError(
                    f"no source package has {text!r} in Maintainer or Uploaders",
                    kind="unknown-name",
                    hint="give a part of a name or of an address, such as 'ROCm Team'",
                )
            chosen |= found
        return sorted(chosen)

    def sources_of(self, binary: str) -> tuple[str, ...]:
        """The source that builds a package, and that of the archive's copy if it is another."""
        producer, package = self.producers.get(binary), self.binaries.packages.get(binary)
        if package and package.source != producer and package.source in self.sources:
            return (producer, package.source) if producer else (package.source,)
        return (producer,) if producer else ()

    def binaries_of(self, name: str) -> set[str]:
        return set(self._binaries.get(name, ()))

    def named(self, name: str) -> tuple[str, ...]:
        """The binary packages that a source's own entries install."""
        if name not in self._named:
            source = self.sources[name]
            texts = ",".join(self._fields(source).values()).split(",")
            for text in filterfalse(self._taken.__contains__, texts):
                self._taken[text] = self._take(text, source)
            self._named[name] = tuple(chain.from_iterable(map(self._taken.__getitem__, texts)))
        return self._named[name]

    def entry_texts(self, name: str) -> Iterator[tuple[str, str]]:
        """Each of a source's build dependencies, unparsed, after its field."""
        for field, line in self._fields(self.sources[name]).items():
            yield from ((field, text) for text in map(str.strip, line.split(",")) if text)

    def taken_from(self, text: str, name: str) -> Relation | None:
        """What a build daemon asks apt for, given this entry of the source `name`."""
        mode = self.mode
        left = parse_entry(text, self.sources[name]).reduced(mode.is_architecture, mode.profiles)
        return left if mode.alternatives or not left else left.first()

    def needs(self, name: str) -> list[str]:
        """The sources of all that the build of `name` installs."""
        return self.sources_among(self.installed(name))

    def sources_among(self, binaries: Iterable[str]) -> list[str]:
        return sorted(set[str]().union(*map(self.sources_of, binaries)))

    def edges(self, names: Collection[str]) -> dict[str, list[str]]:
        """`names` and all that they need.

        With a Packages index the binary packages are steps of their own, marked by `BINARY`: a
        source needs binaries, and a binary its source and its Depends. Edges from source to
        source would be millions.
        """
        found: dict[str, list[str]] = {}
        steps = self._steps if self.binaries.packages else self.needs
        while names:
            reached = {name: steps(name) for name in names}
            found |= reached
            names = set().union(*reached.values()).difference(found)
        return found

    def users(self, binaries: Iterable[str], *, base: bool = True) -> list[str]:
        """The sources whose build installs any of `binaries`; with `base`, also unasked."""
        found = self._pulling(binaries)
        if base and not found.keys().isdisjoint(self._base):
            return sorted(self.sources)
        return sorted(n for n in self.sources if not found.keys().isdisjoint(self.named(n)))

    def entries(self, name: str, binaries: Collection[str]) -> list[BuildDependency]:
        """The entries for which the build of `name` installs any of `binaries`."""
        source, installed = self.sources[name], self.installed(name)
        onward = self._pulling(installed.intersection(binaries), installed)

        def shortest(starts: Iterable[str]) -> tuple[str, ...]:
            ways = [[start] for start in starts if start in onward]
            for way in ways:
                while step := onward[way[-1]]:
                    way.append(step)
            ways.sort(key=len)
            return tuple(ways[0]) if ways else ()

        found = [
            BuildDependency(field, parse_entry(text, source), self._applying(text, source), way)
            for field, line in self._fields(source).items()
            for text in line.split(",")
            if (way := shortest(self._taken[text]))
        ]
        if way := shortest(self._base):
            found.append(BuildDependency(BASE_FIELD, Relation.on(way[0]), way[0], way))
        return found

    def _is_binary(self, name: str) -> bool:
        binaries = self.binaries
        return name in self.producers or name in binaries.packages or binaries.is_provided(name)

    def _installed(self, name: str) -> set[str]:
        return self.binaries.installed_with(self.named(name), self._in_base)

    def _steps(self, node: str) -> list[str]:
        if node in self.sources:
            return [*map(self._node, self.named(node)), BINARY]
        if binary := node.removeprefix(BINARY):
            return [*self.sources_of(binary), *map(self._node, self.binaries.depends(binary))]
        return list(map(self._node, self._base))

    def _pulling(self, binaries: Iterable[str], among: set[str] | None = None) -> dict[str, str]:
        """Each package that pulls in one of `binaries`, with its next step on the shortest way."""
        onward = dict.fromkeys(sorted(binaries), "")
        pending = list(onward)
        for name in pending if self.binaries.packages else ():
            users = self._dependents.get(name, set())
            for user in sorted(users if among is None else users & among):
                if user not in onward:
                    onward[user] = name
                    pending.append(user)
        return onward

    @cached_property
    def _dependents(self) -> dict[str, set[str]]:
        """For each package, those that depend on it and that some build installs."""
        named = set(self._base).union(*map(self.named, self.sources))
        users: dict[str, set[str]] = {}
        for name in self.binaries.installed_with(named):
            for need in self.binaries.depends(name):
                users.setdefault(need, set()).add(name)
        return users

    @cached_property
    def _binaries(self) -> dict[str, list[str]]:
        """`sources_of`, the other way round."""
        built: dict[str, list[str]] = {}
        for binary, source in self.producers.items():
            built.setdefault(source, []).append(binary)
        for package in self.binaries.packages.values():
            if package.source != self.producers.get(package.name):
                built.setdefault(package.source, []).append(package.name)
        return built

    def _fields(self, source: SourceStanza) -> dict[str, str]:
        if self.mode.arch_only:
            return {field: line for field, line in source.relations.items() if field != INDEP_FIELD}
        return source.relations

    def _take(self, text: str, source: SourceStanza) -> tuple[str, ...]:
        if not (name := self._applying(text, source)):
            return ()
        # A source may be about to build what the archive has only as a virtual package.
        coming = (name,) if name in self.producers and name not in self.binaries.packages else ()
        if only := self.binaries.without_choice(name):
            return (only,) if only == name else (*coming, only)
        left = parse_entry(text, source).reduced(self.mode.is_architecture, self.mode.profiles)
        assert left
        return coming + self.binaries.satisfying(Relation(left.alternatives[:1]))

    def _applying(self, text: str, source: SourceStanza) -> str:
        """The name that an entry asks for in this mode, or an empty text."""
        if simple := _SIMPLE_ENTRY.fullmatch(text):
            return "" if simple[2] in self.mode.profiles else simple[1]
        if not text.strip():
            return ""
        left = parse_entry(text, source).reduced(self.mode.is_architecture, self.mode.profiles)
        return left.name if left else ""


def not_built(name: str, architectures: Sequence[str], mode: BuildMode) -> InputError:
    """The error that `mode` builds none of a source's packages."""
    if mode.arch_only and "all" in architectures:
        return InputError(
            f"on {mode.architecture}, {name} has only 'Architecture: all' packages, "
            "and --arch-only builds none of those",
            hint="leave out that source, or --arch-only",
        )
    return InputError(
        f"{name} does not build on {mode.architecture}",
        hint=f"its architectures are: {' '.join(architectures)}",
    )
