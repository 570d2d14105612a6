"""Which of the entries that a build does without are there for its tests."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache

from rocstack.building.builder import Builder
from rocstack.derive.reduce import reduce
from rocstack.derive.reference import Reference
from rocstack.derive.search import packages_of
from rocstack.derive.subject import Subject
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.diagnosis.harness_output import passed_tests
from rocstack.execution.executor import Attempt, RunRequest
from rocstack.model.requirements import Requirements
from rocstack.store.records import read_record, write_record
from rocstack.util.files import log_lines
from rocstack.util.keys import key_of


@dataclass(frozen=True)
class UseByTests:
    """A subject's tests, run with some of its candidates and always with `for_tests`."""

    builder: Builder
    subject: Subject
    for_tests: Requirements

    def among(
        self, reference: Reference, spare: Collection[str], kept: Collection[str]
    ) -> set[str]:
        """The `spare` candidates that tests use, or without which fewer of them pass."""
        tests = [step.argv for step in reference.spec.recipe.tests]
        facts = [tests, sorted(spare), sorted(kept), sorted(map(str, self.for_tests.relations))]
        stored = reference.folder / f"tests-{key_of(facts)}.json"
        if record := read_record(stored):
            return set(record["used"])
        used = self._find(spare, kept, reference)
        write_record(stored, {"used": sorted(used)})
        return used

    def _find(
        self, spare: Collection[str], kept: Collection[str], reference: Reference
    ) -> set[str]:
        attempt, passed = self._run({*kept, *spare}, traced=True)
        usage, used = attempt.usage, set()
        for key in spare:
            packages = packages_of(usage, self.subject.candidates[key]) if usage else []
            if usage and any(p in usage.files and p in reference.spec.plan.debs for p in packages):
                used.add(key)
        if attempt.failure:
            # Tests that fail anyway, as they may with no GPU, can show no more than that.
            return used

        def judge(others: frozenset[str]) -> bool | None:
            if len(used | others) == len(spare):
                return None
            fewer, still_passed = self._run({*kept, *used, *others}, traced=False)
            return bool(fewer.failure or still_passed < passed) or None

        rest = sorted(set(spare) - used)
        return used | set(reduce(rest, cache(judge), likely_unused=rest))

    def _run(self, kept: Collection[str], *, traced: bool) -> tuple[Attempt, int]:
        buildable, extra = self.subject.keeping(kept), self.for_tests
        required = buildable.requirements
        required = replace(
            required,
            relations=required.relations + extra.relations,
            components=required.components + extra.components,
        )
        spec = self.builder.planner.spec(buildable.requiring(required))
        request = RunRequest("trace" if traced else "trial", spec, "trying its tests", tests=True)
        workspace = self.builder.workspace
        with workspace.cache.scratch() as scratch:
            (scratch / "output").mkdir()
            attempt = workspace.executor.run(request, scratch / "output", scratch / "log")
            if attempt.failure and attempt.failure.error.kind in MACHINE_FAULTS:
                attempt.failure.error.log = None
                raise attempt.failure.error
            return attempt, passed_tests(log_lines(scratch / "log"))
