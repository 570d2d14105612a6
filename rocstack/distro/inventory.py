"""Which package owns which file in a root, through every symbolic link on the way."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from rocstack.sandbox.protocol import Job, Root, Sandbox
from rocstack.util.errors import MachineError

_LIST = r"""
cd /var/lib/dpkg/info
find / -xdev -type l -printf 'link\t%p\t%l\n' 2> /dev/null
# A folder that find may not enter is no fault, but a signal is.
[ $? -le 1 ] || exit
dpkg-query --show --showformat 'provides\t${Package}\t${Provides}\n' || exit
dpkg-query --show --showformat 'depends\t${Package}\t${Pre-Depends},${Depends}\n' || exit
awk '{ print "file\t" FILENAME "\t" $0 }' *.list
"""
_MOST_HOPS = 40
_NAMES_IN_FIELD = re.compile(r"(?:^|[,|]) *([^\s,|:(]+)")
_DOCUMENTATION = tuple(f"/usr/share/{name}/" for name in ("doc", "man", "lintian", "bug"))
# Programs load these for their own sake.
_RUNTIME_LIBRARY = re.compile(r"\.so(\.\d+)+$")


@dataclass
class Inventory:
    """A root's links, and the package that owns each file.

    `owners` is by real path. A folder that several packages share belongs to none.
    """

    links: dict[str, str] = field(default_factory=dict)
    owners: dict[str, str | None] = field(default_factory=dict)
    providers: dict[str, list[str]] = field(default_factory=dict)
    depends: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, sandbox: Sandbox, root: Root) -> "Inventory":
        with sandbox.open(root) as session:
            outcome = session.run(Job(["sh", "-c", _LIST]))
        if not outcome.ok:
            raise MachineError("cannot list a root's files", evidence=outcome.stderr.splitlines())
        return cls.parse(outcome.stdout.split("\n"))

    @classmethod
    def parse(cls, lines: Iterable[str]) -> "Inventory":
        inventory = cls()
        real_folders: dict[str, str] = {}
        for kind, first, second in (row for line in lines if len(row := line.split("\t")) == 3):
            if kind == "link":
                inventory.links[first] = second
            elif kind == "provides":
                for name in (first, *(entry.split()[0] for entry in second.split(",") if entry)):
                    inventory.providers.setdefault(name, []).append(first)
            elif kind == "depends":
                inventory.depends[first] = _NAMES_IN_FIELD.findall(second)
            else:
                # dpkg may still say /lib where /usr is merged.
                folder, _, name = second.rpartition("/")
                if folder not in real_folders:
                    real_folders[folder] = [*inventory.walk(folder)][-1].rstrip("/")
                path = f"{real_folders[folder]}/{name}"
                package = first.removesuffix(".list").partition(":")[0]
                if inventory.owners.setdefault(path, package) != package:
                    inventory.owners[path] = None
        return inventory

    def walk(self, path: str) -> Iterator[str]:
        """Each link that the kernel follows to reach `path`, and last the real path."""
        pending = path.split("/")[::-1]
        current = ""
        hops = 0
        while pending:
            name = pending.pop()
            if name == "..":
                current = posixpath.dirname(current).rstrip("/")
            elif name and name != ".":
                target = self.links.get(f"{current}/{name}")
                if target is None or (hops := hops + 1) > _MOST_HOPS:
                    current = f"{current}/{name}"
                    continue
                yield f"{current}/{name}"
                pending += target.split("/")[::-1]
                current = "" if target.startswith("/") else current
        yield current or "/"

    def parts(self) -> dict[str, set[str]]:
        """For each package, the dependencies that people mean too when they name it.

        Those are the ones named after it, as python3-minimal is after python3, and all those of
        a metapackage, which holds only documentation and links. Their parts count in turn.
        """
        folders = {path.rpartition("/")[0] for path in self.owners}
        with_content = {
            package
            for path, package in self.owners.items()
            if not (path in folders or path in self.links or path.startswith(_DOCUMENTATION))
        }
        direct = {
            package: [
                other
                for name in names
                for other in self.providers.get(name, ())
                if package not in with_content or _is_named_after(other, package)
            ]
            for package, names in self.depends.items()
        }
        parts = {}
        for package in direct:
            found = [package]
            for each in found:
                found += [other for other in direct.get(each, ()) if other not in found]
            parts[package] = set(found) - {package}
        return parts


def _is_named_after(name: str, other: str) -> bool:
    return name.startswith((f"{other}-", f"{other}."))


@dataclass(frozen=True)
class Usage:
    """What a traced build used of each package. `missed` are paths that no package had."""

    files: Mapping[str, list[str]]
    # Per package, the labels of the processes that used it, as a hexadecimal bit set.
    users: Mapping[str, str]
    labels: list[str]
    missed: list[str]
    providers: Mapping[str, list[str]]
    # Per package, those of its `Inventory.parts` that were used.
    parts: Mapping[str, list[str]] = field(default_factory=dict)
    # Per package, the files and folders that its programs made.
    made: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, paths: Iterable[tuple[str, int]], labels: Iterable[str], inventory: Inventory
    ) -> "Usage":
        files: dict[str, set[str]] = {}
        users: dict[str, int] = {}
        missed: dict[str, None] = {}
        for path, bits in paths:
            hops = list(inventory.walk(path))
            if hops[-1] not in inventory.owners:
                missed[hops[-1]] = None
            for hop in hops:
                if package := inventory.owners.get(hop):
                    files.setdefault(package, set()).add(hop)
                    users[package] = users.get(package, 0) | bits
        return cls(
            {package: sorted(used) for package, used in files.items()},
            {package: f"{bits:x}" for package, bits in users.items()},
            list(labels),
            list(missed),
            inventory.providers,
            {
                package: sorted(used)
                for package, parts in inventory.parts().items()
                if (used := parts & files.keys())
            },
        )

    def files_through(self, package: str) -> list[str]:
        """The used files of a package and of its parts: a build that runs Python uses python3."""
        of_parts = (path for part in self.parts.get(package, ()) for path in self.files[part])
        own = self.files.get(package, ())
        return [*own, *(path for path in of_parts if not _RUNTIME_LIBRARY.search(path))]

    def labels_using(self, packages: Iterable[str]) -> set[str]:
        bits = 0
        for package in packages:
            bits |= int(self.users.get(package, "0"), 16)
        return {label for number, label in enumerate(self.labels) if bits >> number & 1}
