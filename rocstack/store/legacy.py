"""Results of method 1, which lie in `history/` by the names of their graph and component.

They are shown, marked as such, and never relied on. Nothing writes them any more.
"""

from pathlib import Path
from typing import Any

from rocstack.model.stack import Stack
from rocstack.store.cache import Cache
from rocstack.store.records import read_record

OLDER_METHOD = "an older method, whose compiler cache could reuse the wrong file"


def has_older_results(cache: Cache, stack: Stack, name: str) -> bool:
    return "key" in recall(cache, stack, name) or "seconds" in recall(cache, stack, name)


def recall(cache: Cache, stack: Stack, name: str) -> dict[str, Any]:
    return read_record(_path(cache, stack, name)) or {}


def _path(cache: Cache, stack: Stack, name: str) -> Path:
    return cache.path("history", f"{stack.name}@{stack.container.name}") / f"{name}.json"
