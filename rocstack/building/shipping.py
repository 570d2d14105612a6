"""What leaves the cache: built components, with those that they need at run time."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rocstack.building.build_run import build_or_raise
from rocstack.building.builder import Builder
from rocstack.building.products import BuiltComponent
from rocstack.graph import ordering
from rocstack.model.parts import Parts, split
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.util.errors import BuildError, InputError


def own_components(stack: Stack, names: Sequence[str]) -> list[Component]:
    """The named components, or with no name all that the graph builds."""
    nodes = [stack.nodes[name] for name in dict.fromkeys(map(stack.canonical, names))]
    for node in nodes:
        if not isinstance(node, Component):
            raise InputError(
                f"the graph '{stack.name}' takes {node.name} from {node.origin}",
                hint=f"add --build {node.name} to build it from source",
            )
    own = [node for node in nodes or stack.nodes.values() if isinstance(node, Component)]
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


def build_to_ship(builder: Builder, components: Sequence[Component]) -> list[BuiltComponent]:
    """Build them; return them in their order, and then what they need to run."""
    names = [component.name for component in components]
    build_or_raise(builder, names)
    edges = {name: runtime_needs(builder, built) for name, built in builder.done.items()}
    needed = sorted(ordering.closure(edges, names).keys() - set(names))
    shipped = [builder.done[name] for name in (*names, *needed)]
    for built in shipped:
        _require_targets(builder, built.component.name)
        if not built.build.is_intact():
            with builder.workspace.cache.entry_lock(Area.BUILDS, built.build.key):
                builder.workspace.cache.discard(Area.BUILDS, built.build.key)
            raise BuildError(
                f"the stored build of {built.component.name} was damaged, and has been removed",
                kind="checksum",
                hint="run the command again to build it anew",
            )
    return shipped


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
