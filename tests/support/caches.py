"""Caches in which nothing has been built, but which share the roots and the downloads."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from rocstack.util.files import remove_tree

SHARED_AREAS = ("bases", "current", "downloads", "indexes", "layers", "locks", "contents", "tools")


@contextmanager
def empty_cache(warm):
    (warm / "of-tests").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=warm / "of-tests"))
    for area in SHARED_AREAS:
        (warm / area).mkdir(exist_ok=True)
        (folder / area).symlink_to(warm / area)
    try:
        yield folder
    finally:
        remove_tree(folder)
