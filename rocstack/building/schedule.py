"""Doing something for each component in graph order, independent ones side by side."""

import errno
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from rocstack.execution.workspace import Workspace
from rocstack.graph.ordering import Edges, order, require_acyclic, reverse
from rocstack.util.errors import RocstackError, disk_full

T = TypeVar("T")


@contextmanager
def worker_threads(workspace: Workspace, count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose running jobs end at once on Ctrl-C, or on an error that nobody expected."""
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    except BaseException as error:
        if not isinstance(error, RocstackError | OSError):
            workspace.abort()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def run_graph(
    workspace: Workspace,
    edges: Edges,
    work: Callable[[str], T],
    *,
    keep_going: bool = False,
    width: int | None = None,
) -> dict[str, T | RocstackError | None]:
    """Each name's result, or its error, or None where it was not tried; in a build order.

    After an error nothing new is started unless `keep_going`, but what is running may finish.
    Of those that are ready, the start of the longest expected chain goes first.
    """
    require_acyclic(edges)
    results: dict[str, T | RocstackError | None] = dict.fromkeys(order(edges).order)
    waiting = {name: set(edges[name]) for name in results}
    users = reverse(edges)
    width = width or workspace.budget.cores
    ready = [name for name in results if not waiting[name]]
    running: dict[Future[T | RocstackError], str] = {}
    stopping = False

    def chain(name: str) -> float:
        return workspace.expected[name].chain_seconds if name in workspace.expected else 0.0

    def attempt(name: str) -> T | RocstackError:
        try:
            return work(name)
        except RocstackError as error:
            failure = error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            failure = disk_full()
        workspace.reporter.finished(name, "failed")
        return failure

    with worker_threads(workspace, width) as pool:
        while True:
            while ready and len(running) < width and not stopping:
                ready.remove(name := max(ready, key=chain))
                running[pool.submit(attempt, name)] = name
            if not running:
                return results
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name = running.pop(future)
                results[name] = future.result()
                if isinstance(results[name], RocstackError):
                    stopping = not keep_going
                else:
                    for user in sorted(set(users[name])):
                        waiting[user].remove(name)
                        ready += [] if waiting[user] else [user]
