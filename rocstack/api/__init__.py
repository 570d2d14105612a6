"""The Python API; see docs/reference/api.md.

The names that public.py lists keep working in later releases. The other modules hold what each
subject's commands do. A command imports its own module alone, so that it starts quickly.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocstack.api.public import *  # noqa: F403
else:

    def __dir__() -> list[str]:
        return import_module("rocstack.api.public").__all__

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        # `from rocstack.api import building` asks here first, and must not load all the rest.
        if not find_spec(f"{__name__}.{name}") and name in __dir__():
            return getattr(import_module("rocstack.api.public"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
