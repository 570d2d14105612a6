"""The lines of upstream's build files that depend on the machine's architecture."""

import re
from collections.abc import Iterator

from rocstack.debian.targets import DSC_NAME, SourcePackage
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Container
from rocstack.sandbox.protocol import Job, Mount

_ARCHITECTURE = (
    r"SYSTEM_PROCESSOR|SIZEOF_VOID_P|BYTE_ORDER|(host|target)_(cpu|machine)|\$\{?host\b"
    r"|uname -m|[({_]ARCH\b"
)
_UNPACK = f"dpkg-source -q --no-check --no-copy -x {DSC_NAME} /out/tree >&2; cd /out/tree"
# Each file ends with a zero.
_PRINT = r"""
find . \( -path ./debian -o -name .git \) -prune -o -type f \( -name CMakeLists.txt \
    -o -name '*.cmake' -o -name meson.build -o -name configure.ac -o -iname '*makefile' \
    -o -name '*.mk' \) -exec grep -lZE "$0" {} + | xargs -0 -r sed -s '$s/$/\x00/'
"""
_OPENS = re.compile(r"\s*(?i:if|ifn?eq|ifn?def|case)\b")
_GOES_ON = re.compile(r"\s*(?i:else ?if|elif|else if\w+)\b")
_CLOSES = re.compile(r"(?i:\b(?:endif|fi|esac))\b")


def architecture_branches(
    workspace: Workspace, container: Container, source: SourcePackage
) -> list[str]:
    folder = source.folder.resolve()
    script = _PRINT if source.is_unpacked else _UNPACK + _PRINT
    with workspace.cache.scratch() as scratch:
        mounts = [Mount(folder, "/source"), Mount(scratch, "/out", writable=True)]
        with workspace.sandbox.open(workspace.roots(container).base.root, mounts) as session:
            outcome = session.run(Job(["sh", "-ec", script, _ARCHITECTURE], cwd="/source"))
    return [line for text in outcome.stdout.split("\0") for line in conditional_lines(text)]


def conditional_lines(text: str) -> Iterator[str]:
    """Of CMake, Meson, autoconf or make. A branch that this machine takes is among them."""
    blocks: list[bool] = []
    for line in re.sub(r"(?m)(?:^|\s)#.*", "", text).splitlines():
        asks = bool(re.search(_ARCHITECTURE, line))
        if _OPENS.match(line):
            blocks.append(asks)
        elif blocks and _GOES_ON.match(line):
            blocks[-1] |= asks
        if any(blocks):
            yield line
        if blocks and _CLOSES.search(line):
            blocks.pop()
