"""The packages that projects draw on. They are few and small, so that projects share roots."""

from dataclasses import dataclass

from benchmarks.differential.project import HELPER


@dataclass(frozen=True)
class Tool:
    """A program in /usr/bin, named as its package is. `pipeline` copies a number through it."""

    package: str
    pipeline: str = "{program}"

    @property
    def path(self) -> str:
        return f"/usr/bin/{self.package}"

    def copying(self, program: str | None = None) -> str:
        return self.pipeline.format(program=program or self.package)


@dataclass(frozen=True)
class Library:
    """A -dev package, with a header, a name for `-l` and a function of the library."""

    package: str
    header: str
    name: str
    function: str


TOOLS = (Tool("bc"), Tool("m4"), Tool("xxd", "{program} -p | {program} -r -p"))
# Its program comes from a component of the graph, so it is listed in `needs`.
HELPER_TOOL = Tool(HELPER)
HELPER_PROGRAMS = ("#!/bin/sh\nexec cat\n", "#!/bin/sh\nexec tr 2468 4682\n")
ZLIB = Library("zlib1g-dev", "zlib.h", "z", "zlibVersion")
# It depends on zlib1g-dev.
LIBELF = Library("libelf-dev", "libelf.h", "elf", "elf_errno")
LIBRARIES = (ZLIB, LIBELF, Library("libnuma-dev", "numa.h", "numa", "numa_max_node"))
