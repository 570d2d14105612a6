"""A project that the first release has built, derived, shared and installed, with its own code."""

import json
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from support.caches import SHARED_AREAS, empty_cache
from support.project import Project
from support.released import released_rocstack

# Both compiles have the same command and headers, so the release's compiler cache mixes them up.
SOURCES = {
    "show.c": r"""
        #include <stdio.h>
        asm(".section .rodata\npayload: .incbin \"payload\"\n.byte 0\n.text");
        extern const char payload[];
        int main(void) { return fputs(payload, stdout) < 0; }
    """,
    "make.sh": """
        for name in first second; do
          printf $name | xxd -p | xxd -p -r >payload
          gcc -MD -c show.c -o show.o
          gcc show.o -o $name
          install -D $name "$DESTDIR/usr/bin/$name"
        done
    """,
}


def _questions(output):
    return {
        "derive": ["derive"],
        "verify": ["verify"],
        "build": ["build"],
        "package": ["package", "demo", "--format", "deb", "--output", output],
        "why": ["why", "demo", "xxd"],
        "status": ["status"],
        "list": ["list"],
        "show": ["show", "demo"],
        "report": ["report", "-o", output / "report.html"],
        "install": ["install", "demo"],
    }


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release") / "code"
    return SimpleNamespace(folder=folder, run=released_rocstack(folder))


@pytest.fixture(scope="session")
def caches():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def left(release, warm_cache, caches, tmp_path_factory):
    """What the release left. Tests work on a `copy()`; `documents` has its commands' JSON."""
    top = tmp_path_factory.mktemp("released")
    project = Project(top / "project", caches.enter_context(empty_cache(warm_cache)))
    steps = ["sh -e make.sh", 'mkdir -m 700 "$DESTDIR/usr/private"']
    project.component("demo", SOURCES, build_depends=["xxd"], steps=steps)
    project.run("check")

    def run(*arguments):
        there = ("-C", project.folder, "--graph", "test")
        env = {"ROCSTACK_CACHE_DIR": project.cache}
        return json.loads(release.run(*there, *arguments, "--json", env=env))

    def copy():
        cache = caches.enter_context(empty_cache(warm_cache))
        copied = Project(tmp_path_factory.mktemp("copy") / "project", cache)
        copied.graph = project.graph
        shutil.copytree(project.folder, copied.folder, dirs_exist_ok=True)
        for area in {path.name for path in project.cache.iterdir()} - set(SHARED_AREAS):
            shutil.copytree(project.cache / area, cache / area, symlinks=True)
        return copied

    documents = {name: run(*words) for name, words in _questions(top / "packages").items()}
    run("status", "--write")
    run("build", "--shared-cache", top / "shared", "--push")
    return SimpleNamespace(documents=documents, shared=top / "shared", copy=copy)


@pytest.fixture(scope="session")
def remade(left):
    """The same commands, run by today's code on what the release left."""
    project = left.copy()
    questions = _questions(project.folder / "packages")
    results = {name: project.run(*words, "--json") for name, words in questions.items()}
    return SimpleNamespace(project=project, results=results)
