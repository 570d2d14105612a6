"""From an installed folder to the package that brings it, and its libraries, into a plan."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from rocstack.distro.folder_deb import folder_control, folder_package, package_of
from rocstack.distro.plan import LocalPackage
from rocstack.distro.queries import Apt, package_names
from rocstack.model.folder import Folder, FolderContents
from rocstack.model.relations import Relation
from rocstack.roots.context import Context
from rocstack.sources.installed import Scan
from rocstack.store.areas import Area
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import MachineError
from rocstack.util.keys import key_of
from rocstack.util.text import some


class FolderPackages:
    """The folders' packages on one container. `index` gives the folder of its package index."""

    def __init__(self, context: Context, apt: Apt, index: Callable[[], Path]) -> None:
        self._context, self._container = context, context.container
        self._apt = apt
        self._index = index
        self._guard = threading.Lock()
        self._made: dict[Folder, LocalPackage] = {}

    def of(self, folder: Folder, scanned: Scan) -> LocalPackage:
        with self._guard:
            if folder not in self._made:
                self._made[folder] = self._make(folder, scanned)
            return self._made[folder]

    def _make(self, folder: Folder, scanned: Scan) -> LocalPackage:
        if scanned.leading_out:
            self._context.reporter.warning(
                f"links in {folder.path} lead out of it, to files that no build sees: "
                + some(scanned.leading_out)
            )
        offered, needed = self._linkage(folder, scanned)
        suppliers = self._suppliers(needed) if needed else {}
        lacking = [soname for soname, package in suppliers.items() if package is None]
        if lacking and not folder.packages:
            self._warn_of(folder, lacking)
        found = map(Relation.on, sorted(set(filter(None, suppliers.values()))))
        declared = (relation.renamed(self._container.rename) for relation in folder.packages)
        control = folder_control(folder.package, list(dict.fromkeys([*declared, *found])))
        contents = FolderContents(folder, scanned.digest, offered, scanned.altered)
        return folder_package(self._context.cache, contents, control)

    def _linkage(self, folder: Folder, scanned: Scan) -> tuple[dict[str, str], list[str]]:
        """Its libraries with the inner folder of each, and the sonames that it needs and lacks."""
        stored = self._context.cache.path(Area.FOLDERS, f"{scanned.digest[:32]}.json")
        if record := read_record(stored):
            return record["offered"], record["needed"]
        from rocstack.binaries.elf import links_of

        links = {name: links_of(folder.path / name) for name in scanned.files}
        offered = {
            each.soname or os.path.basename(name): os.path.dirname(name)
            for name, each in links.items()
            if each.soname or re.search(r"\.so[.\d]*$", name)
        }
        needed = sorted({name for each in links.values() for name in each.needed} - offered.keys())
        write_record(stored, {"offered": offered, "needed": needed})
        return offered, needed

    def _suppliers(self, sonames: Sequence[str]) -> dict[str, str | None]:
        """The package of each library that the base lacks.

        It goes by name, since a Contents index is neither locked nor always at hand.
        """
        stored = self._index() / "plans" / f"{key_of(['libraries', sonames])}.json"
        if record := read_record(stored):
            return dict(record["packages"])
        if not (listed := self._apt(["ldconfig", "--print-cache"])).ok:
            raise MachineError("cannot list the base's libraries", evidence=[listed.stderr])
        in_base, names = re.findall(r"(?m)^\t(\S+)", listed.stdout), package_names(self._apt)
        packages = {name: package_of(name, names) for name in sonames if name not in in_base}
        write_record(stored, {"packages": packages})
        return packages

    def _warn_of(self, folder: Folder, lacking: Sequence[str]) -> None:
        lock = self._container.lock
        remedy = "lock again with the folder" if lock else "pick its distribution with --container"
        self._context.reporter.warning(
            f"{lock.path.name if lock else self._container.name} has no known package for "
            f"{some(lacking)}, which {folder.path} uses. If the build fails for that, {remedy}, "
            "or add 'packages' to the folder's entry in the graph"
        )
