"""The files of debian/ that say how a source package is built, whatever form it comes in."""

import os
import re
from collections.abc import Mapping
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
if [ -f "$1" ]; then mkdir /out/tree && tar -xf "$1" -C /out/tree
else dpkg-source --no-check --no-copy -x {DSC_NAME} /out/tree; fi"""


def read_packaging(
    workspace: Workspace, container: Container, source: SourcePackage
) -> Mapping[str, str]:
    """The text of debian/control, its templates, debian/rules and debian/tests/control, by path."""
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
    """No link is followed out of the tree."""
    tree, texts = tree.resolve(), {}
    templates = sorted(path for pattern in _TEMPLATES for path in tree.glob(pattern))
    for path in (tree / CONTROL, tree / RULES, tree / TESTS_CONTROL, *templates):
        real = Path(os.path.realpath(path))
        is_plain = real.is_relative_to(tree) and real.is_file() and real.stat().st_size < _LARGEST
        if is_plain and not _LEFT_OVER.search(path.name):
            texts[str(path.relative_to(tree))] = real.read_bytes().decode(errors="surrogateescape")
    for needed in (CONTROL, RULES):
        if needed not in texts:
            raise InputError(f"{name} has no {needed}", hint="every source package needs that file")
    return texts
