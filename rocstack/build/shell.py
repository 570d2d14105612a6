"""A shell, or one command, in the root in which a component builds."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rocstack.build.builder import Builder
from rocstack.build.runner import Runner
from rocstack.build.stack import build_or_raise
from rocstack.model.recipe import DESTDIR, SOURCE_DIR
from rocstack.model.stack import Component
from rocstack.sandbox.protocol import Job, Session


@dataclass(frozen=True)
class Shell:
    """`commands` are what a build would go on to run here."""

    session: Session
    env: dict[str, str]
    commands: list[str]

    def run(self, argv: Sequence[str]) -> int:
        return self.session.run(Job(argv, self.env, SOURCE_DIR, interactive=True)).status


@contextmanager
def open_shell(builder: Builder, component: Component, *, gpu: bool = False) -> Iterator[Shell]:
    """Nothing done in it is kept. A patch that fails is left for the user to look into."""
    workspace = builder.workspace
    build_or_raise(builder, component.needs)
    workspace.reporter.working(component.name, "preparing its root")
    root = builder.roots.root(builder.plan(component))
    runner = Runner(workspace, builder.stack, component)
    with (
        workspace.cache.scratch() as work,
        workspace.sandbox.open(root, runner.mounts(work), gpu=gpu) as session,
    ):
        steps = list(runner.recipe.steps)
        for _ in component.patches:
            if not session.run(Job(steps[0].argv, cwd=steps[0].cwd)).ok:
                break
            steps.pop(0)
        workspace.reporter.finished(component.name)
        env = runner.env(workspace.budget.cores) | {"DESTDIR": DESTDIR}
        yield Shell(session, env, [shlex.join(step.argv) for step in steps])
