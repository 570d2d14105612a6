"""Build with 1, 2 and 64 jobs, each time from an empty cache. The packages must be the same.

One component uses make, with a generator and an archive; the other CMake and Ninja.
"""

import sys
from pathlib import Path

from mock_builds import new_project

from rocstack.util.files import sha256_of

UNITS = {
    f"unit{n}.c": f'#include "table.h"\nint f{n}(void) {{ return TABLE + {n}; }}\n'
    for n in range(12)
}
MAKEFILE = """\
libunits.a: $(patsubst %.c,%.o,$(sort $(wildcard *.c)))
\tar rcs $@ $^
%.o: %.c table.h
\tcc -g -O2 -fPIC -c $< -o $@
table.h:
\tperl -e 'print "#define TABLE ", 6 * 7, "\\n"' > $@
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(user C)
file(GLOB sources *.c)
add_library(user SHARED ${sources})
target_link_libraries(user units)
install(TARGETS user)
"""


def main() -> int:
    found = set()
    with new_project() as project:
        steps = ['make -j"$JOBS"', 'install -D -m 644 -t "$DESTDIR$PREFIX/lib" libunits.a']
        project.component("units", UNITS | {"Makefile": MAKEFILE}, steps=steps)
        users = {
            f"use{n}.c": f"int f{n}(void); int g{n}(void) {{ return f{n}(); }}" for n in range(12)
        }
        project.component(
            "user",
            users | {"CMakeLists.txt": CMAKE},
            needs=["units"],
            build_depends=["cmake", "ninja-build"],
            cmake={"generator": "Ninja"},
        )
        for jobs in (1, 2, 64):
            project.empty_cache(keep=["layers"])
            built = project.timed("build", "--no-reuse", "--jobs", jobs)[0]["components"].values()
            assert all(each["status"] == "built" and not each["reused"] for each in built)
            packages = [sha256_of(Path(each["artifacts"][0])) for each in built]
            found.add((*packages, *(each["key"] for each in built)))
            print(f"{jobs:2} jobs:", *(digest[:16] for digest in packages))
    print("the keys and the packages are", "the same" if len(found) == 1 else "NOT the same")
    return int(len(found) > 1)


if __name__ == "__main__":
    sys.exit(main())
