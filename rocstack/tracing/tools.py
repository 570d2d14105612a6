"""The tracer and the compiler cache, brought into a root without being installed in it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rocstack.model.recipe import Step
from rocstack.model.relations import Relation
from rocstack.roots.roots import Roots
from rocstack.sandbox.protocol import Job, Mount
from rocstack.store.cache import Cache
from rocstack.store.survey import mark_used
from rocstack.util.errors import MachineError
from rocstack.util.files import remove_tree
from rocstack.util.keys import key_of

TOOL_PACKAGES = ("strace", "ccache")
_SHIM = Path(__file__).with_name("shim.c")
_TOOLS = "/.rocstack/tools"
_CONTROL = "/.rocstack/control"
_CCACHE = "/.rocstack/ccache"
_TRACES = "/.rocstack/traces"
# Each program comes with its own loader and libraries, so it asks nothing of the root.
_GATHER = rf"""
cd {_TOOLS}
mkdir lib
for program in /usr/bin/strace /usr/bin/ccache; do
    cp "$program" .
    ldd "$program" | awk '$2 == "=>" {{ print $3 }}' | xargs cp -L -t lib
done
cp -L "$(ldd /usr/bin/strace | awk '$1 ~ /^\// {{ print $1 }}')" ld.so
gcc -O2 -shared -fPIC -o shim.so shim.c
echo {_TOOLS}/shim.so > ld.so.preload
"""
_CCACHE_SETTINGS = f"""
cache_dir = {_CCACHE}
temporary_dir = /tmp/.rocstack-ccache
max_size = 0
depend_mode = true
inode_cache = false
stats = false
sloppiness = include_file_ctime, include_file_mtime
"""
_STRACE = (
    *(f"{_TOOLS}/ld.so", "--library-path", f"{_TOOLS}/lib", f"{_TOOLS}/strace"),
    # As a grandchild it does not hold the step up for a daemon that the build leaves behind.
    *("-D", "-f", "--seccomp-bpf", "-qq", "-y", "-e", "signal=none", "-e", "verbose=none"),
    *("-e", "trace=%file,fchdir,?fork,?vfork,clone,?clone3,exit,exit_group"),
)


def tools_folder(cache: Cache, roots: Roots) -> Path:
    plan = roots.resolve(map(Relation.on, TOOL_PACKAGES))

    def gather(folder: Path) -> None:
        (folder / "shim.c").write_bytes(_SHIM.read_bytes())
        with roots.sandbox.open(
            roots.root(plan), [Mount(folder, _TOOLS, writable=True)]
        ) as session:
            outcome = session.run(Job(["sh", "-ec", _GATHER]))
        if not outcome.ok:
            raise MachineError("cannot set up the tracer", evidence=outcome.stderr.splitlines())

    key = key_of([roots.versions(plan), _GATHER, _SHIM.read_text()])
    mark_used(folder := cache.ensure("tools", key, gather))
    return folder


class CompilerCache:
    """An instrument that reuses the objects in `objects`, except for the compiles in `bypass`."""

    _read_only = True

    def __init__(
        self, tools: Path, objects: Path, scratch: Path, bypass: Iterable[str] = ()
    ) -> None:
        control = scratch / "control"
        (control / "compile").mkdir(parents=True)
        for name in bypass:
            (control / "compile" / name).touch()
        mode = f"read_only_direct = {str(self._read_only).lower()}\n"
        (control / "ccache.conf").write_text(_CCACHE_SETTINGS + mode)
        objects.mkdir(exist_ok=True)
        self._objects = objects
        self.mounts = [
            Mount(tools, _TOOLS),
            Mount(tools / "ld.so.preload", "/etc/ld.so.preload"),
            Mount(control, _CONTROL),
            Mount(objects, _CCACHE, writable=not self._read_only),
        ]

    def command(self, number: int, step: Step) -> Sequence[str]:
        return step.argv

    def restart(self) -> None:
        # A hit would keep from the trace what that compile looked for.
        for entry in () if self._read_only else self._objects.iterdir():
            remove_tree(entry)


class Tracer(CompilerCache):
    """An instrument that traces every step, and fills `objects` for later trials."""

    _read_only = False

    def __init__(
        self, tools: Path, objects: Path, scratch: Path, bypass: Iterable[str] = ()
    ) -> None:
        super().__init__(tools, objects, scratch, bypass)
        self._folder = scratch / "traces"
        self._folder.mkdir()
        self._steps: dict[int, Step] = {}
        self.mounts.append(Mount(self._folder, _TRACES, writable=True))

    def command(self, number: int, step: Step) -> Sequence[str]:
        self._steps[number] = step
        # The shell, so that a missing program is looked for in the trace like any other file.
        return (
            *_STRACE,
            "-o",
            f"{_TRACES}/{number}",
            "/bin/sh",
            "-c",
            'exec "$@"',
            "sh",
            *step.argv,
        )

    def traces(self) -> list[tuple[Step, Path]]:
        """The steps that have run, with their traces. The build could have replaced those."""
        paths = [(step, self._folder / str(number)) for number, step in self._steps.items()]
        return [(step, path) for step, path in paths if not path.is_symlink() and path.is_file()]


class Retracer(Tracer):
    """A tracer that reuses the objects of an earlier build, and adds none."""

    _read_only = True
