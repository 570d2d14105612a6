"""What the last real build of each component took, and from which inputs."""

from pathlib import Path
from typing import Any

from rocstack.model.stack import Stack
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record


def recall(cache: Cache, stack: Stack, name: str) -> dict[str, Any]:
    """Any of `key`, `started`, `seconds`, `cpu_seconds`, `peak_memory`, `jobs`, and more."""
    return read_record(_path(cache, stack, name)) or {}


def remember(cache: Cache, stack: Stack, name: str, **facts: object) -> None:
    with cache.lock("history"):
        known = recall(cache, stack, name)
        if known | facts != known:
            write_record(_path(cache, stack, name), known | facts)


def recorded_seconds(cache: Cache, stack: Stack) -> dict[str, float]:
    records = {name: recall(cache, stack, name) for name in stack.nodes}
    return {name: record["seconds"] for name, record in records.items() if "seconds" in record}


def _path(cache: Cache, stack: Stack, name: str) -> Path:
    return cache.path("history", f"{stack.name}@{stack.container.name}") / f"{name}.json"
