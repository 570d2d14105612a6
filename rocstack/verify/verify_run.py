"""Verifying components: their lists, and on request that they build reproducibly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rocstack.building.builder import Builder
from rocstack.building.schedule import run_graph
from rocstack.derive.derive_run import StackDeriver
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.executor import RunRequest
from rocstack.execution.workspace import Workspace
from rocstack.model.declared import Entry, entries_of
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Stack
from rocstack.store.outputs import as_stored
from rocstack.util.errors import RocstackError


@dataclass(frozen=True)
class Verification:
    """What `verify` found of one component. `rebuilt` is where a second build differed."""

    component: Component
    derivation: Derivation | None = None
    failure: RocstackError | None = None
    rebuilt: Mapping[str, str] | None = None
    # The manifest's entries, held against the derivation.
    entries: Sequence[Entry] = ()

    @property
    def list_is_wrong(self) -> bool:
        return any(entry.is_wrong for entry in self.entries)

    @property
    def outcome(self) -> Literal["passed", "failed", "skipped"]:
        if self.failure or self.list_is_wrong or self.rebuilt:
            return "failed"
        return "passed" if self.derivation else "skipped"


def verify_stack(
    workspace: Workspace,
    stack: Stack,
    names: Sequence[str],
    *,
    keep_going: bool = False,
    reproducible: bool = False,
    options: DeriveOptions | None = None,
) -> dict[str, Verification]:
    """What `names` need is only built, and has a verdict only if that did not work."""
    deriver = StackDeriver(workspace, stack, options)
    verdicts = {
        name: Verification(component, result, entries=entries_of(stack, component, result))
        if isinstance(result, Derivation)
        else Verification(component, failure=result)
        for name, result in deriver.derive_all(names, deps=False, keep_going=keep_going).items()
        if isinstance(component := stack.nodes[name], Component)
    }
    if not reproducible or (not keep_going and any(v.failure for v in verdicts.values())):
        return verdicts
    # A list that lacks something does not describe the root of the first build.
    complete = {n: () for n, v in verdicts.items() if v.derivation and not v.derivation.added}
    rebuilds = run_graph(
        workspace,
        complete,
        lambda name: _build_again(deriver.builder, verdicts[name].component),
        keep_going=True,
    )
    for name, result in rebuilds.items():
        if isinstance(result, RocstackError):
            verdicts[name] = replace(verdicts[name], failure=result)
        else:
            verdicts[name] = replace(verdicts[name], rebuilt=result)
    return verdicts


def _build_again(builder: Builder, component: Component) -> dict[str, str]:
    """Run every step anew, with no reuse and no tracer, and keep nothing of it."""
    workspace = builder.workspace
    first = builder.build(component)[0].build
    spec = builder.spec(component)
    log = builder.products.log_path(spec).with_suffix(".again.log")
    request = RunRequest("trial", spec, "second build", known_output=first.digest, traceable=False)
    with workspace.cache.lock(f"again-{spec.key}"), workspace.cache.scratch() as output:
        attempt = workspace.executor.run(request, output, log)
    if attempt.failure:
        error = attempt.failure.error
        error.message = f"in the second build, {error.message}"
        builder.journal.note_failure(component, error)
        raise error
    differs = _differing_paths(first.listing(), as_stored(attempt.listing))
    builder.journal.note_second_build(component, differs)
    workspace.reporter.finished(component.name, "built a second time")
    return differs


def _differing_paths(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Each path at which two listings differ, with how."""

    def how(path: str) -> str:
        if path in first and path in second:
            return "differs"
        return f"only in the {'first' if path in first else 'second'} build"

    paths = sorted(path for path in {*first, *second} if first.get(path) != second.get(path))
    return {f"/{path}": how(path) for path in paths}
