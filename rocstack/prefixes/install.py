"""Installing built components into a user's prefix, as a new generation of it."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rocstack.build.builder import Builder
from rocstack.build.products import BuiltComponent
from rocstack.build.shipping import build_to_ship
from rocstack.model.stack import Component
from rocstack.prefixes.generations import Generation, Prefix
from rocstack.prefixes.layout import Placed, place, relocated_pkg_config
from rocstack.prefixes.manage import libc_shortfall, run_env_of
from rocstack.prefixes.selection import searched_folders
from rocstack.store.records import write_record
from rocstack.util.files import sha256_of


def install(
    builder: Builder, components: Sequence[Component], prefix: Prefix
) -> tuple[Generation, bool]:
    """The current generation, and whether it is new. It keeps the last one's other components."""
    shipped = {built.component.name: built for built in build_to_ship(builder, components)}
    reporter = builder.workspace.reporter
    for name, built in shipped.items():
        if shortfall := libc_shortfall(built.depends):
            reporter.warning(f"{name} {shortfall}")
    with prefix.locked():
        last = None if prefix.current_number() is None else prefix.generation()
        facts = last.components if last else {}
        facts |= {name: _facts(builder, built) for name, built in shipped.items()}
        listings = last.listings() if last else {}
        listings |= {name: built.build.listing() for name, built in shipped.items()}
        placed = place({name: (facts[name]["prefix"], listings[name]) for name in sorted(facts)})
        copier = _Copier(placed, shipped, builder.stack.prefix, last)
        if last and facts == last.components and copier.has_nothing_new():
            return last, False
        reporter.working(prefix.name, "installing")
        with prefix.adding() as folder:
            copier.fill(folder / "tree")
            record = {
                "components": facts,
                "previous": last and last.number,
                "folders": searched_folders(placed),
                "run_env": {k: v for n in sorted(facts) for k, v in facts[n]["run_env"].items()},
            }
            write_record(folder / "files.json", {"components": listings})
            write_record(folder / "record.json", record)
        reporter.finished(prefix.name)
        return prefix.generation(), True


def _facts(builder: Builder, built: BuiltComponent) -> dict[str, Any]:
    component, stack = built.component, builder.stack
    return {
        "version": component.version,
        "source": built.build.record["inputs"]["source"],
        "stand_in": component.stand_in,
        "digest": built.build.digest,
        "method": built.build.record["inputs"]["method"],
        "gpu_targets": list(stack.gpu) if component.gpu else [],
        "container": stack.container.name,
        "prefix": stack.prefix,
        "depends": list(map(str, built.depends)),
        "sonames": list(built.sonames),
        "run_env": run_env_of(stack, [component]),
    }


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
        for path, entry in self._placed.items():
            kind, _, detail = entry.what.partition(" ")
            if kind == "dir":
                (tree / path).mkdir()
            elif kind == "link":
                (tree / path).symlink_to(detail)
            elif self._last and path in self._reusable:
                _share(self._last.tree / path, tree / path)
            elif entry.component in self._shipped:
                if (text := self._rewritten(path)) is None:
                    shutil.copyfile(self._stored(entry), tree / path)
                else:
                    (tree / path).write_bytes(text)
                (tree / path).chmod(_mode(entry))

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
