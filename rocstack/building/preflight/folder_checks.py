"""What rules an installed folder out before any work starts."""

from rocstack.catalog.lock import stale
from rocstack.execution.machine import Machine
from rocstack.graph import ordering
from rocstack.model.stack import Component, Stack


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
