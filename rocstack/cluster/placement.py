"""How much of a cluster's worker a job asks for. The scheduler picks one that has it free."""

from collections.abc import Sequence
from dataclasses import dataclass

# A build that has taken this much CPU time gets the largest worker to itself.
LONG_CPU_SECONDS = 600
_TRIALS_PER_WORKER = 4


@dataclass(frozen=True, order=True)
class Capacity:
    cores: int
    memory: int

    def holds(self, other: "Capacity") -> bool:
        return self.cores >= other.cores and self.memory >= other.memory


@dataclass(frozen=True)
class Appetite:
    memory_per_job: int
    cpu_seconds: float = 0
    is_trial: bool = False


def claim_for(appetite: Appetite, workers: Sequence[Capacity]) -> Capacity:
    """A claim that at least one of `workers` can meet."""
    # Where none has the memory, the largest one tries: the figure may be an estimate.
    per_job = max(min(appetite.memory_per_job, max(worker.memory for worker in workers)), 1)
    jobs = [min(w.cores, w.memory // per_job) for w in workers if w.memory >= per_job]
    if appetite.is_trial:
        cores = max(min(jobs) // _TRIALS_PER_WORKER, 1)
    else:
        cores = max(jobs) if appetite.cpu_seconds >= LONG_CPU_SECONDS else min(jobs)
    return Capacity(cores, cores * per_job)
