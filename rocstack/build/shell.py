"""A shell, or one command, in the root in which a component builds."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from rocstack.build.builder import Builder
from rocstack.build.runner import Runner
from rocstack.build.stack import build_or_raise
from rocstack.model.recipe import DESTDIR, SOURCE_DIR, with_jobs
from rocstack.model.stack import Component
from rocstack.sandbox.protocol import Job, Session


@dataclass(frozen=True)
class Shell:
    """An open root. `commands` are what a build would go on to run here."""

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
    spec = builder.spec(component)
    root = builder.roots.root(spec.plan)
    with ExitStack() as stack:
        runner = Runner(workspace, spec, stack.enter_context(workspace.cache.scratch()))
        session = stack.enter_context(workspace.sandbox.open(root, runner.mounts(), gpu=gpu))
        steps = list(with_jobs(spec.recipe, workspace.budget.cores).steps)
        for _ in component.patches:
            if not session.run(Job(steps[0].argv, cwd=steps[0].cwd)).ok:
                break
            steps.pop(0)
        workspace.reporter.finished(component.name)
        env = runner.env(workspace.budget.cores) | {"DESTDIR": DESTDIR}
        yield Shell(session, env, [shlex.join(step.argv) for step in steps])
