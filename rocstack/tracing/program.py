"""The tracer's program, brought into a root without being installed in it."""

from pathlib import Path

from rocstack.distro.plan import Plan
from rocstack.roots.roots import Roots
from rocstack.sandbox.protocol import Job, Mount
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError
from rocstack.util.keys import key_of

PROGRAM_DIR = "/.rocstack/tracer"
_SOURCES = Path(__file__).with_name("native")
_COMPILE = 'gcc $1 -pthread -Wall -Wextra -DMETHOD=\\"$0\\" -o tracer *.c && rm *.[ch]'
_FLAGS = "-O2 -static"


def tracer_program(cache: Cache, roots: Roots, flags: str = _FLAGS) -> Path:
    """The folder with the tracer, which the base's own compiler makes once."""
    sources = {path.name: path.read_text() for path in sorted(_SOURCES.glob("*.[ch]"))}
    # It goes into each command's key, so no record outlives the tracer that made it.
    method = key_of(sources)

    def compile_into(folder: Path) -> None:
        for name, text in sources.items():
            (folder / name).write_text(text)
        base = roots.root(Plan({}, {}, ()))
        with roots.sandbox.open(base, [Mount(folder, PROGRAM_DIR, writable=True)]) as session:
            outcome = session.run(Job(["sh", "-c", _COMPILE, method, flags], cwd=PROGRAM_DIR))
        if not outcome.ok:
            raise MachineError("cannot compile the tracer", evidence=outcome.stderr.splitlines())

    key = key_of([roots.base.architecture, roots.base.packages, _COMPILE, method, flags])
    return cache.ensure(Area.TOOLS, key, compile_into)
