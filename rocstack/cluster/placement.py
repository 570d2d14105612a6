"""How much of a cluster's worker a job asks for. The scheduler picks one that has it free."""

from collections.abc import Sequence
from dataclasses import dataclass

# A build that has taken this much CPU time gets the largest worker to itself.
LONG_CPU_SECONDS = 600
_TRIALS_PER_WORKER = 4


@dataclass(frozen=True, order=True)
class Capacity:
    """Cores and bytes of memory."""

    cores: int
    memory: int

    def holds(self, other: "Capacity") -> bool:
        return self.cores >= other.cores and self.memory >= other.memory


@dataclass(frozen=True)
class Demand:
    """What a job is expected to take. Trials and packagings are small, and share a worker."""

    memory_per_job: int
    cpu_seconds: float = 0
    is_small: bool = False


def claim_for(demand: Demand, workers: Sequence[Capacity]) -> Capacity:
    """A claim that at least one of `workers` can meet."""
    # Where none has the memory, the largest one tries: the figure may be an estimate.
    per_job = max(min(demand.memory_per_job, max(worker.memory for worker in workers)), 1)
    jobs = [min(w.cores, w.memory // per_job) for w in workers if w.memory >= per_job]
    if demand.is_small:
        cores = max(min(jobs) // _TRIALS_PER_WORKER, 1)
    else:
        cores = max(jobs) if demand.cpu_seconds >= LONG_CPU_SECONDS else min(jobs)
    return Capacity(cores, cores * per_job)
