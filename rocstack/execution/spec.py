"""A build, pinned down: the inputs from which its key is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rocstack.distro.plan import Plan
from rocstack.model.recipe import Recipe
from rocstack.model.stack import Container
from rocstack.util.keys import key_of


@dataclass(frozen=True)
class BuildSpec:
    """A recipe in one resolved root. It is plain data, and no edit on the disk changes it."""

    name: str
    version: str
    recipe: Recipe
    # The content of the recipe's patches.
    patches: tuple[bytes, ...]
    container: Container
    plan: Plan
    inputs: Mapping[str, Any]
    # The graph's file, under which a failure is kept.
    graph: str | None = None

    @cached_property
    def key(self) -> str:
        return key_of(self.inputs)
