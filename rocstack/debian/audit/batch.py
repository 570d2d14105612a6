"""Audits of many source packages, where one that fails does not stop the others."""

from collections.abc import Sequence
from pathlib import Path

from rocstack.building.extra_packages import with_extra_packages
from rocstack.debian.audit.auditor import audit_subject, deriver_for, open_subject
from rocstack.debian.audit.wording import without_changes
from rocstack.debian.targets import Target
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.workspace import Workspace
from rocstack.model.audit import Audit, AuditChoices
from rocstack.model.stack import Container
from rocstack.util.errors import BuildError, RocstackError

Audited = dict[str, Audit | RocstackError]


def audit_all(
    workspace: Workspace,
    container: Container,
    targets: Sequence[Target],
    choices: AuditChoices | None = None,
    options: DeriveOptions | None = None,
) -> Audited:
    """By the source's name. A single target that cannot be opened raises its error."""
    results: Audited = {}
    choices = choices or AuditChoices()
    container = with_extra_packages(workspace, container, [*map(Path, choices.extra_packages)])
    for target in dict.fromkeys(targets):
        name = _guessed_name(target)
        result: Audit | RocstackError
        try:
            with open_subject(workspace, container, target, choices) as subject:
                name = subject.name
                result = audit_subject(deriver_for(workspace, container, options), subject, target)
        except RocstackError as error:
            if len(targets) == 1 and not isinstance(error, BuildError):
                raise
            result = error
        except KeyboardInterrupt:
            for done in (each for each in results.values() if isinstance(each, Audit)):
                advice = "; ".join(entry.change for entry in done.changes) or without_changes(done)
                workspace.reporter.finished(done.source, advice)
            raise
        # Two versions or two copies of one source.
        copies = sum(known.partition("_")[0] == name for known in results)
        results[f"{name}_{copies + 1}" if copies else name] = result
    return results


def _guessed_name(target: Target) -> str:
    if not isinstance(target, Path):
        return target
    return target.resolve().name if target.is_dir() else target.stem.partition("_")[0]
