"""All warnings about a build. They are found once, and stored beside the checks of results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.packager import BinaryPackage
from rocstack.building.products import BuiltComponent
from rocstack.graph import ordering
from rocstack.model.build_warning import BuildWarning
from rocstack.model.relations import Relation
from rocstack.model.stack import Component
from rocstack.store.areas import Area
from rocstack.store.builds import StoredBuild
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError, MachineError
from rocstack.util.keys import key_of

# Raise it when the same build would get other warnings.
_RULES = 1


def last_warnings(cache: Cache, build: StoredBuild) -> list[BuildWarning]:
    """Those that the last run gave for a build. Finding them anew would take its root."""
    record = read_record(_last(cache, build)) or {}
    return [BuildWarning(**each) for each in record.get("warnings", ())]


def _last(cache: Cache, build: StoredBuild) -> Path:
    return cache.path(Area.CHECKS, f"{key_of(['last warnings', build.key, build.digest])}.json")


def review_component(builder: Builder, built: BuiltComponent, *, try_out: bool = True) -> None:
    component, package = built.component, BinaryPackage(built.package, built.depends)
    others = (*component.needs, *component.runtime_needs)
    review(
        builder, component.name, built.build, package, others, bool(component.gpu), try_out=try_out
    )


def review(
    builder: Builder,
    name: str,
    build: StoredBuild,
    package: BinaryPackage,
    components: Sequence[str],
    takes_targets: bool,
    *,
    try_out: bool = True,
) -> None:
    """`package` holds `build`, and may draw on the built `components`.

    To `try_out` its headers and CMake config may take a new root, and so downloads.
    """
    workspace, stack, cache = builder.workspace, builder.stack, builder.workspace.cache
    components = (*components, *build.record["inputs"]["component"])
    node = stack.nodes.get(name)
    own = stack.targets(node.gpu) if isinstance(node, Component) else ()
    targets = own or stack.gpu
    found = _stored(
        cache,
        [build.key, build.digest, targets, takes_targets],
        lambda: _of_build(cache, build, targets, takes_targets),
    )
    if isinstance(node, Component) and Relation.on("git") in node.build_conflicts:
        found = [each for each in found if each.kind != "no-git-repository"]
    workspace.warn([name], found)

    def of_use() -> list[BuildWarning]:
        from rocstack.building.warnings.consumer import Consumer

        return Consumer(builder, build, package, components).warnings()

    beside = [other.package.sha256 for other in builder.planner.built_closure(components)]
    try:
        tried = [build.result_key, package.deb.sha256, beside]
        found = _stored(cache, tried, of_use if try_out else None)
    except (BuildError, MachineError) as error:
        # The build itself is sound, and the next run tries again.
        problem = f"{name}: its headers and CMake config were not tried: {error.message}"
        workspace.reporter.warning(problem)
    else:
        workspace.warn([name], found)
    every = workspace.warnings.get(name, [])
    if every != last_warnings(cache, build):
        write_record(_last(cache, build), {"warnings": [each.to_json() for each in every]})


def review_targets(builder: Builder, edges: ordering.Edges) -> None:
    """Before any of these is built: whether the targets that the user gave reach one."""
    stack = builder.stack
    nodes = (stack.nodes[name] for name in edges)
    if stack.gpu_given and not any(isinstance(n, Component) and n.gpu for n in nodes):
        needed = {need for needs in edges.values() for need in needs}
        message = (
            f"--gpu {','.join(stack.gpu)} reached nothing, and changes no result: "
            "nothing that is built from source here has 'gpu' in its manifest"
        )
        builder.workspace.warn(sorted(edges.keys() - needed), [BuildWarning("gpu-unused", message)])


def _stored(
    cache: Cache, inputs: object, find: Callable[[], Iterable[BuildWarning]] | None
) -> list[BuildWarning]:
    path = cache.path(Area.CHECKS, f"{key_of(['warnings', _RULES, inputs])}.json")
    if (record := read_record(path)) is None:
        if find is None:
            return []
        write_record(path, record := {"warnings": [each.to_json() for each in find()]})
    return [BuildWarning(**each) for each in record["warnings"]]


def _of_build(
    cache: Cache, build: StoredBuild, targets: Sequence[str], takes_targets: bool
) -> Iterator[BuildWarning]:
    from rocstack.building.warnings.git_calls import git_warnings
    from rocstack.building.warnings.gpu_code import gpu_warnings
    from rocstack.building.warnings.lfs import lfs_warnings

    inputs = build.record["inputs"]
    # A build from the shared cache comes without its source, which is not fetched for this.
    sources = (inputs["source"], *inputs["extra source"].values())
    yield from lfs_warnings(build, [cache.path(Area.SOURCES, key) / "tree" for key in sources])
    yield from git_warnings(build.log)
    yield from gpu_warnings(build.tree, targets, passed_on=takes_targets)
