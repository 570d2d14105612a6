"""Building components."""

from collections.abc import Iterable

from rocstack.building.build_run import build_stack, checked_preview
from rocstack.building.builder import Builder
from rocstack.building.results import BuildResults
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
    dry_run: bool = False,
) -> BuildResults:
    """A failed build is a result with a `failure`, not an exception."""
    names = stack.select(named := list(components))
    with open_session(settings or Settings(), reporter) as workspace:
        builder = Builder(workspace, stack, dry_run=dry_run)
        if dry_run:
            results = checked_preview(builder, names, test=test)
        else:
            results = build_stack(builder, names, keep_going=keep_going, test=test)
    results.left_out = {} if named else stack.left_out
    return results


def configure(
    stack: Stack,
    components: Iterable[str] = (),
    *,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> BuildResults:
    """Run only CMake's configure step of each component, with nothing built first."""
    from rocstack.building.preflight.configure import configure_each

    with open_session(settings or Settings(), reporter) as workspace:
        return configure_each(workspace, stack, stack.select(components))


def junit_of(stack: Stack, results: BuildResults) -> str:
    from rocstack.verify.findings import Wording
    from rocstack.verify.formats import junit

    return junit(stack.name, list(Wording(stack, (), ()).on_builds(results)), "build")
