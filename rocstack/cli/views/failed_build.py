"""What `shell --failed` and `patch` share: entering a failed build, and telling of its edits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from rocstack.catalog.resolve import load_container
from rocstack.cli.options.common import catalog_files
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.failed import FailedBuild
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace, workspace
from rocstack.mend.edits import Edits
from rocstack.mend.mending import Mending, open_failed
from rocstack.model.relations import Relation
from rocstack.model.stack import Stack

_MOST_SHOWN = 5


@contextmanager
def entering(
    stack: Stack,
    settings: Settings,
    failed: FailedBuild,
    extra: Sequence[Relation] = (),
    *,
    gpu: bool = False,
) -> Iterator[tuple[Workspace, Mending]]:
    """On the back end on which it failed, since each keeps a changed source in its own way."""
    container = stack.container
    if not failed.graph:
        container = load_container(catalog_files(), failed.container)
    with (
        reporting() as reporter,
        workspace(replace(settings, backend=failed.backend), reporter) as opened,
        open_failed(opened, container, failed, extra, gpu=gpu) as mending,
    ):
        reporter.close()
        yield opened, mending


def show_left_out(edits: Edits) -> None:
    for name, reason in list(edits.left_out.items())[:_MOST_SHOWN]:
        output.note(f"warning: {name} is left out: {reason}", colour="yellow")
    if (more := len(edits.left_out) - _MOST_SHOWN) > 0:
        output.note(f"warning: {more} more files are left out", colour="yellow")


def edited_files(edits: Edits) -> str:
    more = len(edits.diffs) - _MOST_SHOWN
    return ", ".join(list(edits.diffs)[:_MOST_SHOWN]) + (f" and {more} more" if more > 0 else "")
