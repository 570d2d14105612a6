"""Verifying components: their lists, and on request that they build reproducibly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rocstack.build.builder import Builder
from rocstack.build.runner import Runner
from rocstack.build.schedule import run_graph
from rocstack.build.workspace import Workspace
from rocstack.derive.compare import Difference, difference
from rocstack.derive.stack import Deriver
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Stack
from rocstack.store import history
from rocstack.store.outputs import list_tree
from rocstack.util.errors import RocstackError


@dataclass(frozen=True)
class Verdict:
    """`rebuilt` is how a second build differed from the first, where there was one."""

    component: Component
    derivation: Derivation | None = None
    failure: RocstackError | None = None
    rebuilt: Difference | None = None

    @property
    def list_is_wrong(self) -> bool:
        return bool(self.derivation and (self.derivation.added or self.derivation.unused))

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
) -> dict[str, Verdict]:
    """What `names` need is only built, and has a verdict only if that did not work."""
    deriver = Deriver(workspace, stack)
    verdicts = {
        name: Verdict(component, derivation=result)
        if isinstance(result, Derivation)
        else Verdict(component, failure=result)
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


def _build_again(builder: Builder, component: Component) -> Difference:
    """Run every step anew, with no compiler cache and no tracer, and keep nothing of it."""
    workspace, name = builder.workspace, component.name
    first = builder.build(component)[0].build
    keyed = builder.keyed(component)
    log = builder.log_path(keyed).with_suffix(".again.log")
    with workspace.cache.lock(f"again-{keyed.key}"), workspace.cache.scratch() as work:
        log.unlink(missing_ok=True)
        runner = Runner(workspace, builder.stack, component)
        attempt = runner.run(builder.roots.root(keyed.plan), work, log, label="second build")
        if attempt.failure:
            attempt.failure.message = f"in the second build, {attempt.failure.message}"
            raise builder.failed(component, attempt)
        found = difference(first.listing(), list_tree(attempt.tree))
    rebuilt = {"key": first.key, "differs": differing_paths(found)}
    history.remember(workspace.cache, builder.stack, name, rebuilt=rebuilt)
    workspace.reporter.finished(name, "built a second time")
    return found


def differing_paths(found: Difference) -> dict[str, str]:
    """Each path that differs between two builds, with how."""
    kinds = {
        "differs": found.changed,
        "only in the first build": found.missing,
        "only in the second build": found.extra,
    }
    return dict(sorted((f"/{path}", how) for how, paths in kinds.items() for path in paths))
