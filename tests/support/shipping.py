"""A small library and a program that uses it, to package and to install."""

import subprocess

from support.needs import require_program

from rocstack.execution.machine import Settings
from rocstack.execution.workspace import workspace
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.sandbox.protocol import Job, Mount

TRIXIE = Container("debian-trixie", "debian", "trixie")
_LIBRARY_STEPS = [
    'lib="$DESTDIR$PREFIX/lib/$(cc -print-multiarch)"\n'
    "cc -shared -fPIC -Wl,-soname,libhsademo.so.1 -o libhsademo.so.1.0 demo.c\n"
    'install -D -m 644 -t "$lib" libhsademo.so.1.0\n'
    'ln -s libhsademo.so.1.0 "$lib/libhsademo.so.1"\n'
    'ln -s libhsademo.so.1 "$lib/libhsademo.so"\n'
    'install -D -m 644 -t "$lib/pkgconfig" demo.pc\n'
    'install -D -m 644 -t "$DESTDIR$PREFIX/include" demo.h'
]
PROGRAM = '#include <demo.h>\n#include <stdio.h>\nint main(void) { printf("%d\\n", answer()); }\n'


def add_library(project, answer=1, **keys):
    files = {
        "demo.c": f"int answer(void) {{ return {answer}; }}\n",
        "demo.h": "int answer(void);\n",
        "demo.pc": "prefix=/usr\nName: demo\nCflags: -I${prefix}/include\n",
    }
    project.component("demo", files, steps=_LIBRARY_STEPS, **keys)


def add_program(project, **keys):
    steps = ["cc -o tool tool.c -lhsademo", 'install -D -t "$DESTDIR$PREFIX/bin" tool']
    project.component("tool", {"tool.c": PROGRAM}, needs=["demo"], steps=steps, **keys)


def output_of(*argv):
    require_program(argv[0])
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def in_clean_root(cache, folder, script, packages=(), *, online=False):
    """Run a script as root, in the base and `packages`, with `folder` at /mnt."""
    with workspace(Settings(cache_dir=cache)) as opened:
        roots = opened.roots(TRIXIE)
        root = roots.root(roots.resolve(packages))
        settings = "\n".join(['APT::Sandbox::User "root";', *host.acquire_settings()])
        prelude = 'echo "$0" > /etc/apt/apt.conf.d/99test\n'
        if not online:
            prelude += "rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*\n"
        job = Job(["sh", "-ec", prelude + script, settings], host.proxy_env(), "/tmp", admin=True)
        with opened.sandbox.open(root, [Mount(folder, "/mnt")], network=online) as session:
            outcome = session.run(job)
    assert outcome.ok, outcome.stdout + outcome.stderr
    return outcome.stdout


def apt_installing(*packages):
    """The start of a script: apt learns of the repository at /mnt, and installs."""
    return (
        "echo 'deb [trusted=yes] file:/mnt ./' > /etc/apt/sources.list.d/ours.list\n"
        "apt-get update --error-on=any >&2\n"
        f"apt-get install --yes --no-install-recommends {' '.join(packages)} >&2\n"
    )
