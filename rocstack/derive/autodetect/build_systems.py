"""Telling a bare source's build system from its files, and the steps that build it."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass

from rocstack.model.recipe import BUILD_DIR, OBJECT_DIR
from rocstack.model.stack import CMake

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_AUTOCONF_INPUTS = ("configure.ac", "configure.in")
BUILD_FILES = ("CMakeLists.txt", "meson.build", "configure", *_AUTOCONF_INPUTS, *MAKEFILES)

_MAKE = 'make -j"$JOBS"'
_PREFIXES = 'PREFIX="$PREFIX" prefix="$PREFIX"'
# An included file may hold the target.
_MAY_INSTALL = re.compile(r"^(?:(?:[^\s:=#]+ +)*install(?: +[^\s:=]+)* *:|include\s)", re.MULTILINE)
_STARTED = f"{BUILD_DIR}/started"
_KEEP_PRODUCTS = (
    'mkdir -p "$DESTDIR$PREFIX/lib/products" && '
    f"find . -type f -newer {_STARTED} ! -name '*.[od]' "
    '-exec cp --parents -t "$DESTDIR$PREFIX/lib/products" {} +'
)


@dataclass(frozen=True)
class BuildSystem:
    """A way to build a bare source: CMake, or shell steps."""

    name: str
    cmake: CMake | None = None
    steps: tuple[str, ...] = ()
    makefile: str = ""


def build_system(folder: str, files: Collection[str], makefile: str = "") -> BuildSystem | None:
    """`files` are the names in `folder` of the source, and `makefile` is the text of that one."""
    enter = "" if folder == "." else f"cd {shlex.quote(f'./{folder}')} && "

    def stepping(name: str, *steps: str) -> BuildSystem:
        return BuildSystem(name, steps=tuple(enter + step for step in steps), makefile=makefile)

    if "CMakeLists.txt" in files:
        return BuildSystem("CMake", CMake(folder))
    if "meson.build" in files:
        return stepping(
            "Meson",
            f'meson setup {OBJECT_DIR} --prefix="$PREFIX" --buildtype=release '
            "--wrap-mode=nodownload",
            f'meson compile -C {OBJECT_DIR} -j "$JOBS"',
            f"meson install -C {OBJECT_DIR} --no-rebuild",
        )
    if "configure" in files or any(name in files for name in _AUTOCONF_INPUTS):
        return stepping(
            "autotools",
            *(() if "configure" in files else ("autoreconf --force --install",)),
            # An archive may have lost the executable bit.
            'chmod +x configure && ./configure --prefix="$PREFIX"',
            _MAKE,
            'make install DESTDIR="$DESTDIR"',
        )
    if not any(name in files for name in MAKEFILES):
        return None
    if _MAY_INSTALL.search(makefile):
        return stepping(
            "make", f"{_MAKE} {_PREFIXES}", f'make install DESTDIR="$DESTDIR" {_PREFIXES}'
        )
    # With nothing installed there would be nothing to compare, so what make wrote stands in.
    return stepping("make", f"touch {_STARTED} && sleep 0.05 && {_MAKE}", _KEEP_PRODUCTS)
