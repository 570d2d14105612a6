"""Git LFS pointers that a build took for the files which they stand for."""

import posixpath
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rocstack.model.build_warning import BuildWarning
from rocstack.sources.installed import walk
from rocstack.store.builds import StoredBuild
from rocstack.util.files import matching_lines
from rocstack.util.text import some

_POINTER = re.compile(
    rb"version https://\S+/spec/v1\r?\n(?:.*\n)*?oid sha256:[0-9a-f]{64}\s+size \d"
)
_SIZES = range(100, 1024)
# Tests and manuals name their own data, whether or not they are built.
_ASIDE = re.compile(
    r"(?i)(^|/)(\.\w+|docs?|documentation|\w*tests?|testing|examples?|samples?|benchmarks?|clients)/"
)
_BUILD_FILE = re.compile(
    r"(^|/)(CMakeLists\.txt|(GNU)?[Mm]akefile(\.\w+)?|meson\.build|configure(\.ac)?|rules"
    r"|[^/]+\.(cmake|mk|ninja|sh|py|pl|in|[sS]))$"
)
_MOST_BYTES = 1 << 20
_REMEDY = "run 'git lfs pull' in a clone and build from that folder, or from an archive of it"


def lfs_warnings(build: StoredBuild, sources: Iterable[Path]) -> Iterator[BuildWarning]:
    """A source may well hold pointers that its build never opens, so use has to show."""
    installed = _pointers(build.tree, _sizes(build.tree))
    names = {posixpath.basename(path) for path in installed}
    used = []
    for tree in sources:
        sizes = _sizes(tree)
        others = [p for p in _pointers(tree, sizes) if posixpath.basename(p) not in names]
        used += _used(others, build, tree, sizes) if others else []
    if installed:
        paths = some(f"/{path}" for path in installed)
        message = f"it installs a Git LFS pointer in place of {paths}"
        yield BuildWarning("lfs-pointer", f"{message}; {_REMEDY}")
    if used:
        message = f"the source has only a Git LFS pointer for {some(used)}, which the build uses"
        yield BuildWarning("lfs-pointer", f"{message}; {_REMEDY}")


def _sizes(tree: Path) -> dict[str, int]:
    """Of the regular files."""
    return {path: each.st_size for path, each in walk(tree) if stat.S_ISREG(each.st_mode)}


def _pointers(tree: Path, sizes: dict[str, int]) -> list[str]:
    small = (path for path, size in sizes.items() if size in _SIZES)
    return sorted(path for path in small if _POINTER.match((tree / path).read_bytes()))


def _used(
    pointers: Sequence[str], build: StoredBuild, tree: Path, sizes: dict[str, int]
) -> list[str]:
    """Those that the log names, that an installed file is named after, or that a rule names."""
    names = {posixpath.basename(path) for path in pointers}
    logged: set[str] = set()
    for line in matching_lines(build.log, "|".join(map(re.escape, names))):
        logged |= names.intersection(_words(line))
    # As in tuning.kdb, made of tuning.kdb.bz2.
    outputs = {posixpath.basename(p) for p, what in build.listing().items() if what[0] == "f"}
    rules = set(_words(" ".join(map(" ".join, build.record["inputs"]["step"].values()))))
    for path, size in sizes.items():
        if size < _MOST_BYTES and _BUILD_FILE.search(path) and not _ASIDE.search(path):
            rules.update(_words((tree / path).read_text(errors="replace")))

    def is_used(path: str) -> bool:
        name = posixpath.basename(path)
        stem, suffix = posixpath.splitext(name)
        if name in logged or name in outputs or ("." in stem and stem in outputs):
            return True
        # A rule may name all files of the type: *.bz2, or ${target}.kdb.bz2.
        patterns = (word.rpartition("*")[2] for word in rules if "*" in word)
        by_type = suffix and any(end.endswith(suffix) and name.endswith(end) for end in patterns)
        return not _ASIDE.search(path) and bool(name in rules or by_type)

    rules = {word for word in rules if "*" in word or word in names}
    return list(filter(is_used, pointers))


def _words(text: str) -> list[str]:
    """What could be a file's name, with * for a variable."""
    return re.findall(r"[\w.+*-]*[\w*]", re.sub(r"\$\{\w+\}|\$\(\w+\)|\$\w+|%", "*", text))
