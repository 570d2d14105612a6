"""Print what Debian's packages of ROCm build with, and a graph's recipes do not.

    python scripts/compare_with_debian.py [GRAPH [SUITE]]

By default it holds rocm-7.2 against experimental. It leaves out ROCm's own packages, compilers,
packaging tools, and entries that are marked as being for tests or documentation.
"""

import re
import sys

from debian.deb822 import Sources

from rocstack import api
from rocstack.api.archive import fetch_indexes
from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.model.relations import parse_relations
from rocstack.util.compression import read_pieces

# Debian's source packages that are not named after one component.
SOURCES = {
    "rocm-hipamd": ("hip", "rocm-opencl"),
    "rocm-llvm": ("comgr", "hipcc", "rocm-device-libs"),
}
PACKAGING = r"debhelper.*|dh-.*|pkg-rocm-tools|architecture-is-.*|help2man|txt2man|chrpath|patchelf"
# Upstream's graph builds its own.
COMPILER = r"(lib)?(clang|llvm|lld|mlir|omp|polly)[\w-]*?(-\d+)?(-dev|-tools)?"


def main(graph: str = "rocm-7.2", suite: str = "experimental") -> None:
    stack, sid = api.load(graph), load_container(CatalogFiles(SHIPPED), "debian-sid")
    built = {name: node for name, node in stack.nodes.items() if isinstance(node, api.Component)}
    indexes, _ = fetch_indexes(sid, [suite], "amd64", api.Reporter())
    text = "\n".join(b"".join(read_pieces(path)).decode() for path in indexes)
    stanzas = {each["Package"]: each for each in Sources.iter_paragraphs(text, use_apt_pkg=False)}
    rocm = {name: SOURCES.get(name, (name,)) for name in stanzas if name in (*built, *SOURCES)}
    own = {binary for name in rocm for binary in re.findall(r"[^\s,]+", stanzas[name]["Binary"])}
    own |= {name for node in built.values() for name in node.debian.runtime + node.debian.dev}
    print("| source | version | Debian has, and we lack |\n| --- | --- | --- |")
    for name, components in sorted(rocm.items()):
        ours = {entry.name for each in components for entry in built[each].build_depends}
        fields = (stanzas[name].get(field, "") for field in ("Build-Depends", "Build-Depends-Arch"))
        lacking = [
            entry.name
            for entry in parse_relations(", ".join(filter(None, fields)))
            if not re.search("!nocheck|!nodoc|!noinsttest", str(entry))
            and not re.fullmatch(f"{PACKAGING}|{COMPILER}", entry.name)
            and entry.name not in ours | own | built.keys()
        ]
        if lacking:
            print(f"| {name} | {stanzas[name]['Version']} | {', '.join(sorted(set(lacking)))} |")
    print(f"\n{len(rocm)} source packages were compared.")


if __name__ == "__main__":
    main(*sys.argv[1:])
