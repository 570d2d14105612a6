"""The tracer of one run, and what becomes of the work that it records."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rocstack.execution.executor import RunRequest
from rocstack.execution.failed import InUse
from rocstack.execution.folder_watch import FolderWatch
from rocstack.execution.machine import Machine
from rocstack.execution.reuse_sharing import ReuseStores
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.tracing.program import tracer_program
from rocstack.tracing.reuse import EXACT, NO_REUSE, ReusePolicy, ReuseStore
from rocstack.tracing.tracer import NEW_WORK, Tracer
from rocstack.util.files import remove_tree


def policy_of(machine: Machine, request: RunRequest) -> ReusePolicy:
    return (request.reuse or EXACT) if machine.settings.reuse else NO_REUSE


@contextmanager
def tracer_for(
    machine: Machine, request: RunRequest, policy: ReusePolicy, watch: FolderWatch
) -> Iterator[Tracer | None]:
    """What it records is kept even if the build fails, is interrupted or is killed."""
    if not request.traceable:
        yield None
        return
    cache, spec, recipe = machine.cache, request.spec, request.spec.recipe
    program = tracer_program(cache, machine.roots(spec.container))
    stores = ReuseStores(cache, machine.shared)
    store = stores.open(spec, fetch=policy != NO_REUSE)
    if policy == NO_REUSE:
        with cache.scratch() as folder:
            yield Tracer(program, folder, store, policy, recipe.phases)
        return
    _salvage(cache, store, watch)
    with _lasting_folder(cache, store) as folder:
        tracer = Tracer(program, folder, store, policy, recipe.phases, recipe.pure_generators)
        write_record(folder / "folders.json", {"stamps": watch.stamps})
        try:
            yield tracer
        finally:
            trace = tracer.trace()
            # On a full disk the build's own error matters more.
            with suppress(OSError):
                # The tracer takes a read-only file to stay as it is.
                if not watch.changed():
                    store.absorb(tracer.new_work, trace.replayed)
        if request.kind != "trial" and trace.recorded:
            with suppress(OSError):
                store.shrink(trace.recorded | trace.replayed)
            stores.share(spec)


def _salvage(cache: Cache, store: ReuseStore, watch: FolderWatch) -> None:
    """Take in what killed runs had recorded, unless an installed folder has changed since."""
    for left in (cache.folder / Area.WORK).glob(f"{store.name}-records-*"):
        busy = InUse(f"another run has {left}")
        with suppress(InUse), cache.entry_lock(Area.WORK, left.name, waiting=busy.throw):
            state = read_record(left / "folders.json")
            if state and state["stamps"] in ([], watch.stamps):
                store.absorb(left / NEW_WORK)
            remove_tree(left)


@contextmanager
def _lasting_folder(cache: Cache, store: ReuseStore) -> Iterator[Path]:
    """An empty folder that only a kill leaves behind."""
    key = f"{store.name}-records-{secrets.token_hex(6)}"
    with cache.entry_lock(Area.WORK, key):
        try:
            yield cache.path(Area.WORK, key)
        finally:
            remove_tree(cache.path(Area.WORK, key))
