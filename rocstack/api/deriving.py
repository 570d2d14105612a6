"""Deriving and checking lists."""

from collections.abc import Iterable
from typing import Literal

from rocstack.derive.derive_run import StackDeriver
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.machine import Settings
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Stack
from rocstack.session import open_session
from rocstack.util.errors import RocstackError
from rocstack.util.reporter import Reporter
from rocstack.verify.verify_run import Verification, verify_stack


def derive(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
    confirm: Literal["replay", "rebuild"] = "replay",
    redo: bool = False,
) -> dict[str, Derivation]:
    """Raises the error of the first component that cannot be derived."""
    names, options = stack.select(components), DeriveOptions(confirm=confirm, redo=redo)
    with open_session(settings or Settings(), reporter) as workspace:
        results = StackDeriver(workspace, stack, options).derive_all(names)
    for result in results.values():
        if isinstance(result, RocstackError):
            raise result
    return {name: result for name, result in results.items() if isinstance(result, Derivation)}


def verify(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
    keep_going: bool = False,
    reproducible: bool = False,
    confirm: Literal["replay", "rebuild"] = "replay",
    redo: bool = False,
) -> dict[str, Verification]:
    """A wrong list or a failed build is a result whose `outcome` is "failed"."""
    names, options = stack.select(components), DeriveOptions(confirm=confirm, redo=redo)
    with open_session(settings or Settings(), reporter) as workspace:
        return verify_stack(
            workspace,
            stack,
            names,
            keep_going=keep_going,
            reproducible=reproducible,
            options=options,
        )
