"""What leaves the cache: built components, with those that they need at run time."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rocstack.building.build_run import build_stack
from rocstack.building.builder import Builder
from rocstack.building.products import BuiltComponent
from rocstack.graph import ordering
from rocstack.model.parts import Parts, split
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.util.errors import BuildError, InputError, RocstackError


def own_components(stack: Stack, names: Sequence[str]) -> list[Component]:
    """The named components, or with no name all that the graph builds."""
    nodes = [stack.nodes[name] for name in stack.select(names)]
    for node in nodes if names else ():
        if not isinstance(node, Component):
            raise InputError(
                f"the graph '{stack.name}' takes {node.name} from {node.origin}",
                hint=f"add --build {node.name} to build it from source",
            )
    own = [node for node in nodes if isinstance(node, Component)]
    if not own:
        raise InputError(f"the graph '{stack.name}' builds no component")
    return own


def exportable(stack: Stack, name: str) -> Component:
    """A component that can be built or used elsewhere, with no folder of this machine."""
    (component,) = own_components(stack, [name])
    for need in ordering.closure(stack.edges(), [component.name]):
        for folder in stack.folders([need]):
            raise InputError(
                f"{component.name} cannot be exported: it takes {need} from the folder "
                f"{folder.path}, which only this machine has",
                kind="folder",
                hint=f"add --provide {need} or --build {need}",
            )
    return component


@dataclass(frozen=True)
class Shipment:
    """The builds of the named components, then of what they need to run; and what is missing."""

    builds: list[BuiltComponent]
    failures: dict[str, RocstackError]
    skipped: list[str]


def build_shipment(
    builder: Builder, components: Sequence[Component], *, keep_going: bool = False
) -> Shipment:
    """Without `keep_going`, the first failure is raised."""
    names = [component.name for component in components]
    results = build_stack(builder, names, keep_going=keep_going)
    failures = {name: result.failure for name, result in results.items() if result.failure}
    for name, failure in () if keep_going else failures.items():
        failure.message = f"{name}: {failure.message}"
        raise failure
    edges = {name: runtime_needs(builder, built) for name, built in builder.done.items()}
    passed = [name for name in names if name in builder.done]
    for name in ordering.closure(edges, passed):
        try:
            _require_targets(builder, name)
            _require_intact(builder, name)
        except BuildError as error:
            if not keep_going:
                raise
            failures[name] = error
    whole = [name for name in passed if failures.keys().isdisjoint(ordering.closure(edges, [name]))]
    needed = sorted(ordering.closure(edges, whole).keys() - set(whole))
    skipped = [name for name in names if name not in whole and name not in failures]
    return Shipment([builder.done[name] for name in (*whole, *needed)], failures, skipped)


def _require_intact(builder: Builder, name: str) -> None:
    build, cache = builder.done[name].build, builder.workspace.cache
    if not build.is_intact():
        with cache.entry_lock(Area.BUILDS, build.key):
            cache.discard(Area.BUILDS, build.key)
        raise BuildError(
            f"the stored build of {name} was damaged, and has been removed",
            kind="checksum",
            hint="run the command again to build it anew",
        )


def _require_targets(builder: Builder, name: str) -> None:
    """What `build` only warns of must not be shipped as if it were for the user's --gpu."""
    for warning in builder.workspace.warnings.get(name, ()) if builder.stack.gpu_given else ():
        if warning.kind == "gpu-target":
            raise BuildError(
                f"{name} is not for {', '.join(builder.stack.gpu)}, so it is not shipped",
                kind=warning.kind,
                evidence=[warning.message],
                hint="give its manifest the key 'gpu', or leave out --gpu to ship it as it is",
            )


def runtime_needs(builder: Builder, built: BuiltComponent) -> list[str]:
    """The built components that it links against, or that its manifest says that it runs with."""
    depends = {relation.name for relation in built.depends}
    return sorted(name for name, other in builder.done.items() if other.package.name in depends)


def parts_of(built: BuiltComponent, stack: Stack) -> Parts:
    return split(built.build.listing(), stack.prefix, built.sonames, built.component.debian)


def require_writable(folder: Path) -> None:
    """Make the output folder, or refuse it before anything is built."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror}", hint="choose another --output"
        ) from None


@contextmanager
def writing_to(folder: Path) -> Iterator[Path]:
    """A folder for drafts, which go to `folder` if the block ends well. None replaces a file."""
    require_writable(folder)
    with tempfile.TemporaryDirectory(prefix=".rocstack-", dir=folder) as name:
        yield Path(name)
        places = {draft: folder / draft.name for draft in sorted(Path(name).iterdir())}
        for taken in filter(os.path.lexists, places.values()):
            hint = "it may hold your edits: move it away, or choose another --output"
            raise InputError(f"{taken} is there already", hint=hint)
        for draft, place in places.items():
            draft.rename(place)
