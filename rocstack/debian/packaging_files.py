"""The files of debian/ that say how a source package is built, whatever form it comes in."""

import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from rocstack.debian.targets import DSC_NAME, SourcePackage
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Container
from rocstack.sandbox.protocol import Job, Mount
from rocstack.util.errors import InputError

CONTROL = "debian/control"
RULES = "debian/rules"
TESTS_CONTROL = "debian/tests/control"
# What debian/control may be generated from.
_TEMPLATES = ("debian/control[.-]*", "debian/control.d/*", "debian/templates/*control*")
_LEFT_OVER = re.compile(r"(~|\.(orig|rej|bak|old|new|swp))$")
_LARGEST = 8 << 20
_UNPACK = f"""\
set -- *.debian.tar.*
if [ -f "$1" ]; then
    mkdir /out/tree && tar -xf "$1" -C /out/tree
    # Few rules include a file of upstream's, and only those need the whole source.
    grep -E '^[ -]*s?include ' /out/tree/{RULES} | grep -vqE 'debian/|/usr/' || exit 0
    rm -rf /out/tree
fi
dpkg-source --no-check --no-copy -x {DSC_NAME} /out/tree"""
_INCLUDE = re.compile(r"(?m)^[ -]*s?include (.*)")
_SCRIPT = re.compile(r"debian/[\w./+$(){}-]+")
_VARIABLE = re.compile(r"\$[({][^(){}]*[)}]")


def read_packaging(
    workspace: Workspace, container: Container, source: SourcePackage
) -> Mapping[str, str]:
    """By path: debian/control, its templates, debian/tests/control, and all of `rules_in`."""
    if source.tree:
        return read_tree_packaging(source.tree, source.dsc.name)
    root = workspace.roots(container).base.root
    with workspace.cache.scratch() as scratch:
        mounts = [Mount(source.folder, "/source"), Mount(scratch, "/out", writable=True)]
        with workspace.sandbox.open(root, mounts) as session:
            outcome = session.run(Job(["sh", "-ec", _UNPACK], cwd="/source"))
        if not outcome.ok:
            raise InputError(
                f"cannot unpack the source package {source.dsc.name}",
                hint="make it anew with 'dpkg-source -b'",
                evidence=outcome.stderr.splitlines()[-4:],
            )
        return read_tree_packaging(scratch / "tree", source.dsc.name)


def read_tree_packaging(tree: Path, name: str) -> dict[str, str]:
    tree = tree.resolve()
    texts = _read(tree, [CONTROL, RULES, TESTS_CONTROL, *_TEMPLATES])
    for needed in (CONTROL, RULES):
        if needed not in texts:
            raise InputError(f"{name} has no {needed}", hint="every source package needs that file")
    pending = [texts[RULES]]
    for text in pending:
        included = _read(tree, (w for line in _INCLUDE.findall(text) for w in _patterns(line)))
        named = _read(tree, _patterns(" ".join(_SCRIPT.findall(text))))
        scripts = {path: text for path, text in named.items() if _is_run(path, text)}
        new = {path: text for path, text in (included | scripts).items() if path not in texts}
        texts |= new
        pending += new.values()
    return texts


def is_template(path: str) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in _TEMPLATES)


def rules_in(files: Mapping[str, str]) -> list[str]:
    """debian/rules, and the makefiles and scripts of the source that it names."""
    others = (CONTROL, TESTS_CONTROL)
    return [text for path, text in files.items() if path not in others and not is_template(path)]


def _is_run(path: str, text: str) -> bool:
    is_maintainer_script = path.endswith(("preinst", "postinst", "prerm", "postrm"))
    return path.endswith((".sh", ".mk")) or (text.startswith("#!") and not is_maintainer_script)


def _patterns(words: str) -> list[str]:
    """A variable may stand for anything."""
    words = re.sub(r"\$[({]CURDIR[)}]/|\$\(wildcard ", "", words)
    paths = (re.sub(r"\*+", "*", word.rstrip(")")) for word in _VARIABLE.sub("*", words).split())
    return [path for path in paths if path.strip("*./") and not path.startswith("/")]


def _read(tree: Path, patterns: Iterable[str]) -> dict[str, str]:
    """No link is followed out of the tree."""
    texts = {}
    for path in (path for pattern in patterns for path in sorted(tree.glob(pattern))):
        real = Path(os.path.realpath(path))
        is_plain = real.is_relative_to(tree) and real.is_file() and real.stat().st_size < _LARGEST
        if is_plain and not _LEFT_OVER.search(path.name):
            text = real.read_bytes().decode(errors="surrogateescape")
            texts[os.path.relpath(path, tree)] = text
    return texts
