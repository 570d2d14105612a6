"""Looking after the machine, the cache, the package index and locks."""

from collections.abc import Iterable
from pathlib import Path

from rocstack.execution.machine import Settings
from rocstack.locking.fetch import FetchResult, fetch_stack
from rocstack.locking.lock import LockResult, write_stack_lock
from rocstack.model.stack import Stack
from rocstack.session import open_session
from rocstack.upkeep.cache_maintenance import prune as prune_cache
from rocstack.upkeep.cache_maintenance import usage as cache_usage
from rocstack.upkeep.cache_maintenance import verify as verify_cache
from rocstack.upkeep.doctor import HostCheck, examine
from rocstack.util.reporter import Reporter

__all__ = ["cache_usage", "doctor", "fetch", "lock", "prune_cache", "update", "verify_cache"]


def doctor(stack: Stack, *, settings: Settings | None = None) -> list[HostCheck]:
    """What this machine has and lacks for building on the stack's container."""
    return list(examine(settings or Settings(), stack.container))


def update(
    stack: Stack, *, settings: Settings | None = None, reporter: Reporter | None = None
) -> bool:
    """Fetch the container's package index anew, and say whether it changed."""
    with open_session(settings or Settings(), reporter) as workspace:
        return workspace.roots(stack.container).update()


def lock(
    stack: Stack,
    path: Path,
    *,
    update: bool = False,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> LockResult:
    """Pin an unlocked stack in `path`. With `update`, the index is fetched and git refs move."""
    with open_session(settings or Settings(), reporter) as workspace:
        return write_stack_lock(workspace, stack, path, update=update)


def fetch(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    test: bool = False,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> FetchResult:
    """Get all that building and deriving need from the network."""
    names = stack.select(components)
    with open_session(settings or Settings(), reporter) as workspace:
        return fetch_stack(workspace, stack, names, tests=test)
