"""The files in the root of a failed build, as its diagnosis asks about them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property

from rocstack.diagnosis.facts import Installed, Supplier
from rocstack.distro.inventory import Inventory
from rocstack.sandbox.protocol import Job, Limits, Root, Sandbox

_PATHS_A_COMMAND = 4000
_LIMITS = Limits(seconds=60)
_LISTING = r"""find "$1" -printf '%p\t%l\n'"""
# nm is slow on large libraries, so grep first picks those that hold the name at all.
_DEFINING = r"""
word=$1 symbol=$2; shift 2
grep -lsF -- "$word" "$@" | while read -r library; do
    case $library in *.so) table=-D ;; *) table=-g ;; esac
    nm $table --demangle --defined-only --without-symbol-versions --just-symbols "$library" |
        grep -qxF -- "$symbol" && echo "$library"
done 2> /dev/null
"""


class InstalledFiles(Installed):
    """A root, listed once something is asked.

    `folders` has the places of installed folders, each with the empty package that stands for it.
    `supplier` describes an installed package.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        root: Root,
        folders: Mapping[str, str],
        supplier: Callable[[str], Supplier],
    ) -> None:
        self._sandbox = sandbox
        self._root = root
        self._folders = folders
        self._supplier = supplier

    @cached_property
    def _inventory(self) -> Inventory:
        inventory = Inventory.of(self._sandbox, self._root)
        for place, package in self._folders.items():
            for line in self._lines(["sh", "-c", _LISTING, "sh"], [place]):
                path, _, target = line.partition("\t")
                inventory.owners.setdefault(path, package)
                inventory.links |= {path: target} if target else {}
        return inventory

    @property
    def paths(self) -> Collection[str]:
        return self._inventory.owners.keys()

    def real(self, path: str) -> str:
        return [*self._inventory.walk(path)][-1] if path.startswith("/") else path

    def owner(self, path: str) -> Supplier | None:
        owners = self._inventory.owners
        package = owners.get(path) or owners.get(self.real(path))
        return self._supplier(package) if package else None

    def holding(self, pattern: str, paths: Iterable[str]) -> list[str]:
        return self._lines(["grep", "-lsE", "-e", pattern, "--"], list(paths))

    def defining(self, symbol: str) -> list[str]:
        words = re.findall(r"\w+", symbol.partition("(")[0]) or [symbol]
        libraries = [path for path in self.paths if re.search(r"/lib[^/]+\.(?:so|a)$", path)]
        libraries.sort(key=lambda path: (path.endswith(".a"), len(path)))
        found = self._lines(["sh", "-c", _DEFINING, "sh", words[-1], symbol], libraries)
        # The sanitizers' libraries define much of libc too.
        return [path for path in found if not re.search(r"san\b|clang_rt", path)]

    def _lines(self, command: Sequence[str], paths: Sequence[str]) -> list[str]:
        found: list[str] = []
        for start in range(0, len(paths), _PATHS_A_COMMAND):
            argv = [*command, *paths[start : start + _PATHS_A_COMMAND]]
            with self._sandbox.open(self._root) as session:
                found += session.run(Job(argv, limits=_LIMITS)).stdout.splitlines()
        return found
