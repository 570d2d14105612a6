"""The Python API; see docs/reference/api.md.

The names that public.py lists keep working in later releases. The other modules hold what each
subject's commands do. A command imports its own module alone, so that it starts quickly.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocstack.api.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        public = import_module("rocstack.api.public")
        if name == "__all__" or name in public.__all__:
            return getattr(public, name)
        raise AttributeError(f"module 'rocstack.api' has no attribute {name!r}")
