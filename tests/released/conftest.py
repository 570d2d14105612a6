"""Projects that the releases have built, derived, audited, shared and installed."""

import json
import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from support.caches import empty_cache
from support.project import Project
from support.released import RELEASES, questions, unpack_release


@pytest.fixture(scope="session", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="session")
def unpack(warm_cache, tmp_path_factory):
    """Gives a new copy of what a release left. `documents` has its commands' JSON."""

    def copy(release):
        top = tmp_path_factory.mktemp("released")
        project = Project(top / "project", caches.enter_context(empty_cache(warm_cache)))
        project.graph["components"]["demo"] = "1.0"
        unpack_release(release, top, project.cache)
        # No release looked at the order of a folder's file times.
        os.utime(project.folder / "sources/demo/demo.c", (1e9, 1e9))
        documents = json.loads((top / "documents.json").read_text())
        method = RELEASES[release]
        return SimpleNamespace(top=top, project=project, method=method, documents=documents)

    with ExitStack() as caches:
        yield copy


@pytest.fixture
def left(unpack, release):
    return unpack(release)


@pytest.fixture(scope="session")
def remade(unpack, release):
    """What the release left, after today's code has answered the same commands."""
    left = unpack(release)
    env = {"ROCSTACK_SHARED_CACHE": left.top / "shared"}
    asked = questions(left.top, left.method).items()
    left.results = {name: left.project.run(*words, "--json", env=env) for name, words in asked}
    return left
