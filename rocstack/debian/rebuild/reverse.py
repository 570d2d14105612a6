"""Telling what new packages break from what was broken before."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from rocstack.debian.rebuild.chain import Builds, Chain, CycleBreak, Outcome
from rocstack.debian.source_cycles import needs_among
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.distro.archive.source_graph import SourceGraph
from rocstack.distro.archive.sources_index import source_graph
from rocstack.graph import ordering
from rocstack.model.extra_package import ExtraPackage
from rocstack.util.errors import BuildError


@dataclass(frozen=True)
class ReverseResult:
    """The reverse build dependencies. Only the `regressions` have the status `failed`.

    Those that are `broken_before` fail without the new packages too. Of the `untested`, a download
    or this machine kept that from being known.
    """

    outcomes: Mapping[str, Outcome]
    regressions: list[str]
    broken_before: list[str]
    untested: list[str]


def rebuild_dependents(
    graph: SourceGraph,
    builds: Builds,
    new: Sequence[ExtraPackage],
    in_archive: Collection[str],
    cycles: CycleBreak = "auto",
    as_before: Builds | None = None,
) -> ReverseResult:
    """Build all sources of `graph` against `new`, and those that fail once more without.

    `as_before` runs those second builds, if `builds` itself knows of the new packages.
    """
    outcomes = Chain(graph, builds, cycles, new, optional=in_archive).run()
    suspects = [name for name, outcome in outcomes.items() if _is_its_own_fault(outcome)]
    # The archive has the old binaries of its own sources. Those of others have to be built.
    edges = {
        name: [need for need in needs if need not in in_archive]
        for name, needs in needs_among(graph, graph.sources).items()
    }
    before: dict[str, Outcome] = {}
    for suspect in suspects:
        sources = [graph.sources[name] for name in ordering.closure(edges, [suspect])]
        alone = source_graph(sources, graph.mode, graph.binaries)
        before[suspect] = Chain(alone, as_before or builds, cycles).run()[suspect]
    result = ReverseResult(outcomes, [], [], [])
    for name, outcome in outcomes.items():
        earlier = before.get(name)
        if earlier and earlier.upload:
            result.regressions.append(name)
            assert outcome.failure
            # The build that passed has cleared away what the failed one left to enter.
            outcome.failure.hint = f"it builds without the new packages; see {earlier.upload.log}"
        elif earlier and (_is_its_own_fault(earlier) or not earlier.failure):
            result.broken_before.append(name)
            reason = "it does not build without the new packages either"
            outcomes[name] = replace(outcome, status="skipped", reason=reason)
        elif failure := (earlier or outcome).failure:
            result.untested.append(name)
            reason = "it fails, and could not be tried without the new packages"
            outcomes[name] = Outcome(
                "skipped", failure=failure, reason=reason if earlier else "it could not be tried"
            )
    return result


def _is_its_own_fault(outcome: Outcome) -> bool:
    failure = outcome.failure
    return isinstance(failure, BuildError) and failure.kind not in (*MACHINE_FAULTS, "checksum")
