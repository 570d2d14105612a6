"""The reference: one traced build in a fresh root that holds every candidate."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from rocstack.build.builder import Builder, Keyed
from rocstack.build.packager import Built
from rocstack.build.runner import Attempt, Runner
from rocstack.derive.salvage import Installed, Salvage
from rocstack.distro.inventory import Inventory, Usage
from rocstack.store.outputs import Listing, list_tree
from rocstack.store.records import read_record, write_record
from rocstack.tracing.strace import Trace
from rocstack.tracing.tools import Tracer, tools_folder
from rocstack.util.errors import BuildError

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".def", ".cuh")


class ReferenceFailed(Exception):
    """The build fails with every candidate. `usage.missed` and `attempt.lines` hold the clues."""

    def __init__(self, error: BuildError, attempt: Attempt, usage: Usage) -> None:
        super().__init__(error.message)
        self.error = error
        self.attempt = attempt
        self.usage = usage


@dataclass(frozen=True)
class Reference:
    """`references/<key>/` holds the output, the compiler cache and the verdicts of trials."""

    keyed: Keyed
    built: Built
    folder: Path
    listing: Listing
    usage: Usage
    generated_headers: list[str]
    # Per phase of the subject, the programs that ran in it.
    programs: Mapping[str, list[str]]

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def objects(self) -> Path:
        return self.folder / "objects"


def reference_for(
    builder: Builder, keyed: Keyed, phases: Mapping[str, str], salvage: Salvage | None = None
) -> Reference:
    """The stored reference, or a new one. Its output also goes into the build store."""
    folder = builder.workspace.cache.path("references", keyed.key)
    with builder.locked(keyed):
        built = builder.find(keyed)
        record = read_record(folder / "record.json")
        if built is None or record is None or not (folder / "tree").is_dir():
            built = _trace(builder, keyed, phases, built, salvage)
            record = read_record(folder / "record.json")
            assert record
    usage = Usage(**record["usage"])
    return Reference(
        keyed, built, folder, record["files"], usage, record["headers"], record["programs"]
    )


def read_trace(tracer: Tracer, phases: Mapping[str, str]) -> Trace:
    trace = Trace(phases)
    for step, path in tracer.traces():
        with path.open("rb") as lines:
            trace.read(lines, step.cwd)
    return trace


def generated_headers(work: Path) -> list[str]:
    """The headers that a run wrote into its build folder or its sources."""
    return sorted(
        os.path.relpath(os.path.join(folder, name), work)
        for folder, _, names in os.walk(work)
        for name in names
        if name.endswith(_HEADER_SUFFIXES)
    )


def _trace(
    builder: Builder,
    keyed: Keyed,
    phases: Mapping[str, str],
    built: Built | None,
    salvage: Salvage | None,
) -> Built:
    workspace, component = builder.workspace, keyed.component
    if workspace.cluster:
        from rocstack.cluster import errands

        return errands.trace(builder, keyed, phases, built)
    cache = workspace.cache
    builder.sources.tree(component.source)
    workspace.reporter.working(component.name, "preparing its root")
    tools = tools_folder(cache, builder.roots)
    root = builder.roots.root(keyed.plan)
    log = builder.log_path(keyed)
    log.unlink(missing_ok=True)
    with cache.publishing("references", keyed.key) as folder, cache.scratch() as scratch:
        installed = Installed(Inventory.of(workspace.sandbox, root), keyed.plan.digests)
        salvage = salvage or Salvage(scratch)
        salvage.restore(folder / "objects", installed)
        tracer = Tracer(tools, folder / "objects", scratch)
        attempt = Runner(workspace, builder.stack, component).run(
            root, scratch / "work", log, instrument=tracer, label="reference build"
        )
        trace = read_trace(tracer, phases)
        headers = generated_headers(attempt.work)
        usage = Usage.of(salvage.complete(trace, headers), trace.labels, installed.inventory)
        if attempt.failure:
            files = [path for _, path in tracer.traces()]
            salvage.keep(folder / "objects", installed, trace, headers, files)
            raise ReferenceFailed(builder.failed(component, attempt), attempt, usage)
        record = {
            "component": component.name,
            "files": list_tree(attempt.tree),
            "usage": asdict(usage),
            "headers": headers,
            "programs": {label: sorted(trace.programs(label)) for label in phases.values()},
        }
        shutil.copytree(attempt.tree, folder / "tree", symlinks=True, copy_function=os.link)
        write_record(folder / "record.json", record)
        return built or builder.store(keyed, attempt)
