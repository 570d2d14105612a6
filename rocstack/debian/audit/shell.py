"""A shell in the root of an audit's reference, in the unpacked source."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rocstack.building.extra_packages import with_extra_packages
from rocstack.debian.audit.auditor import deriver_for, open_subject
from rocstack.debian.targets import Target
from rocstack.derive.subject import package_candidate
from rocstack.execution.runner import Runner
from rocstack.execution.workspace import Workspace
from rocstack.mend.shell import Shell, root_with
from rocstack.model.audit import Audit, AuditChoices
from rocstack.model.relations import Relation
from rocstack.model.stack import Container
from rocstack.sandbox.protocol import Job
from rocstack.util.errors import BuildError


@contextmanager
def open_source_shell(
    workspace: Workspace,
    container: Container,
    target: Target,
    audit: Audit | None,
    extra: Sequence[Relation] = (),
    *,
    gpu: bool = False,
) -> Iterator[Shell]:
    """The root has every entry, and what `audit` found missing. Nothing done in it is kept."""
    with ExitStack() as stack:
        choices = audit.choices if audit else AuditChoices()
        container = with_extra_packages(workspace, container, [*map(Path, choices.extra_packages)])
        subject = stack.enter_context(open_subject(workspace, container, target, choices))
        added = audit.derivation.added if audit else []
        subject = subject.adding(package_candidate(Relation.on(name)) for name in added)
        workspace.reporter.working(subject.name, "preparing its root")
        build = subject.keeping(subject.candidates)
        spec = deriver_for(workspace, container).planner.spec(build)
        runner = Runner(workspace, spec, stack.enter_context(workspace.cache.scratch()))
        root = root_with(workspace, container, spec.plan, extra)
        session = stack.enter_context(workspace.sandbox.open(root, runner.mounts(), gpu=gpu))
        unpack = spec.recipe.steps[0]
        if not (outcome := session.run(Job(unpack.argv, cwd=unpack.cwd))).ok:
            lines = outcome.stderr.splitlines()[-6:]
            raise BuildError(f"cannot unpack {subject.name}", kind="patch", evidence=lines)
        workspace.reporter.finished(subject.name)
        yield Shell(session, {**spec.recipe.env}, ["dpkg-buildpackage -b -uc"], build.tree)
