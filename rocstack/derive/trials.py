"""Trials: does this root give the reference's output? Each verdict is remembered."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict
from functools import partial
from pathlib import Path

from rocstack.binaries.elf import summarise
from rocstack.build.builder import Builder, Keyed
from rocstack.build.runner import Attempt, Instrument, Runner
from rocstack.derive.compare import Difference, difference, interface_changes
from rocstack.derive.reference import Reference, generated_headers
from rocstack.diagnosis.failures import MACHINE_FAULTS
from rocstack.model.derivation import Witness
from rocstack.roots.layers import APT_ENV
from rocstack.sandbox.protocol import Job
from rocstack.store.outputs import list_tree
from rocstack.store.records import read_record, write_record
from rocstack.tracing.tools import CompilerCache, tools_folder
from rocstack.util.errors import BuildError

_MOST_FILES = 20


class Trials:
    """`unreproducible` collects the files that verdicts have had to compare by structure."""

    def __init__(self, builder: Builder, reference: Reference) -> None:
        self.reference = reference
        self.unreproducible: dict[str, list[str]] = {}
        self._builder = builder
        self._cache = builder.workspace.cache

    def removed(self, keyed: Keyed) -> list[str]:
        """The reference's packages that this root lacks."""
        return sorted(self.reference.keyed.plan.debs.keys() - keyed.plan.debs.keys())

    def judge(self, keyed: Keyed, label: str, *, fresh: bool = False) -> Witness | None:
        """Without `fresh`, packages are purged from the reference's root, or presumed unneeded."""
        reference = self.reference
        if keyed.key == reference.keyed.key:
            return None
        removed = self.removed(keyed)
        fresh = fresh or not self._only_removes(keyed)
        fresh = fresh or any(name in self._builder.roots.base.packages for name in removed)
        same_recipe = all(
            keyed.inputs[name] == reference.keyed.inputs[name] for name in ("step", "variable")
        )
        if not fresh and same_recipe and not any(name in reference.usage.files for name in removed):
            return None
        name = f"{keyed.key}-{'fresh' if fresh else 'purged'}"
        stored = reference.folder / "trials" / f"{name}.json"
        with self._cache.lock(f"trials-{reference.keyed.key}-{name}"):
            verdict = read_record(stored)
            if verdict is None:
                witness, unstable = self._verdict(keyed, label, fresh, stored.with_suffix(".log"))
                verdict = {"witness": witness and asdict(witness), "unstable": sorted(unstable)}
                write_record(stored, verdict)
        self.unreproducible[keyed.key] = verdict["unstable"]
        return Witness(**verdict["witness"]) if verdict["witness"] else None

    def instrument(self, scratch: Path, bypass: Collection[str] | None) -> Instrument | None:
        """For the run that works in `scratch`. With no `bypass` there is no compiler cache."""
        if bypass is None:
            return None
        tools = tools_folder(self._cache, self._builder.roots)
        return CompilerCache(tools, self.reference.objects, scratch, bypass)

    def objections(self, attempt: Attempt, removed: Collection[str]) -> list[str]:
        """What else than its output sets a run that passed apart from the reference."""
        return []

    def _verdict(
        self, keyed: Keyed, label: str, fresh: bool, log: Path
    ) -> tuple[Witness | None, set[str]]:
        if not self._builder.workspace.cluster:
            return self._decide(keyed, label, fresh, log)
        from rocstack.cluster import errands

        # Other threads add to `unreproducible` while this one is being packed.
        travelling = copy(self)
        travelling.unreproducible = {}
        decide = partial(travelling._decide, keyed, label, fresh, log)
        return errands.trial(self._builder, self.reference, keyed, log, decide)

    def _only_removes(self, keyed: Keyed) -> bool:
        return keyed.plan.digests.items() <= self.reference.keyed.plan.digests.items()

    def _decide(
        self, keyed: Keyed, label: str, fresh: bool, log: Path, *, cached: bool = True
    ) -> tuple[Witness | None, set[str]]:
        reference, removed = self.reference, self.removed(keyed)
        # A new package may answer a look-up that failed when the objects were compiled.
        cached = cached and self._only_removes(keyed)
        bypass = reference.usage.compiles_using(removed) if cached else None
        used = {p: files[:_MOST_FILES] for p in removed if (files := reference.usage.files.get(p))}
        with self._run(keyed, label, fresh, bypass, log) as attempt:
            if failure := attempt.failure:
                complaint = "\n".join(failure.evidence) or failure.message
                return Witness("fails", complaint, used, str(log)), set()
            found = difference(reference.listing, list_tree(attempt.tree))
            changes = interface_changes(
                found.changed,
                lambda path: summarise(reference.tree / path),
                lambda path: summarise(attempt.tree / path),
            )
            objections = self.objections(attempt, removed)
            other_headers = generated_headers(attempt.work) != reference.generated_headers
        unstable = self._control(bypass, log).unstable() if found and not changes else set()
        if evidence := changes[:6] + found.without(unstable).describe() + objections:
            return Witness("changes-output", "\n".join(evidence), used, str(log)), set()
        if cached and other_headers:
            # __has_include may answer differently for a header that the build itself writes.
            return self._decide(keyed, label, fresh, log, cached=False)
        return None, unstable

    def _control(self, bypass: Collection[str] | None, log: Path) -> Difference:
        """What differs when nothing is taken away, with the same compiles done anew."""
        reference = self.reference
        log = log.with_suffix(".control.log")
        with self._run(reference.keyed, "control rebuild", True, bypass, log) as attempt:
            if attempt.failure:
                attempt.failure.hint = (
                    "this build passed a moment ago in the same root: it is flaky"
                )
                raise self._builder.failed(reference.keyed.component, attempt)
            return difference(reference.listing, list_tree(attempt.tree))

    @contextmanager
    def _run(
        self, keyed: Keyed, label: str, fresh: bool, bypass: Collection[str] | None, log: Path
    ) -> Iterator[Attempt]:
        builder, reference = self._builder, self.reference
        runner = Runner(builder.workspace, builder.stack, keyed.component)
        removed = [] if fresh else self.removed(keyed)
        purge = Job(["dpkg", "--purge", "--force-depends", *removed], APT_ENV, admin=True)
        log.unlink(missing_ok=True)
        with self._cache.scratch() as scratch:
            instrument = self.instrument(scratch, bypass)

            def run(root_of: Keyed, before: Job | None) -> Attempt:
                root = builder.roots.root(root_of.plan)
                work = scratch / "work"
                return runner.run(
                    root, work, log, before=before, instrument=instrument, label=label
                )

            try:
                attempt = run(reference.keyed, purge) if removed else run(keyed, None)
            except BuildError as error:
                if not removed or error.kind != "install":
                    raise
                attempt = run(keyed, None)
            if attempt.failure and attempt.failure.kind in MACHINE_FAULTS:
                raise builder.failed(keyed.component, attempt)
            yield attempt
