"""Installed folders during a build: that they stay as they are, and who uses them."""

import os
import stat
from dataclasses import replace
from pathlib import Path
from typing import Self

from rocstack.distro.inventory import Inventory, Usage
from rocstack.distro.plan import Plan
from rocstack.model.folder import FolderContents
from rocstack.sources.installed import scan, walk
from rocstack.store.cache import Cache
from rocstack.tracing.trace import Trace
from rocstack.util.errors import InputError, MachineError
from rocstack.util.files import remove_tree


class FolderWatch:
    """A context that fails unless the plan's folders hold, all along, what the key says.

    `work` is removed if they do not, so that no later run goes on from it.
    """

    def __init__(self, cache: Cache, plan: Plan, work: Path | None = None) -> None:
        self._cache = cache
        self._work = work
        self._stamps = [(each, self._stamp(each)) for each in plan.folders]

    def __enter__(self) -> Self:
        for contents, stamp in self._stamps:
            if stamp is None:
                raise MachineError(
                    f"the folder {contents.folder.path} is missing, or does not hold the files "
                    "with which this run began",
                    kind="folder",
                    hint="run the command again; on a cluster, every worker needs the same files "
                    "at the same path",
                )
        return self

    def __exit__(self, *raised: object) -> None:
        if not (path := self.changed()):
            return
        if self._work:
            remove_tree(self._work)
        raise MachineError(
            f"the folder {path} changed during the build",
            kind="folder",
            hint="nothing of that build was kept; run the command again",
        )

    @property
    def stamps(self) -> list[str | None]:
        """They differ from an earlier watch's if a folder has been touched since."""
        return [stamp for _, stamp in self._stamps]

    def changed(self) -> Path | None:
        """A folder that has been touched since the start, if any."""
        touched = (each for each, stamp in self._stamps if self._stamp(each) != stamp)
        return next((each.folder.path for each in touched), None)

    def _stamp(self, contents: FolderContents) -> str | None:
        try:
            scanned = scan(self._cache, contents.folder)
        except InputError:
            return None
        return scanned.stamp if scanned.digest == contents.digest else None


def usage_of(trace: Trace, inventory: Inventory, plan: Plan) -> Usage:
    """What a build used, with each folder's package as the owner of its files."""
    inventory = _with_folders(inventory, plan)
    usage = Usage.of(trace.paths, trace.labels, inventory)
    made: dict[str, list[str]] = {}
    for program, paths in trace.made.items():
        package = inventory.owners.get([*inventory.walk(program)][-1])
        if program.startswith("/") and package and package in plan.debs:
            made.setdefault(package, []).extend(paths)
    # A trace leaves out /tmp, so only a trial can tell whether a folder there is used.
    unseen = (each.folder for each in plan.folders)
    unseen = (f for f in unseen if any(place.startswith("/tmp/") for place in f.places))
    files = {**{folder.package: [] for folder in unseen}, **usage.files}
    return replace(usage, files=files, made=made)


def _with_folders(inventory: Inventory, plan: Plan) -> Inventory:
    if plan.folders:
        inventory = replace(inventory, links={**inventory.links}, owners={**inventory.owners})
    for contents in plan.folders:
        folder = contents.folder
        for name, status in walk(folder.path):
            is_link = stat.S_ISLNK(status.st_mode)
            target = is_link and (contents.altered.get(name) or os.readlink(folder.path / name))
            for path in (f"{place}/{name}" for place in folder.places):
                if path not in inventory.owners and not stat.S_ISDIR(status.st_mode):
                    inventory.owners[path] = folder.package
                    inventory.links |= {path: target} if target else {}
    return inventory
