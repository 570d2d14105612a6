"""One derivation from end to end: discovery, the reference, the search, and the result."""

import math
from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from rocstack.building.builder import Builder
from rocstack.building.explain.suggestions import Suggester
from rocstack.building.planner import Planner
from rocstack.building.schedule import worker_threads
from rocstack.building.warnings.result_checks import ResultChecker
from rocstack.derive.discovery.discover import Discovery
from rocstack.derive.discovery.hints import hints_of
from rocstack.derive.on_demand import OnDemand
from rocstack.derive.reference import Reference, References
from rocstack.derive.result import derivation_of
from rocstack.derive.search import MinimalList, Search, packages_of
from rocstack.derive.subject import Subject, package_candidate
from rocstack.derive.trials import TestCheck, Trials
from rocstack.model.derivation import CheckFinding, Derivation
from rocstack.model.relations import Relation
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
    # Before an entry is called unused, also ask CMake's ctest and tests that have to be built.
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


class Deriver:
    """The means to derive subjects against the components of one stack, which `suppliers` builds on
    demand.
    """

    def __init__(self, builder: Builder, suppliers: OnDemand[Any], options: DeriveOptions) -> None:
        self.workspace = builder.workspace
        self.planner = builder.planner
        self.builder = builder
        self.references = References(builder, redo=options.redo)
        self.rebuild = options.confirm == "rebuild" or not builder.workspace.settings.reuse
        self._stack = builder.stack
        self._suppliers = suppliers
        self._options = options

    def derive(self, subject: Subject, coming: Sequence[str] = ()) -> Findings:
        """For a subject whose result is one package. `coming` components may be waited for."""
        discovery = self.discovery(subject, coming)
        while True:
            subject, reference = discovery.reference()
            subject = _with_transitive(self.planner, subject, reference)
            # Installing the result takes one core, and the search often leaves one idle.
            with worker_threads(self.workspace, 1) as pool:
                checks = pool.submit(self._check_result, subject, reference)
                with self.search(subject, reference) as search:
                    minimal = search.minimal(rebuild=self.rebuild)
            if not discovery.drop_optional(minimal.witnesses):
                break
        derivation = self.derivation(subject, reference, minimal)
        derivation = replace(derivation, checks=[*checks.result(), *derivation.checks])
        return Findings(derivation, subject, reference)

    def discovery(self, subject: Subject, coming: Sequence[str] = ()) -> Discovery:
        redo = self._options.redo
        return Discovery(self.builder, self.references, self._suppliers, subject, [*coming], redo)

    @contextmanager
    def search(
        self,
        subject: Subject,
        reference: Reference,
        check_tests: TestCheck | None = None,
        steady_without: Collection[Set[str]] = (),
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
                allowance,
                workspace.settings.reuse,
                check_tests,
                steady_without,
            )
            yield Search(subject, trials, self.planner.spec, workspace.reporter, pool, width)

    def derivation(
        self, subject: Subject, reference: Reference, minimal: MinimalList
    ) -> Derivation:
        derivation = derivation_of(self._stack, subject, reference, minimal)
        for finding in derivation.checks:
            self.workspace.reporter.warning(f"{subject.name}: {finding['message']}")
        journal = self.builder.journal
        suggester = Suggester(self.workspace, self._stack, journal, subject.name, fetch=False)
        return replace(derivation, hints=hints_of(reference, suggester))

    def _check_result(self, subject: Subject, reference: Reference) -> list[CheckFinding]:
        node = self._stack.nodes.get(subject.name)
        others = [*subject.keeping(()).requirements.components, *getattr(node, "runtime_needs", ())]
        (package,) = reference.product.packages
        checker = ResultChecker(self.builder)
        return checker.findings(subject.name, reference.product.build, package, others)


def _with_transitive(planner: Planner, subject: Subject, reference: Reference) -> Subject:
    """Make candidates of what a build gets through a provided component's unused package.

    Or else liblld-dev would stay in a list only to pull in zlib1g-dev.
    """
    candidates, usage = subject.candidates, reference.usage
    used = {key for key in candidates if usage.files.keys() & packages_of(usage, candidates[key])}
    in_use = {candidates[key].component for key in used} - {None}
    carriers = {key for key in candidates.keys() - used if candidates[key].component in in_use}
    if not carriers:
        return subject
    without = planner.plan(subject.keeping(candidates.keys() - carriers).requirements).debs
    carried = (reference.spec.plan.debs.keys() - without.keys()) & usage.files.keys()
    return subject.adding(
        package_candidate(Relation.on(name)) for name in sorted(carried) if name.endswith("-dev")
    )
