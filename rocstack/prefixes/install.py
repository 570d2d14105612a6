"""Installing built components into a user's prefix, as a new generation of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rocstack.building.builder import Builder
from rocstack.building.merged_tree import MergedTree, share
from rocstack.building.products import BuiltComponent
from rocstack.building.shipping import build_shipment
from rocstack.distro.component_deb import is_binary
from rocstack.distro.folder_deb import depends_of
from rocstack.execution.machine import Machine
from rocstack.execution.workspace import Workspace
from rocstack.model.build_warning import BuildWarning
from rocstack.model.folder import Folder
from rocstack.model.layout import place, run_env_of, searched_folders
from rocstack.model.stack import Component, GitSource, Stack
from rocstack.prefixes.breakage import broken_by
from rocstack.prefixes.depends import bring_libraries
from rocstack.prefixes.generations import ALL_BROUGHT, Generation, Prefix, prefixes_home
from rocstack.prefixes.which import loading_of
from rocstack.store.records import write_record
from rocstack.util.errors import InputError


@dataclass(frozen=True)
class Installation:
    """The current generation after an install, and whether its new programs can start."""

    generation: Generation
    is_new: bool
    can_start: bool
    warnings: list[dict[str, str]]


def with_dependents(
    builder: Builder, components: Sequence[Component], prefix: Prefix
) -> list[BuiltComponent]:
    """Build the components, and build anew what they would break in the prefix.

    That is only done from the source that it was installed from, lest a user's own build be lost.
    """
    builds, stack = build_shipment(builder, components).builds, builder.stack
    if prefix.current_number() is None:
        return builds
    last, sources = prefix.generation(), builder.workspace.sources(stack.container)
    again = []
    for name, reason in broken_by(builds, last).items():
        node, facts = stack.nodes.get(name), last.components[name]
        if isinstance(node, Component) and sources.identity(node.source) == facts["source"]:
            builder.workspace.reporter.warning(f"{name} is built again: {reason}")
            again.append(node)
    return with_dependents(builder, [*components, *again], prefix) if again else builds


def install_builds(
    machine: Workspace,
    stack: Stack,
    builds: Sequence[BuiltComponent],
    prefix: Prefix,
    *,
    with_depends: bool | None = None,
) -> Installation:
    """It keeps the last generation's other components, and by default its choice of libraries."""
    shipped = {built.component.name: built for built in builds}
    if not prefix.leave_cache():
        machine.reporter.warning(
            f"{prefix.folder} stays in the cache, since {prefixes_home()} has a prefix of that "
            "name; install under another --name before you delete the cache"
        )
    with prefix.locked() as draft:
        last = None if prefix.current_number() is None else prefix.generation()
        if last and (broken := broken_by(builds, last)):
            raise InputError(
                f"this install would break {', '.join(broken)} in {last}, which stays as it is",
                kind="conflict",
                evidence=broken.values(),
                hint=f"add {' '.join(broken)} to the command, or install under another --name",
            )
        had_depends = last is not None and last.brought is not None
        with_depends = had_depends if with_depends is None else with_depends
        facts = last.components if last else {}
        facts |= {name: _facts(machine, stack, built) for name, built in shipped.items()}
        listings = last.listings() if last else {}
        listings |= {name: built.build.listing() for name, built in shipped.items()}
        placed = place({name: (facts[name]["prefix"], listings[name]) for name in sorted(facts)})
        merged = MergedTree(placed, {n: b.build.tree for n, b in shipped.items()}, stack.prefix)
        machine.reporter.working(prefix.name, "installing")
        is_new = merged.write(tree := draft / "tree", last.tree if last else None)
        binaries = [path for path in placed if is_binary(tree, path)]
        if is_new := is_new or not last or (facts, with_depends) != (last.components, had_depends):
            folders, brought = searched_folders(placed), None
            if with_depends:
                brought = bring_libraries(machine, stack.container, facts, tree, binaries, folders)
            for file in list((tree / ALL_BROUGHT).rglob("*")):
                if last and file.is_file() and not file.is_symlink():
                    share(last.tree / file.relative_to(tree), file, file)
            write_record(draft / "files.json", {"components": listings})
            record = {
                "components": facts,
                "previous": last and last.number,
                "folders": folders,
                "run_env": {k: v for n in sorted(facts) for k, v in facts[n]["run_env"].items()},
                "brought": brought,
            }
            write_record(draft / "record.json", record)
            prefix.add(draft)
        machine.reporter.finished(prefix.name)
        generation = prefix.generation()
    can_start = True
    for path in binaries:
        if placed[path].component in shipped and (loading := loading_of(generation, path)):
            found = (BuildWarning("loading", said) for said in loading.warnings + loading.problems)
            machine.warn([placed[path].component], found)
            can_start &= not loading.problems
    return Installation(generation, is_new, can_start, machine.warnings_json())


def _facts(machine: Machine, stack: Stack, built: BuiltComponent) -> dict[str, Any]:
    component, source = built.component, built.component.source
    return {
        "version": component.version,
        "source": built.build.record["inputs"]["source"],
        "stand_in": component.stand_in,
        "digest": built.build.digest,
        "method": built.build.record["inputs"]["method"],
        "gpu_targets": list(stack.targets(component.gpu)),
        "container": stack.container.name,
        "prefix": stack.prefix,
        "depends": list(map(str, built.depends)),
        "sonames": list(built.sonames),
        "run_env": run_env_of(stack, [component]),
        "commit": source.commit if isinstance(source, GitSource) else None,
        "folders": [_folder_facts(machine, stack, each) for each in built.folders(stack)],
    }


def _folder_facts(machine: Machine, stack: Stack, folder: Folder) -> dict[str, object]:
    scanned = machine.sources(stack.container).installed(folder)
    package = machine.roots(stack.container).folders.of(folder, scanned)
    inner = ["bin", "include", *folder.library_folders]
    inner += [f"{name}/pkgconfig" for name in (*folder.library_folders, "share")]
    return {
        "path": str(folder.path),
        "places": folder.own_places,
        "digest": scanned.digest,
        "searched": searched_folders(name for name in inner if (folder.path / name).is_dir()),
        "packages": list(map(str, depends_of(package))),
    }
