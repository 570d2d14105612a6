"""How many jobs a step may start, and what it asks of the pool."""

import itertools
import re

from rocstack.model.recipe import Step
from rocstack.pool.costs import Cost, Costs, Guess
from rocstack.pool.pool import Pool
from rocstack.pool.share import Share

_DEFAULT_MEMORY_PER_JOB = 512 << 20
# The jobs of these tools are programs, which the pool admits one by one.
_BUILD_TOOL = re.compile(r"\b(?:g?make|ninja|cmake|meson|dpkg-buildpackage)\b")
# Among the costs: the memory of one job, where a step has run out.
_JOB = "one job"
# How many measured commands a manifest's figure is worth.
_WEIGHT_OF_MANIFEST = 4
_next_core = itertools.count()


class JobCounts:
    """The counts of one build. `declared` is the manifest's memory for a job."""

    def __init__(self, pool: Pool, costs: Costs, declared: int | None, rank: float) -> None:
        self._pool = pool
        self._costs = costs
        self._declared = declared or 0
        self._rank = rank
        learnt = costs.get(_JOB)
        self._most = self._fitting(learnt.memory if learnt else 0, pool.cores)
        self._reserved: dict[int, int] = {}

    def share(self, number: int, step: Step, *, asks: bool) -> Share:
        """With `asks`, the tracer holds the step's commands. Without, the share is fixed."""
        pool, known = self._pool, self._costs.get(f"step {number}")
        per_job = self._declared or max(min(_DEFAULT_MEMORY_PER_JOB, pool.memory // pool.cores), 1)
        guess = Guess(per_job, _WEIGHT_OF_MANIFEST if self._declared else 1)
        reserved = max(known.memory if known else 0, self._reserved.get(number, 0))
        if not asks:
            return Share(self._rank, 1 if step.serial else self._most, guess, reserved, per_job)
        # Any other step may hand the count to workers that never ask.
        is_light = known and known.memory < self._declared // 2
        is_safe = is_light or _BUILD_TOOL.search(" ".join(step.argv))
        jobs = self._most if is_safe else self._fitting(self._declared, self._most)
        return Share(self._rank, jobs, guess, reserved)

    def workers(self, step: Step, share: Share) -> int:
        """What ${JOBS} stands for: a count of workers that the pool may be unable to hold."""
        # Configure takes one core, but fixes the count for the build.
        return self._fitting(self._declared, self._most if step.serial else share.jobs)

    def cores(self, step: Step, share: Share) -> tuple[int, ...]:
        """The numbers of the cores that the step sees, by which nested tools size themselves."""
        count = self._most if step.serial else share.jobs
        # In rotation, so that steps with a part of the cores do not all get the same part.
        return tuple(core % self._pool.cores for core in list(itertools.islice(_next_core, count)))

    def note_passed(self, number: int, share: Share) -> None:
        if not share.memory_per_job:
            self._costs.note(f"step {number}", Cost(share.rest.peak))

    def make_room(self, number: int, step: Step, share: Share, *, is_test: bool) -> str | None:
        """After a step ran out of memory: what the next try does better, if anything can be."""
        kind = share.shortage.kind if share.shortage else "step"
        if kind == "neighbours":
            self._reserved[number] = 2 * max(share.peak_memory, share.reserved)
            return "trying again when other builds leave it more"
        if kind == "command" or step.serial or share.jobs == 1:
            return None
        self._most = min(share.jobs // 2, self._fitting(self._declared, share.jobs))
        if not is_test:
            self._costs.note(_JOB, Cost(min(share.peak_memory, self._pool.memory) // self._most))
        return f"trying again with -j{self._most}"

    def _fitting(self, memory_per_job: int, most: int) -> int:
        return max(min(most, self._pool.memory // max(memory_per_job, 1)), 1)
