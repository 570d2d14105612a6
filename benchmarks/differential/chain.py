"""A chain: one shell script that takes a number from its origin to the installed files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from textwrap import dedent

from benchmarks.differential.outputs import Normaliser, Output
from benchmarks.differential.packages import Library, Tool
from benchmarks.differential.project import Edit


@dataclass
class Draft:
    """A project while it is composed: the packages on offer, and what its chains have made."""

    random: Random
    tools: Sequence[Tool]
    libraries: Sequence[Library]
    # Where the chains install, below DESTDIR.
    installed: str
    required: set[str] = field(default_factory=set)
    optional: set[str] = field(default_factory=set)
    coupled: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    newer: set[str] = field(default_factory=set)
    files: dict[str, str] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    normalisers: list[Normaliser] = field(default_factory=list)
    constructs: list[str] = field(default_factory=list)


class Chain:
    """A script that constructs add to, with a source folder and an installed folder of its own.

    The script has its sources in `$src`, installs into `$out`, and keeps the number in `./value`.
    """

    def __init__(self, draft: Draft, name: str) -> None:
        self.draft = draft
        self.name = name
        self.random = draft.random
        self.installed = f"{draft.installed}/{name}"
        self.lines: list[str] = []

    def add(self, construct: "Construct") -> None:
        self.draft.constructs.append(construct.__name__)
        self.lines.append(f"# {construct.__name__}")
        construct(self)

    def run(self, commands: str) -> None:
        self.lines += _tidy(commands).splitlines()

    def file(self, name: str, text: str) -> None:
        self.draft.files[f"{self.name}/{name}"] = _tidy(text)

    def offer_edit(self, kind: str, name: str, text: str | None) -> None:
        files = {f"{self.name}/{name}": None if text is None else _tidy(text)}
        self.draft.edits.append(Edit(kind, files))

    def offer_touch(self, name: str) -> None:
        """An edit of a file's time alone. Half of the projects start with it made."""
        self.draft.edits.append(Edit("time", touched=(path := f"{self.name}/{name}")))
        if self.random.random() < 0.5:
            self.draft.newer.add(path)

    def offer_flags(self, kind: str, flags: str) -> None:
        """An edit of `$FLAGS`, which is empty at first."""
        self.draft.edits.append(Edit(kind, env={"FLAGS": flags}))

    def varies(self, function: Callable[[Output], Output]) -> None:
        self.draft.normalisers.append(Normaliser(self.installed, function))

    def numbers(self) -> tuple[int, int]:
        """Two numbers of one length, of which one is odd: a file mode can tell them apart too."""
        first = self.random.randrange(100, 800)
        return first, first + 1

    def tool(self, *, required: bool = False) -> Tool:
        tool = self.random.choice(self.draft.tools)
        self.uses(tool.package, required=required)
        return tool

    def two_tools(self) -> tuple[Tool, Tool]:
        first, second = self.random.sample(self.draft.tools, 2)
        self.draft.required |= {first.package, second.package}
        return first, second

    def library(self, *, required: bool = False) -> Library:
        library = self.random.choice(self.draft.libraries)
        self.uses(library.package, required=required)
        return library

    def uses(self, package: str, *, required: bool = False) -> None:
        (self.draft.required if required else self.draft.optional).add(package)


Construct = Callable[[Chain], None]


class Stage(list[Construct]):
    """The constructs that can stand at one place of a chain. Calling it adds one."""

    def __call__(self, construct: Construct) -> Construct:
        self.append(construct)
        return construct


def _tidy(text: str) -> str:
    return dedent(text).strip("\n") + "\n"
