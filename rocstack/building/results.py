"""How the components of a run fared, and what the run took."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from rocstack.building.estimates import Estimate, RunEstimate
from rocstack.building.products import BuiltComponent
from rocstack.graph.paths import CriticalPath
from rocstack.model.build_warning import BuildWarning
from rocstack.store.results import Measures
from rocstack.util.errors import RocstackError

_SHOWN_MEASURES = ("seconds", "cpu_seconds", "peak_memory", "waited_seconds", "restarts")


@dataclass(frozen=True)
class BuildResult:
    """How one component fared. `measures` are those of its steps, if any ran.

    In a dry run, `reasons` says why it would be built, and `estimate` what that would take.
    """

    status: Literal["built", "cached", "provided", "failed", "skipped", "configured"]
    built: BuiltComponent | None = None
    failure: RocstackError | None = None
    reasons: Sequence[str] = ()
    warnings: Sequence[BuildWarning] = ()
    measures: Measures | None = None
    estimate: Estimate | None = None
    # That of a component which was only configured.
    log: Path | None = None

    def to_json(self) -> dict[str, object]:
        built, failure = self.built, self.failure
        log = built.build.log if built else self.log
        document: dict[str, object] = {
            "status": self.status,
            "log": str(log) if log else failure and failure.log,
            "artifacts": [str(built.package.path)] if built else [],
            "failure": failure and failure.to_json(),
            "warnings": [warning.to_json() for warning in self.warnings],
        }
        if built:
            document |= {"key": built.build.key, "digest": built.build.digest}
            document["depends"] = list(map(str, built.depends))
            document["reused"] = built.build.record.get("reused", 0)
        if self.measures:
            document["measures"] = {name: getattr(self.measures, name) for name in _SHOWN_MEASURES}
        if self.estimate:
            document["estimate"] = asdict(self.estimate)
        return document | ({"reasons": list(self.reasons)} if self.reasons else {})


@dataclass(frozen=True)
class RunMeasures:
    """What a whole run took. Its critical path counts roots and packaging too."""

    seconds: float
    peak_memory: int
    critical_path: CriticalPath

    def to_json(self) -> dict[str, object]:
        path = {"components": self.critical_path.names, "seconds": self.critical_path.seconds}
        return {"seconds": self.seconds, "peak_memory": self.peak_memory, "critical_path": path}


class BuildResults(dict[str, BuildResult]):
    """The results by name, in a build order, with a run's `measures` or a dry run's `estimate`."""

    measures: RunMeasures | None = None
    estimate: RunEstimate | None = None
    # In a run of the whole graph, what the GPU targets rule out, and why.
    left_out: Mapping[str, str] = MappingProxyType({})

    def to_json(self) -> dict[str, object]:
        return {
            "components": {name: result.to_json() for name, result in self.items()},
            **({"measures": self.measures.to_json()} if self.measures else {}),
            **({"estimate": asdict(self.estimate)} if self.estimate else {}),
            **({"left_out": dict(self.left_out)} if self.left_out else {}),
        }


def as_build_results(outcomes: Mapping[str, BuildResult | RocstackError | None]) -> BuildResults:
    return BuildResults(
        {
            name: BuildResult("failed", failure=outcome)
            if isinstance(outcome, RocstackError)
            else outcome or BuildResult("skipped")
            for name, outcome in outcomes.items()
        }
    )
