"""What rules an installed folder out before any work starts."""

from rocstack.catalog.lock import stale
from rocstack.execution.machine import Machine
from rocstack.graph import ordering
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError


def folder_pin(digest: str) -> dict[str, str]:
    return {"from": "folder", "sha256": digest}


def check_folders(machine: Machine, stack: Stack, component: Component) -> None:
    """Each has to be there, and to hold what a lock pins. A lock need not know of it."""
    lock = stack.container.lock
    for name in ordering.closure(stack.edges(), [component.name]) if stack.folders() else ():
        for folder in stack.folders([name]):
            now = folder_pin(machine.sources(stack.container).installed(folder).digest)
            pin = lock.sources.get(name, {}) if lock else {}
            if lock and pin.get("from") == "folder" and pin != now:
                raise stale(lock, f"{folder.path} does not hold the files that it pins")


def refuse_export(stack: Stack, component: Component) -> None:
    """A Dockerfile and a Debian source package are built elsewhere, from what they name."""
    for name in ordering.closure(stack.edges(), [component.name]):
        for folder in stack.folders([name]):
            raise InputError(
                f"{component.name} cannot be exported: it takes {name} from the folder "
                f"{folder.path}, which only this machine has",
                kind="folder",
                hint=f"add --provide {name} or --build {name}",
            )
