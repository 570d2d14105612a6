"""Building components."""

from collections.abc import Iterable

from rocstack.building.build_run import BuildResult, build_stack
from rocstack.building.builder import Builder
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.session import open_session
from rocstack.util.reporter import Reporter


def build(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
    keep_going: bool = False,
    test: bool = False,
) -> dict[str, BuildResult]:
    """A failed build is a result with a `failure`, not an exception."""
    names = stack.select(components)
    with open_session(settings or Settings(), reporter) as workspace:
        return build_stack(Builder(workspace, stack), names, keep_going=keep_going, test=test)
