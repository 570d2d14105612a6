"""Deriving and checking lists."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rocstack.building.builder import Builder
from rocstack.building.results import BuildResults
from rocstack.catalog.edit import write_derived
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.status import Status
from rocstack.derive.bare import BareChoices, bare_source, derive_bare, name_and_version
from rocstack.derive.derive_run import Derived, StackDeriver
from rocstack.derive.deriver import DeriveOptions
from rocstack.derive.mend_report import write_report
from rocstack.derive.mend_run import Mend, StackMender
from rocstack.derive.status import proven_statuses
from rocstack.execution.machine import Settings
from rocstack.model.derivation import Derivation
from rocstack.model.stack import LocalSource, Stack
from rocstack.session import open_session
from rocstack.util.errors import InputError, RocstackError
from rocstack.util.reporter import Reporter
from rocstack.verify.verify_run import Verification, verify_stack


@dataclass(frozen=True)
class DeriveRun:
    """The results of one run, with its warnings, and the manifests that it did or did not write."""

    results: Derived
    warnings: list[dict[str, str]]
    written: list[Path] = field(default_factory=list)
    not_written: Mapping[str, InputError] = field(default_factory=dict)

    @property
    def derivations(self) -> dict[str, Derivation]:
        return {name: each for name, each in self.results.items() if isinstance(each, Derivation)}

    @property
    def failures(self) -> dict[str, RocstackError]:
        return {name: each for name, each in self.results.items() if isinstance(each, Exception)}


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
    options = DeriveOptions(confirm=confirm, redo=redo)
    run = derive_components(stack, components, options, settings or Settings(), reporter)
    for failure in run.failures.values():
        raise failure
    return run.derivations


def derive_components(
    stack: Stack,
    components: Iterable[str],
    options: DeriveOptions,
    settings: Settings,
    reporter: Reporter | None,
    *,
    from_order: bool = False,
    deps: bool | None = None,
    keep_going: bool = False,
    write_to: CatalogFiles | None = None,
) -> DeriveRun:
    """A manifest that cannot be written keeps no other from being written."""
    names = stack.select(components)
    with open_session(settings, reporter) as workspace:
        deriver = StackDeriver(workspace, stack, options, from_order=from_order)
        results = deriver.derive_all(names, deps=deps, keep_going=keep_going)
    written, refused = [], {}
    for name, result in results.items():
        try:
            if write_to and isinstance(result, Derivation):
                written.append(write_derived(write_to, stack, name, result))
        except InputError as error:
            refused[name] = error
    return DeriveRun(results, workspace.warnings_json(), [*filter(None, written)], refused)


def derive_source(
    stack: Stack,
    path: Path,
    choices: BareChoices,
    options: DeriveOptions,
    settings: Settings,
    reporter: Reporter,
) -> DeriveRun:
    """For a folder or a tarball with no manifest. It may use the components of `stack`."""
    name, version = name_and_version(Path(os.path.abspath(path)).name)
    with open_session(settings, reporter) as workspace:
        bare = bare_source(workspace, stack, name, version, LocalSource(path.resolve()), choices)
        return DeriveRun({name: derive_bare(workspace, bare, options)}, workspace.warnings_json())


@dataclass(frozen=True)
class MendRun:
    """A build's results, what it added to manifests, and a report if there is any news."""

    results: BuildResults
    mends: Mapping[str, Mend]
    report: Path | None


def build_and_mend(
    stack: Stack,
    components: Iterable[str],
    files: CatalogFiles,
    settings: Settings,
    reporter: Reporter,
    *,
    keep_going: bool = False,
    test: bool = False,
) -> MendRun:
    """Build, and add to the project's manifests what discovery finds a failed build to lack."""
    names = stack.select(components)
    with open_session(settings, reporter) as workspace:
        mender = StackMender(workspace, stack, files)
        results = mender.build(names, keep_going=keep_going, test=test)
        has_news = mender.mends or any(result.failure for result in results.values())
        report = write_report(mender.builder, results, mender.mends) if has_news else None
    return MendRun(results, mender.mends, report)


def statuses(stack: Stack, settings: Settings, reporter: Reporter) -> dict[str, Status]:
    """Which components the cache shows to be built or derived."""
    with open_session(settings, reporter) as workspace:
        return proven_statuses(Builder(workspace, stack, dry_run=True))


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
