"""Changes to binaries on their way out: debug symbols split off, and search paths set."""

import posixpath
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.binaries.region import open_region
from rocstack.binaries.sections import open_elf
from rocstack.distro.component_deb import is_binary
from rocstack.model.recipe import BUILD_DIR
from rocstack.util.errors import DamagedFile

DEBUG_FOLDER = "usr/lib/debug"
# What the lines below call. A file is written over, so that it keeps its hard links.
EDITS = """
write_over() {
    local mode
    mode=$(stat -c %a "$1")
    chmod u+w "$1"
    cat "$edited" > "$1"
    chmod "$mode" "$1"
    rm -f "$edited"
}
split_debug() {
    local file=$1 symbols=$2 name
    mkdir -p "${symbols%/*}"
    objcopy --only-keep-debug --compress-debug-sections "$file" "$symbols"
    chmod 644 "$symbols"
    objcopy --strip-debug --add-gnu-debuglink="$symbols" "$file" "$edited"
    write_over "$file"
    for name in "${@:3}"; do
        mkdir -p "${name%/*}"
        ln -f "$symbols" "$name"
    done
}
set_runpath() {
    patchelf --set-rpath "$2" --output "$edited" "$1"
    write_over "$1"
}
edited=$PWD/edited
"""


@dataclass(frozen=True)
class Binary:
    """A program or a library in a tree, with each of its hard links among `paths`."""

    paths: list[str]
    has_debug_info: bool
    build_id: str | None
    soname: str | None
    is_dynamic: bool
    runpath: list[str]

    def debug_files(self, *, by_build_id: bool) -> list[str]:
        """Where gdb looks. Two releases may share a build id, so under a prefix paths serve."""
        if by_build_id and self.build_id:
            return [f"{DEBUG_FOLDER}/.build-id/{self.build_id[:2]}/{self.build_id[2:]}.debug"]
        name = f"{posixpath.basename(self.paths[0])}.debug"
        folders = dict.fromkeys(map(posixpath.dirname, self.paths))
        return [posixpath.join(DEBUG_FOLDER, folder, name) for folder in folders]


def binaries_in(tree: Path, paths: Iterable[str]) -> Iterator[Binary]:
    inodes: dict[int, list[str]] = {}
    for path in paths:
        if is_binary(tree, path):
            inodes.setdefault((tree / path).stat().st_ino, []).append(path)
    for names in inodes.values():
        with suppress(DamagedFile):
            yield _read(tree / names[0], names)


def _read(file: Path, paths: list[str]) -> Binary:
    with open_region(file) as region, open_elf(region) as elf:
        sections: dict[str, Any] = {section.name: section for section in elf.iter_sections()}
        tags = list(sections[".dynamic"].iter_tags()) if ".dynamic" in sections else []
        note = sections.get(".note.gnu.build-id")

        def named(field: str) -> list[str]:
            return [getattr(tag, field) for tag in tags if hasattr(tag, field)]

        return Binary(
            paths,
            ".debug_info" in sections and ".gnu_debuglink" not in sections,
            next((each["n_desc"] for each in note.iter_notes()), None) if note else None,
            next(iter(named("soname")), None),
            bool(named("needed")),
            ":".join(named("runpath") or named("rpath")).split(":"),
        )


def splitting_debug(binary: Binary, debug_files: Sequence[str]) -> str:
    """A line of bash, for the top of the tree."""
    return shlex.join(["split_debug", *(f"./{path}" for path in (binary.paths[0], *debug_files))])


def setting_runpath(
    binary: Binary, library_folders: Sequence[str], in_tree: Callable[[str], str | None]
) -> str:
    """A line of bash that makes the binary look in the tree first, wherever that lies.

    `in_tree` gives the tree's own path for an absolute one, if it has one.
    """
    relative = [entry for entry in binary.runpath if entry.startswith("$")]
    absolute = {entry: in_tree(entry) for entry in binary.runpath if entry.startswith("/")}
    ours = [
        "$ORIGIN/" + posixpath.relpath(f"/{folder}", posixpath.dirname(f"/{path}"))
        for folder in (*filter(None, absolute.values()), *library_folders)
        for path in binary.paths
    ]
    outside = [e for e, own in absolute.items() if not own and not e.startswith(f"{BUILD_DIR}/")]
    entries = dict.fromkeys(entry.removesuffix("/.") for entry in (*relative, *ours, *outside))
    return shlex.join(["set_runpath", f"./{binary.paths[0]}", ":".join(entries)])
