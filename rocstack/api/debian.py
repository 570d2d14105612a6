"""Auditing and rebuilding Debian source packages."""

from collections.abc import Iterable
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.debian.audit.batch import Audited, audit_all
from rocstack.debian.rebuild.run import RebuildRequest, RebuildResult, run_rebuild
from rocstack.debian.targets import Target, parse_target
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.machine import Settings
from rocstack.model.audit import Audit, AuditChoices
from rocstack.model.stack import Container
from rocstack.session import open_session
from rocstack.store.audits import Audits
from rocstack.store.cache import Cache
from rocstack.util.reporter import Reporter

Targets = Iterable[str | PathLike[str]]


def audit(
    targets: Targets,
    *,
    container: str | Container = "debian-trixie",
    choices: AuditChoices | None = None,
    options: DeriveOptions | None = None,
    settings: Settings | None = None,
    reporter: Reporter | None = None,
) -> Audited:
    """For each source package its audit, or the error that ended it."""
    parsed = _parsed(targets)
    with open_session(settings or Settings(), reporter) as workspace:
        return audit_all(workspace, _loaded(container), parsed, choices, options)


def rebuild(
    targets: Targets,
    *,
    output: str | PathLike[str],
    container: str | Container = "debian-trixie",
    among: Targets = (),
    settings: Settings | None = None,
    reporter: Reporter | None = None,
    **options: Any,
) -> RebuildResult:
    """`options` are the other fields of a `RebuildRequest`. A failed build is a result."""
    request = RebuildRequest(
        targets=_parsed(targets), output=Path(output).resolve(), among=_parsed(among), **options
    )
    with open_session(settings or Settings(), reporter) as workspace:
        return run_rebuild(workspace, _loaded(container), request)


def stored_audits(source: str) -> list[Audit]:
    """Those in the default cache, the newest first."""
    return [record.audit for record in Audits(Cache()).of(source)]


def _parsed(targets: Targets) -> list[Target]:
    return list(dict.fromkeys(parse_target(fspath(target)) for target in targets))


def _loaded(container: str | Container) -> Container:
    if isinstance(container, Container):
        return container
    return load_container(CatalogFiles(Path()), container)
