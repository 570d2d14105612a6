"""The tools that a source names for builds other than those that ran.

A trace shows one way through the rules. Another architecture or profile may take another.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from rocstack.derive.reference import Reference
from rocstack.distro.inventory import Inventory
from rocstack.execution.workspace import Workspace
from rocstack.sandbox.protocol import Job

_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
# Asking whether a tool is there is no use of it.
_PROBE = re.compile(r"\b(?:command -v|which|type|test -[xef]|\[ -[xef]) \S+")
_BLOCK = re.compile(r"\s*(?:(else\s+)?if(?:n?eq|n?def)\b|(endif)\b)")
_CHOICE = re.compile(r"\b(?:if|case|test|filter|filter-out|findstring)\b|\[ ")
# The builds that are tried differ in nocheck and nodoc, and in none of these.
_UNTRIED = re.compile(r"ARCH|CPU|GNU_TYPE|GNU_SYSTEM|uname|(?i:vendor)|DEB_DISTRIBUTION|PROFILE")
_TRIED = re.compile(r"\bno(?:check|doc)\b")
_PROGRAM = re.compile(r"/usr/(?:s?bin|games)/([^/]+)")
# The word by which rules reach a file: as a pkg-config module, a dh addon or a Python module.
_BY_WORD = re.compile(
    r".*/(?:pkgconfig/([^/]+)\.pc|Debhelper/(?:Sequence|Buildsystem)/(\w+)\.pm"
    r"|dist-packages/(\w+)/__main__\.py)"
)
_WORD = re.compile(r"(?<![\w.+$/-])\w[\w.+-]*(?![\w.+/-])|/[\w.+/-]+")


@dataclass(frozen=True)
class Mention:
    """A word that stands for a package. It `is_elsewhere` in a branch for other architectures."""

    word: str
    is_elsewhere: bool


@dataclass
class Branches:
    """`texts` are debian/rules and the source's files that it includes or runs.

    `upstream` reads the lines of upstream's build files that depend on the architecture.
    """

    workspace: Workspace
    reference: Reference
    texts: Collection[str]
    ran: Collection[str]
    upstream: Callable[[], list[str]] = list

    def mention_of(self, packages: Collection[str], staying: Collection[str]) -> Mention | None:
        """For `packages` and what only they pull in, beside the `staying` ones."""
        anywhere, elsewhere = self._words
        ran = set(map(posixpath.basename, self.ran))
        for package in self._leaving_with(packages, staying):
            words = self._words_for.get(package, set())
            stem = re.sub(r"^lib|[\d.]*-dev$", "", package) if package.endswith("-dev") else ""
            options = {
                w for w in elsewhere if len(stem) > 2 and stem in re.split(r"[^a-z\d]", w.lower())
            }
            if found := (words & elsewhere) | options:
                return Mention(min(found), True)
            if found := {w for w in words & anywhere if posixpath.basename(w) not in ran}:
                return Mention(min(found), False)
        return None

    def _leaving_with(self, packages: Collection[str], staying: Collection[str]) -> list[str]:
        inventory, found = self._inventory, list(packages)
        for package in found:
            needs = (
                inventory.providers.get(name, ()) for name in inventory.depends.get(package, ())
            )
            found += {each for some in needs for each in some}.difference(found, staying)
        return found

    @cached_property
    def _words(self) -> tuple[set[str], set[str]]:
        """All the words, and those in branches for other builds."""
        lines = [pair for text in (*self.texts, self._shared_rules()) for pair in _lines(text)]
        lines += [(line, True) for line in self.upstream()]
        return (
            {word for line, _ in lines for word in _WORD.findall(line)},
            {word for line, is_elsewhere in lines if is_elsewhere for word in _all_words(line)},
        )

    @cached_property
    def _words_for(self) -> Mapping[str, set[str]]:
        """Files that the build used are left out: the trials have shown what those do."""
        used, words = self.reference.usage.files, dict[str, set[str]]()
        for path, package in self._inventory.owners.items():
            if not package:
                continue
            if program := _PROGRAM.fullmatch(path):
                words.setdefault(package, set()).update([path, f"/bin/{program[1]}", program[1]])
            elif path not in used.get(package, ()):
                names = found.groups() if (found := _BY_WORD.fullmatch(path)) else ()
                words.setdefault(package, set()).update([path, *filter(None, names)])
        # The links that update-alternatives makes belong to no package.
        for link in filter(_PROGRAM.fullmatch, self._inventory.links):
            if package := self._inventory.owners.get([*self._inventory.walk(link)][-1]):
                words.setdefault(package, set()).update([link, posixpath.basename(link)])
        return words

    @cached_property
    def _inventory(self) -> Inventory:
        spec = self.reference.spec
        return Inventory.of(
            self.workspace.sandbox, self.workspace.roots(spec.container).root(spec.plan)
        )

    def _shared_rules(self) -> str:
        """The makefiles of other packages that the build read, such as those of CDBS."""
        spec, used = self.reference.spec, self.reference.usage.files
        paths = [path for name in spec.plan.debs for path in used.get(name, ())]
        if not (makefiles := [path for path in paths if path.endswith((".mk", ".make"))]):
            return ""
        with self.workspace.sandbox.open(
            self.workspace.roots(spec.container).root(spec.plan)
        ) as root:
            return root.run(Job(["cat", *makefiles])).stdout


def _all_words(line: str) -> list[str]:
    """Options too, such as --with-numa and -lnuma."""
    return [*_WORD.findall(line), *re.findall(r"(?<!\w)--?[lD]?(\w[\w-]*)", line)]


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line of a makefile or a script, and whether only builds that were not tried reach it."""
    blocks: list[bool] = []
    for line in _COMMENT.sub("", text).replace("\\\n", " ").splitlines():
        is_untried = bool(_UNTRIED.search(line)) and not _TRIED.search(line)
        if not (block := _BLOCK.match(line)):
            is_elsewhere = any(blocks) or (is_untried and bool(_CHOICE.search(line)))
            yield _PROBE.sub("", line), is_elsewhere
        elif block[1] or block[2]:
            was_untried = bool(blocks) and blocks.pop()
            blocks += [was_untried or is_untried] if block[1] else []
        else:
            blocks.append(is_untried)
