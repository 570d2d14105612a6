"""Installing built components into a user's prefix, as a new generation of it."""

import filecmp
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.binaries.elf import elf_kind
from rocstack.building.builder import Builder
from rocstack.building.products import BuiltComponent
from rocstack.building.shipping import build_shipment
from rocstack.distro.folder_deb import depends_of
from rocstack.execution.machine import Machine
from rocstack.execution.workspace import Workspace
from rocstack.model.build_warning import BuildWarning
from rocstack.model.folder import Folder
from rocstack.model.layout import Placed, place, relocated_pkg_config, run_env_of, searched_folders
from rocstack.model.parts import LIBRARY_FOLDER
from rocstack.model.stack import Component, GitSource, Stack
from rocstack.prefixes.breakage import broken_by
from rocstack.prefixes.depends import bring_libraries
from rocstack.prefixes.generations import ALL_BROUGHT, Generation, Prefix, folders_of, prefixes_home
from rocstack.prefixes.runtime import needs_of
from rocstack.prefixes.which import loading_of
from rocstack.store.records import write_record
from rocstack.util.errors import InputError
from rocstack.util.files import sha256_of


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
    with prefix.locked():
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
        copier = _Copier(placed, shipped, stack.prefix, last)
        is_same = last and facts == last.components and with_depends == had_depends
        if is_new := not (is_same and copier.has_nothing_new()):
            machine.reporter.working(prefix.name, "installing")
            with prefix.adding() as folder:
                copier.fill(tree := folder / "tree")
                brought = _bring(machine, stack, facts, placed, tree) if with_depends else None
                if last and brought is not None:
                    _share_brought(last.tree, tree)
                write_record(folder / "files.json", {"components": listings})
                write_record(folder / "record.json", _record(facts, placed, last, brought))
            machine.reporter.finished(prefix.name)
        generation = prefix.generation()
    can_start = True
    for path in _binaries(generation.tree, placed):
        if placed[path].component in shipped and (loading := loading_of(generation, path)):
            found = (BuildWarning("loading", said) for said in loading.warnings + loading.problems)
            machine.warn([placed[path].component], found)
            can_start &= not loading.problems
    return Installation(generation, is_new, can_start, machine.warnings_json())


def _record(
    facts: Mapping[str, Mapping[str, Any]],
    placed: Mapping[str, Placed],
    last: Generation | None,
    brought: Mapping[str, str] | None,
) -> dict[str, object]:
    return {
        "components": facts,
        "previous": last and last.number,
        "folders": searched_folders(placed),
        "run_env": {k: v for name in sorted(facts) for k, v in facts[name]["run_env"].items()},
        "brought": brought,
    }


def _facts(machine: Machine, stack: Stack, built: BuiltComponent) -> dict[str, Any]:
    component, source = built.component, built.component.source
    # Only where they apply, so that a generation of an earlier release still counts as the same.
    rare = {
        "commit": source.commit if isinstance(source, GitSource) else None,
        "folders": [_folder_facts(machine, stack, each) for each in built.folders(stack)],
    }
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
        **{name: value for name, value in rare.items() if value},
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


def _binaries(tree: Path, placed: Mapping[str, Placed]) -> list[str]:
    return [
        path
        for path in placed
        if "lib/debug/" not in path and elf_kind(tree / path) in ("shared", "executable")
    ]


def _bring(
    machine: Machine,
    stack: Stack,
    facts: Mapping[str, Mapping[str, Any]],
    placed: Mapping[str, Placed],
    tree: Path,
) -> dict[str, str]:
    tops = [("", searched_folders(placed))]
    tops += [(folder["path"], folder["searched"]) for folder in folders_of(facts)]
    searched = [
        os.path.join(top, inner)
        for top, inners in tops
        for inner in inners
        if re.fullmatch(LIBRARY_FOLDER, inner)
    ]
    binaries = _binaries(tree, placed)
    return bring_libraries(machine, stack.container, needs_of(facts), tree, binaries, searched)


def _share_brought(old: Path, new: Path) -> None:
    """A generation costs no disk for libraries that the last one had too."""
    for path in (new / ALL_BROUGHT).rglob("*"):
        twin = old / path.relative_to(new)
        is_plain = all(each.is_file() and not each.is_symlink() for each in (path, twin))
        if is_plain and filecmp.cmp(path, twin, shallow=False):
            path.unlink()
            _share(twin, path)


class _Copier:
    """The filler of a new generation.

    Files are copied out of the store, which may be pruned, and shared between generations.
    """

    def __init__(
        self,
        placed: Mapping[str, Placed],
        shipped: Mapping[str, BuiltComponent],
        built_for: str,
        last: Generation | None,
    ) -> None:
        self._placed = placed
        self._shipped = shipped
        self._built_for = built_for
        self._last = last
        self._reusable = {path for path in placed if self._is_in_last(path)}

    def has_nothing_new(self) -> bool:
        return len(self._reusable) == len(self._placed)

    def fill(self, tree: Path) -> None:
        tree.mkdir()
        # By inode in the store, the file to which the build's other names for it are linked.
        firsts: dict[int, Path] = {}
        for path, entry in self._placed.items():
            kind, _, detail = entry.what.partition(" ")
            is_new = kind == "file" and entry.component in self._shipped
            text = self._rewritten(path) if is_new else None
            first = target = tree / path
            if is_new and text is None:
                first = firsts.setdefault(self._stored(entry).stat().st_ino, target)
            if kind == "dir":
                target.mkdir()
            elif kind == "link":
                target.symlink_to(detail)
            elif first != target:
                _share(first, target)
            elif self._last and path in self._reusable:
                _share(self._last.tree / path, target)
            elif is_new:
                if text is None:
                    shutil.copyfile(self._stored(entry), target)
                else:
                    target.write_bytes(text)
                target.chmod(_mode(entry))

    def _is_in_last(self, path: str) -> bool:
        """Unharmed, for the components being installed: installing again repairs them."""
        entry = self._placed[path]
        if not self._last or not os.path.lexists(there := self._last.tree / path):
            return False
        if not entry.what.startswith("file ") or entry.component not in self._shipped:
            return True
        mode, digest = _mode(entry), entry.what.split()[2]
        if there.is_symlink() or not there.is_file() or there.stat().st_mode & 0o7777 != mode:
            return False
        text = self._rewritten(path)
        return sha256_of(there) == digest if text is None else there.read_bytes() == text

    def _stored(self, entry: Placed) -> Path:
        return self._shipped[entry.component].build.tree / entry.origin

    def _rewritten(self, path: str) -> bytes | None:
        if not path.endswith(".pc"):
            return None
        text = os.fsdecode(self._stored(self._placed[path]).read_bytes())
        return os.fsencode(relocated_pkg_config(text, path, self._built_for))


def _mode(entry: Placed) -> int:
    """Without set-id bits, and writable by the user alone."""
    return int(entry.what.split()[1], 8) & 0o755


def _share(old: Path, new: Path) -> None:
    try:
        os.link(old, new, follow_symlinks=False)
    except OSError:
        shutil.copy2(old, new, follow_symlinks=False)
