"""Building components and what they need."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from rocstack.building.builder import Builder
from rocstack.building.estimates import Countdown, estimates_of, expectations, run_estimate
from rocstack.building.preflight.checks import check_before_building
from rocstack.building.results import BuildResult, BuildResults, RunMeasures, as_build_results
from rocstack.building.schedule import run_graph
from rocstack.building.warnings.review import review_component, review_targets
from rocstack.catalog.lock import require_fit
from rocstack.graph import ordering
from rocstack.graph.paths import critical_path
from rocstack.model.stack import Component, Provided, Stack
from rocstack.util.errors import BuildError, RocstackError
from rocstack.util.units import format_duration

T = TypeVar("T")


def build_stack(
    builder: Builder, names: Sequence[str], *, keep_going: bool = False, test: bool = False
) -> BuildResults:
    """With `test`, the tests of `names` run too: after all builds, where they need more."""
    stack = builder.stack
    tested = [node for name in names if test and isinstance(node := stack.nodes[name], Component)]
    apart = [node for node in tested if node.test_needs or node.test_depends]
    for component in apart:
        require_fit(stack, component)
    edges = ordering.closure(stack.edges(), [*names, *(n for c in apart for n in c.test_needs)])

    pool, began, seconds = builder.workspace.budget, time.monotonic(), dict[str, float]()
    estimates = estimates_of(stack, edges, builder.journal, pool)
    countdown = Countdown(builder.workspace, edges, estimates, partial(_seems_stored, builder))
    builder.on_run = countdown.begin

    def build(name: str) -> BuildResult:
        node, started = stack.nodes[name], time.monotonic()
        try:
            return build_one(builder, name, test=node in tested and node not in apart)
        finally:
            seconds[name] = time.monotonic() - started
            countdown.end(name)

    results = as_build_results(run_checked(builder, edges, build, keep_going=keep_going))

    def run_tests(name: str) -> BuildResult:
        node = stack.nodes[name]
        assert isinstance(node, Component)
        try:
            ran = builder.test(node)
        except RocstackError as error:
            _note_failure(builder, name, error)
            raise
        builder.workspace.reporter.finished(name, "tests passed" if ran else None)
        return results[name]

    testable = {
        node.name: ()
        for node in apart
        if all(
            results[name].status not in ("failed", "skipped")
            for name in (node.name, *node.test_needs)
        )
    }
    results |= as_build_results(run_graph(builder.workspace, testable, run_tests, keep_going=True))
    ran = {name: seconds[name] for name in edges if name in builder.measures}
    path = critical_path(ordering.among(edges, ran), ran)
    results.measures = RunMeasures(time.monotonic() - began, pool.peak_memory, path)
    return _annotated(builder, results)


def _annotated(builder: Builder, results: BuildResults) -> BuildResults:
    for name, result in results.items():
        warnings = tuple(builder.workspace.warnings.get(name, ()))
        results[name] = replace(result, warnings=warnings, measures=builder.measures.get(name))
    return results


def _seems_stored(builder: Builder, name: str) -> bool:
    """Its key is not known before its needs are built, so this goes by its recipe and theirs."""
    node = builder.stack.nodes[name]
    last = builder.journal.run(node) if isinstance(node, Component) else None
    return bool(last and last.build and builder.workspace.builds.find(last.build))


def build_one(builder: Builder, name: str, *, test: bool = False) -> BuildResult:
    node = builder.stack.nodes[name]
    if isinstance(node, Provided):
        return BuildResult("provided")
    started = time.monotonic()
    built, ran = builder.build(node, test=test)
    outcome = f"built in {format_duration(time.monotonic() - started)}" if ran else None
    review_component(builder, built)
    builder.workspace.reporter.finished(name, outcome)
    return BuildResult("built" if ran else "cached", built)


def build_or_raise(builder: Builder, names: Sequence[str]) -> None:
    """For workflows that need components as a means: the first failure is theirs."""
    for name, result in build_stack(builder, names).items() if names else ():
        if result.failure:
            result.failure.message = f"{name}: {result.failure.message}"
            raise result.failure


def run_checked(
    builder: Builder, edges: ordering.Edges, work: Callable[[str], T], *, keep_going: bool
) -> dict[str, T | RocstackError | None]:
    """`run_graph`, after the checks that would otherwise fail hours into the run."""
    refused = _refusals(builder, edges, fetch=True)
    refused |= _problems_ahead(builder, edges.keys() - refused.keys())
    for name, error in refused.items():
        _note_failure(builder, name, error)
    if refused and not keep_going:
        return {name: refused.get(name) for name in sorted(edges)}

    def unless_refused(name: str) -> T:
        if name in refused:
            raise refused[name]
        try:
            return work(name)
        except RocstackError as error:
            _note_failure(builder, name, error)
            raise

    workspace = builder.workspace
    estimates = estimates_of(builder.stack, edges, builder.journal, workspace.budget)
    workspace.expected |= expectations(edges, estimates, workspace.budget.cores)
    return run_graph(workspace, edges, unless_refused, keep_going=keep_going)


def _refusals(builder: Builder, edges: ordering.Edges, *, fetch: bool) -> dict[str, RocstackError]:
    stack, refused = builder.stack, dict[str, RocstackError]()
    ordering.require_acyclic(edges)
    review_targets(builder, edges)
    for component in _components(stack, edges):
        try:
            check_before_building(builder, component, fetch=fetch)
        except BuildError as error:
            refused[component.name] = error
    return refused


def _problems_ahead(builder: Builder, names: Iterable[str]) -> dict[str, RocstackError]:
    """Of the components that will have to be built, so a run with nothing to do checks nothing."""
    workspace, stack = builder.workspace, builder.stack
    unbuilt = [c for c in _components(stack, names) if not _seems_stored(builder, c.name)]
    if unbuilt and workspace.shared:
        # What the shared cache has needs neither its source nor memory. Keys take an index.
        try:
            builder.roots.resolve(())
        except RocstackError as error:
            return {unbuilt[0].name: error}
        found = preview(Builder(workspace, stack), [each.name for each in unbuilt])
        unbuilt = [each for each in unbuilt if not found[each.name].built]
    if not unbuilt:
        return {}
    from rocstack.building.preflight.whole_run import problems_of_run

    return problems_of_run(builder, unbuilt)


def _note_failure(builder: Builder, name: str, error: RocstackError) -> None:
    # On a full disk the error matters more than its record.
    with suppress(OSError):
        if isinstance(node := builder.stack.nodes[name], Component):
            builder.journal.note_failure(node, error)


def checked_preview(builder: Builder, names: Sequence[str], *, test: bool = False) -> BuildResults:
    """`preview`, with estimates, and the refusals of `build_stack` that need no download."""
    stack, pool = builder.stack, builder.workspace.budget
    for_tests = [n for c in _components(stack, names) if test for n in c.test_needs]
    edges = ordering.closure(stack.edges(), [*names, *for_tests])
    refused = _refusals(builder, edges, fetch=False)
    results = preview(builder, list(edges))
    for name, result in results.items():
        if name in refused:
            results[name] = BuildResult("failed", failure=refused[name])
        elif refused.keys() & ordering.closure(edges, [name]).keys():
            results[name] = BuildResult("skipped")
        elif result.built:
            review_component(builder, result.built, try_out=False)
    stale = [name for name, result in results.items() if result.reasons]
    estimates = estimates_of(stack, dict.fromkeys(stale, ()), builder.journal, pool)
    results |= {name: replace(results[name], estimate=each) for name, each in estimates.items()}
    results.estimate = run_estimate(edges, estimates, pool)
    return _annotated(builder, results)


def preview(builder: Builder, names: Sequence[str]) -> BuildResults:
    """What `build_stack` would do, and why. Nothing is built, and nothing is downloaded."""
    edges = ordering.closure(builder.stack.edges(), names)
    stale: set[str] = set()

    def look(name: str) -> BuildResult:
        node = builder.stack.nodes[name]
        if isinstance(node, Provided):
            return BuildResult("provided")
        first = [need for need in edges[name] if need in stale]
        verb = "is" if len(first) == 1 else "are"
        reasons = [f"{', '.join(first)} {verb} built first, and may change"] if first else []
        if not reasons and not builder.roots.is_ready():
            reasons = [builder.why_unbuilt(name)]
        if not reasons:
            spec = builder.spec(node)
            if product := builder.find(node, spec):
                return BuildResult("cached", builder.products.settle(node, product))
            reasons = builder.reasons(spec)
        stale.add(name)
        return BuildResult("skipped", reasons=reasons)

    return as_build_results(run_graph(builder.workspace, edges, look, keep_going=True))


def _components(stack: Stack, names: Iterable[str]) -> list[Component]:
    return [node for name in sorted(names) if isinstance(node := stack.nodes[name], Component)]
