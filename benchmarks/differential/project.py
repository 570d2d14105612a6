"""A generated project: its files, its manifest, and the edits that can be made to it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from benchmarks.differential.outputs import Normaliser

COMPONENT = "demo"
GRAPH = "differential"
# A second component, which installs a program of its name.
HELPER = "helper"
# What a flaky step prints as it fails.
FLAKE = "make: *** [Makefile:7: flaky] Error 1"
GENERATORS = ("relay.sh", "relay.pl", "relay", "probe.pl", "list.sh", "wrap.sh", "install.sh")
_FIRST_TIME = 1_700_000_000
_HELPER_MANIFEST = {
    "schema": 1,
    "steps": [f'install -D {HELPER} "$DESTDIR/usr/bin/{HELPER}"'],
    "versions": {"1": {"source": {"path": f"../{HELPER}"}}},
}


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
    # A file that becomes newer than the others, or stops being so.
    touched: str | None = None
    # The helper's program from now on.
    helper: str | None = None


@dataclass(frozen=True)
class Project:
    """One component, and perhaps its helper. A file that starts with `#!` is executable."""

    entries: frozenset[str]
    steps: tuple[str, ...]
    files: Mapping[str, str]
    env: Mapping[str, str] = field(default_factory=dict)
    normalisers: tuple[Normaliser, ...] = ()
    edits: tuple[Edit, ...] = ()
    constructs: tuple[str, ...] = ()
    # Entries that may be needless and yet cannot leave before another one has.
    coupled: frozenset[str] = frozenset()
    # Entries that act only on what a normaliser takes out, and so must stay.
    hidden: frozenset[str] = frozenset()
    # Whether the manifest declares its generators pure, so that they are replayed.
    pure: bool = False
    # The time of the files, of which those in `newer` are a little younger.
    mtime: int = _FIRST_TIME
    newer: frozenset[str] = frozenset()
    helper: str | None = None
    # Whether the edits are built in a new cache, which has the first one's shared cache.
    shares: bool = False
    # For a project that is audited, what follows each entry in Build-Depends.
    marks: Mapping[str, str] | None = None

    def edited(self, edit: Edit) -> "Project":
        files = {**self.files, **edit.files}
        return replace(
            self,
            entries=self.entries ^ {edit.entry} if edit.entry else self.entries,
            files={name: text for name, text in files.items() if text is not None},
            env={**self.env, **edit.env},
            mtime=self.mtime + 60 * edit.later,
            newer=self.newer ^ {edit.touched} if edit.touched else self.newer,
            helper=edit.helper or self.helper,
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
            when = self.mtime + 10 * (str(path.relative_to(source)) in self.newer)
            os.utime(path, (when, when))
        manifest = {
            "schema": 1,
            "build-depends": sorted(self.entries - {HELPER}),
            "needs": sorted(self.entries & {HELPER}),
            "pure-generators": list(GENERATORS if self.pure else ()),
            "env": dict(self.env),
            "steps": list(self.steps),
            "versions": {"1": {"source": {"path": "../source"}}},
        }
        components = {COMPONENT: "1"}
        _write(folder / f"components/{COMPONENT}.yaml", yaml.safe_dump(manifest))
        if self.helper:
            _write(folder / HELPER / HELPER, self.helper)
            os.utime(folder / HELPER / HELPER, (_FIRST_TIME, _FIRST_TIME))
            _write(folder / f"components/{HELPER}.yaml", yaml.safe_dump(_HELPER_MANIFEST))
            components[HELPER] = "1"
        graph = {"schema": 1, "container": "debian-trixie", "components": components}
        _write(folder / f"graphs/{GRAPH}.yaml", yaml.safe_dump(graph))


def _write(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
