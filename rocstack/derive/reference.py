"""The reference: one traced build in a fresh root that holds every candidate."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from rocstack.building.buildable import Buildable
from rocstack.building.builder import Builder
from rocstack.building.products import Product
from rocstack.diagnosis.messages import errors_in, readable
from rocstack.distro.inventory import Usage
from rocstack.execution.executor import Attempt, RunRequest, StepFailure
from rocstack.execution.spec import BuildSpec
from rocstack.store.areas import Area
from rocstack.store.outputs import Listing
from rocstack.store.records import read_record, write_record
from rocstack.util.keys import METHOD

_log = logging.getLogger(__name__)
NOTHING_SEEN = Usage({}, {}, [], [], {})
# A failure that no tool explains may be chance, and is tried again while that costs little.
_MOST_TRIES = 6
_RETRY_CPU_SECONDS = 5


class ReferenceFailed(Exception):
    """The build fails with every candidate. `usage.missed` and `failure.lines` hold the clues."""

    def __init__(self, failure: StepFailure, usage: Usage) -> None:
        super().__init__(failure.error.message)
        self.failure = failure
        self.usage = usage


@dataclass(frozen=True)
class Reference:
    """The build that trials are held against. `folder` has its output, its log and its verdicts."""

    spec: BuildSpec
    product: Product
    folder: Path
    listing: Listing
    usage: Usage
    # False for a build that refuses the tracer: nothing is known of what it used.
    traced: bool
    # Per phase of the recipe, the programs that ran in it.
    programs: Mapping[str, list[str]]
    seconds: float
    # The error of an earlier try, if there was one.
    flaky: str | None = None
    # The files in the build's own folders that its compiles read.
    compiled: Sequence[str] = ()

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def log(self) -> Path:
        return self.folder / "build.log"


class References:
    """The stored references, by the key of their build. With `redo`, each is made anew once."""

    def __init__(self, builder: Builder, *, redo: bool = False) -> None:
        self._workspace = builder.workspace
        self._products = builder.products
        self._journal = builder.journal
        self._redo = redo
        self._made: set[str] = set()

    def has(self, spec: BuildSpec) -> bool:
        return self._workspace.cache.path(Area.REFERENCES, spec.key).is_dir()

    def get(
        self, buildable: Buildable, spec: BuildSpec, label: str = "reference build"
    ) -> Reference:
        """The stored reference, or a new one. Its output also goes into the build store."""
        cache, reporter, products = self._workspace.cache, self._workspace.reporter, self._products
        folder = cache.path(Area.REFERENCES, spec.key)
        waiting = partial(reporter.working, spec.name, "waiting for another run")
        with cache.entry_lock(Area.REFERENCES, spec.key, waiting=waiting):
            product, ran = products.obtain(buildable, spec, partial(self._make, spec, label))
            if not ran and not self._is_usable(spec, folder):
                # Whoever wants the finished build need not wait for this trace.
                log = products.log_path(spec).with_suffix(".reference.log")
                with cache.scratch() as output:
                    self._make(spec, label, output, log)
                log.unlink()
            record = read_record(folder / "record.json")
            assert record
        return Reference(
            spec,
            product,
            folder,
            record["files"],
            Usage(**record["usage"]),
            *(record[name] for name in ("traced", "programs", "seconds", "flaky", "compiled")),
        )

    def _is_usable(self, spec: BuildSpec, folder: Path) -> bool:
        record = read_record(folder / "record.json")
        if not record or not (folder / "tree").is_dir():
            return False
        if record["reused"] and not self._workspace.settings.reuse:
            return False
        return not self._redo or spec.key in self._made

    def _make(self, spec: BuildSpec, label: str, output: Path, log: Path) -> Attempt:
        self._workspace.reporter.working(spec.name, "preparing its root")
        attempt, flaky = self._until_it_passes(RunRequest("trace", spec, label), output, log)
        self._journal.note_attempt(spec.name, attempt)
        if attempt.failure:
            raise ReferenceFailed(attempt.failure, attempt.usage or NOTHING_SEEN)
        record = {
            "method": METHOD,
            "component": spec.name,
            "files": attempt.listing,
            "usage": asdict(attempt.usage or NOTHING_SEEN),
            "traced": attempt.usage is not None,
            "programs": attempt.activity.programs if attempt.activity else {},
            "compiled": attempt.activity.compiled if attempt.activity else (),
            "seconds": attempt.measures.seconds,
            "flaky": flaky,
            "reused": attempt.reused,
        }
        with self._workspace.cache.publishing(Area.REFERENCES, spec.key) as folder:
            shutil.copytree(output / "tree", folder / "tree", True, copy_function=os.link)
            shutil.copyfile(log, folder / "build.log")
            write_record(folder / "record.json", record)
        self._made.add(spec.key)
        return attempt

    def _until_it_passes(
        self, request: RunRequest, output: Path, log: Path
    ) -> tuple[Attempt, str | None]:
        """The last try, and the error of the one before."""
        earlier, spent = None, 0.0
        for tries_left in reversed(range(_MOST_TRIES)):
            attempt = self._workspace.executor.run(request, output, log)
            spent += attempt.measures.cpu_seconds
            failure = attempt.failure
            if (
                not failure
                or not tries_left
                or spent > _RETRY_CPU_SECONDS
                or _is_explained(failure)
            ):
                break
            earlier = (*failure.error.evidence, failure.error.message)[0]
            _log.info("%s: trying the reference again after: %s", request.spec.name, earlier)
        return attempt, earlier


def _is_explained(failure: StepFailure) -> bool:
    tool = errors_in(readable(failure.lines), failure.status)[0].tool
    return failure.error.kind != "compile" or tool not in ("other", "make", "python", "perl")
