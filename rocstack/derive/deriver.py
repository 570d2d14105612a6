"""One derivation from end to end: discovery, the reference, the search, and the result."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from rocstack.building.builder import Builder
from rocstack.building.explain.suggestions import Suggester
from rocstack.building.schedule import worker_threads
from rocstack.building.warnings.result_checks import ResultChecker
from rocstack.derive.discovery.discover import Discovery, Suppliers
from rocstack.derive.discovery.hints import hints_of
from rocstack.derive.installed_folders import with_whole_folders
from rocstack.derive.reference import Reference, References
from rocstack.derive.result import derivation_of
from rocstack.derive.search import MinimalList, Search
from rocstack.derive.subject import Subject
from rocstack.derive.transitive import with_transitive
from rocstack.derive.trials import Effort, TestCheck, Trials
from rocstack.model.derivation import CheckFinding, Derivation
from rocstack.util.errors import InputError, did_you_mean

# What ruling out chance may cost for one trial: this much, or this many times the reference.
_ALLOWANCE_CPU_SECONDS, _ALLOWANCE_BUILDS = 600, 3


@dataclass(frozen=True, kw_only=True)
class DeriveOptions:
    """How thoroughly to derive."""

    # With "rebuild" the confirmation replays nothing, and ruling out chance may cost any time.
    confirm: Literal["replay", "rebuild"] = "replay"
    # Make references, verdicts and discoveries anew, whatever is stored.
    redo: bool = False
    # Ask CMake's ctest too, and not only a manifest's `test`, before an entry is called unused.
    default_tests: bool = False

    def __post_init__(self) -> None:
        if self.confirm not in ("replay", "rebuild"):
            hint = did_you_mean(self.confirm, ("replay", "rebuild"))
            raise InputError(f"confirm cannot be '{self.confirm}'", kind="usage", hint=hint)


@dataclass(frozen=True)
class Findings:
    """A derivation, with the steps that led to it."""

    derivation: Derivation
    subject: Subject
    reference: Reference
    minimal: MinimalList


class Deriver:
    """The means to derive subjects against the components of one stack, which `suppliers` builds on
    demand.
    """

    def __init__(self, builder: Builder, suppliers: Suppliers, options: DeriveOptions) -> None:
        self.workspace = builder.workspace
        self.planner = builder.planner
        self.references = References(
            builder.workspace, builder.products, builder.journal, redo=options.redo
        )
        self.rebuild = options.confirm == "rebuild" or not builder.workspace.settings.reuse
        self._stack = builder.stack
        self._journal = builder.journal
        self._suppliers = suppliers
        self._options = options

    def derive(self, subject: Subject, coming: Sequence[str] = ()) -> Findings:
        """For a subject whose result is one package. `coming` components may be waited for."""
        discovery = self.discovery(subject, coming)
        while True:
            subject, reference = discovery.reference()
            subject = with_transitive(self.planner, subject, reference)
            # Installing the result takes one core, and the search often leaves one idle.
            with worker_threads(self.workspace, 1) as pool:
                checks = pool.submit(self._check_result, subject, reference)
                with self.search(subject, reference) as search:
                    minimal = search.minimal(rebuild=self.rebuild)
            if not discovery.drop_optional(minimal.witnesses):
                break
        derivation = self.derivation(subject, reference, minimal)
        derivation = replace(derivation, checks=[*checks.result(), *derivation.checks])
        return Findings(derivation, subject, reference, minimal)

    def discovery(self, subject: Subject, coming: Sequence[str] = ()) -> Discovery:
        return Discovery(
            self.workspace,
            self._stack,
            self.planner,
            self.references,
            self._suggester(subject, fetch=True),
            self._suppliers,
            subject,
            coming,
            redo=self._options.redo,
        )

    @contextmanager
    def search(
        self, subject: Subject, reference: Reference, check_tests: TestCheck | None = None
    ) -> Iterator[Search]:
        workspace, roots = self.workspace, self.planner.roots
        cache, width = workspace.cache, workspace.budget.cores
        cost = reference.product.build.record["cpu_seconds"]
        allowance = max(_ALLOWANCE_CPU_SECONDS, _ALLOWANCE_BUILDS * cost)
        allowance = math.inf if self._options.confirm == "rebuild" else allowance
        with cache.scratch() as shelf, worker_threads(workspace, width) as pool:
            trials = Trials(
                workspace.executor,
                cache,
                reference,
                roots.base.packages,
                roots.has_root,
                shelf,
                Effort(allowance, workspace.settings.reuse),
                check_tests,
            )
            yield Search(subject, trials, self.planner.spec, workspace.reporter, pool, width)

    def derivation(
        self, subject: Subject, reference: Reference, minimal: MinimalList
    ) -> Derivation:
        derivation = derivation_of(self._stack, subject, reference, minimal)
        derivation = with_whole_folders(self._stack, derivation)
        for finding in derivation.checks:
            self.workspace.reporter.warning(f"{subject.name}: {finding['message']}")
        hints = hints_of(reference, self._suggester(subject, fetch=False))
        return replace(derivation, hints=hints)

    def _suggester(self, subject: Subject, *, fetch: bool) -> Suggester:
        return Suggester(self.workspace, self._stack, self._journal, subject.name, fetch=fetch)

    def _check_result(self, subject: Subject, reference: Reference) -> list[CheckFinding]:
        node = self._stack.nodes.get(subject.name)
        others = [*subject.keeping(()).requirements.components, *getattr(node, "runtime_needs", ())]
        (package,) = reference.product.packages
        checker = ResultChecker(self.workspace, self.planner, self._stack.prefix)
        return checker.findings(subject.name, reference.product.build, package, others)
