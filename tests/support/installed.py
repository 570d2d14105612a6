"""A small installation like /opt/rocm, and a program that is built on it."""

import subprocess

from support.cli import write_files
from support.needs import require_program

PROGRAM = (
    '#include <base.h>\n#include <stdio.h>\nint main() { printf("%d %d\\n", base(), BASE); }\n'
)
STEPS = [
    "cc -c app.c && cc -o app app.o -lbase",
    'install -D -t "$DESTDIR$PREFIX/bin" app && mkdir "$DESTDIR$PREFIX/share"',
    './app > "$DESTDIR$PREFIX/share/answer"',
]


def installed_folder(parent):
    """Returns `parent/rocm`, a link to `rocm-1.0`. Its library needs one that no base has."""
    files = {"include/base.h": "int base(void);\n#define BASE 10\n", "share/doc/README": "text"}
    real = write_files(parent / "rocm-1.0", files)
    (real / "lib").mkdir()
    (real / "lib/libbase.so").symlink_to("libbase.so.1")
    (real / "absolute").symlink_to(real / "include")
    compile_library(real, 1)
    (parent / "rocm").symlink_to("rocm-1.0")
    return parent / "rocm"


def compile_library(folder, answer):
    require_program("cc")
    stub = folder.parent / "stub.so"
    for source, *arguments in (
        ("", "-Wl,-soname,libyaml-0.so.2", "-o", stub),
        (
            f"int base(void) {{ return {answer}; }}",
            *("-Wl,--no-as-needed,-soname,libbase.so.1", stub, "-o", folder / "lib/libbase.so.1"),
        ),
    ):
        argv = ["cc", "-shared", "-fPIC", "-nostdlib", "-x", "c", "-", "-x", "none", *arguments]
        subprocess.run(argv, input=source, text=True, check=True)
