"""A generated project: its files, its manifest, and the edits that can be made to it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from benchmarks.differential.outputs import Normaliser

COMPONENT = "demo"
GRAPH = "differential"
# What a flaky step prints as it fails.
FLAKE = "make: *** [Makefile:7: flaky] Error 1"
_FIRST_TIME = 1_700_000_000


@dataclass(frozen=True)
class Edit:
    """A change to a project. A file whose new text is None is deleted."""

    name: str
    files: Mapping[str, str | None] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    # An entry that joins the list, or leaves it if it is there.
    entry: str | None = None
    # Whether the files' time moves on, and SOURCE_DATE_EPOCH with it.
    later: bool = False


@dataclass(frozen=True)
class Project:
    """One component. A file that starts with `#!` is executable; `mtime` is that of all files."""

    entries: frozenset[str]
    steps: tuple[str, ...]
    files: Mapping[str, str]
    env: Mapping[str, str] = field(default_factory=dict)
    normalisers: tuple[Normaliser, ...] = ()
    edits: tuple[Edit, ...] = ()
    constructs: tuple[str, ...] = ()
    # Entries that may be needless and yet cannot leave before another one has.
    coupled: frozenset[str] = frozenset()
    # Whether rocstack is told to record even the quickest program for reuse.
    records_all: bool = False
    mtime: int = _FIRST_TIME

    def edited(self, edit: Edit) -> "Project":
        files = {**self.files, **edit.files}
        return replace(
            self,
            entries=self.entries ^ {edit.entry} if edit.entry else self.entries,
            files={name: text for name, text in files.items() if text is not None},
            env={**self.env, **edit.env},
            mtime=self.mtime + 60 * edit.later,
        )

    def write(self, folder: Path) -> None:
        """Make `folder` this project. Files change in place, as under an editor."""
        source = folder / "source"
        for path in source.rglob("*"):
            if path.is_file() and str(path.relative_to(source)) not in self.files:
                path.unlink()
        for name, text in self.files.items():
            _write(source / name, text)
        for path in (source, *source.rglob("*")):
            os.utime(path, (self.mtime, self.mtime))
        manifest = {
            "schema": 1,
            "build-depends": sorted(self.entries),
            "env": dict(self.env),
            "steps": list(self.steps),
            "versions": {"1": {"source": {"path": "../source"}}},
        }
        graph = {"schema": 1, "container": "debian-trixie", "components": {COMPONENT: "1"}}
        _write(folder / f"components/{COMPONENT}.yaml", yaml.safe_dump(manifest))
        _write(folder / f"graphs/{GRAPH}.yaml", yaml.safe_dump(graph))


def _write(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
