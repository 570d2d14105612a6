"""A shell, or one command, in the root in which a component builds."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from rocstack.building.build_run import build_or_raise
from rocstack.building.builder import Builder
from rocstack.distro.plan import Plan, Unsatisfiable
from rocstack.execution.machine import Machine
from rocstack.execution.runner import Runner
from rocstack.model.recipe import DESTDIR, SOURCE_DIR, with_jobs
from rocstack.model.relations import Relation, parse_relations
from rocstack.model.stack import Component, Container
from rocstack.sandbox.protocol import Job, Root, Session
from rocstack.util.errors import InputError


@dataclass(frozen=True)
class Shell:
    """An open root. `commands` are what a build would go on to run here."""

    session: Session
    env: dict[str, str]
    commands: list[str]
    cwd: str = SOURCE_DIR

    def run(self, argv: Sequence[str]) -> int:
        return self.session.run(Job(argv, self.env, self.cwd, interactive=True)).status


@contextmanager
def open_shell(
    builder: Builder, component: Component, extra: Sequence[Relation] = (), *, gpu: bool = False
) -> Iterator[Shell]:
    """Nothing done in it is kept. A patch that fails is left for the user to look into."""
    workspace = builder.workspace
    build_or_raise(builder, component.needs)
    workspace.reporter.working(component.name, "preparing its root")
    spec = builder.spec(component)
    root = root_with(workspace, spec.container, spec.plan, extra)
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


def root_with(
    machine: Machine, container: Container, plan: Plan, extra: Sequence[Relation]
) -> Root:
    """The plan's root with more packages. What it holds keeps its version where apt allows."""
    roots = machine.roots(container)
    if not extra:
        return roots.root(plan)
    # A lock knows no package that only a person needs.
    unlocked = machine.roots(replace(container, lock=None))
    same = parse_relations(", ".join(f"{d.name} (= {d.version})" for d in plan.debs.values()))
    tries = [(roots, same), *([(unlocked, same)] if container.lock else [])]
    for offering, held in (*tries, (unlocked, tuple(map(Relation.on, plan.debs)))):
        try:
            larger = offering.resolve([*held, *extra], plan.local.values())
        except Unsatisfiable as error:
            refusal = error
            continue
        now = offering.versions(larger)
        if moved := [n for n, version in roots.versions(plan).items() if now.get(n) != version]:
            machine.reporter.warning(
                f"--with changes the version of {len(moved)} packages: {', '.join(moved[:5])}"
            )
        return offering.root(larger)
    raise InputError(
        f"cannot add {', '.join(map(str, extra))} to this root of {container.name}",
        kind="usage",
        hint="give the names of the distribution's packages, such as gdb or vim-tiny",
        evidence=refusal.evidence,
    )
