"""The two sides of the test: rocstack with all its reuse, and plain builds that judge it."""

import os
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks.differential.outputs import Output, normalised, read_folder, read_tar
from benchmarks.differential.project import COMPONENT, FLAKE, GRAPH, Project
from rocstack import api

# A flaky step fails one build in four.
_MOST_TRIES = 12
_MACHINE_FAULTS = ("out-of-memory", "disk-full", "timeout", "network")
_PACKED = "output.tar"
# One file in place of the tree: neither the store nor the packaging can change what is in it.
_PACK = f"""
cd "$DESTDIR"; tar -cf /tmp/{_PACKED} .
chmod -R u+w .; find . -mindepth 1 -delete; mv /tmp/{_PACKED} .
"""


class Outcome(NamedTuple):
    """A build's normalised output, or else why it failed."""

    output: Output | None
    failure: str = ""


class Subject:
    """The side under test: one project folder and one cache, through all edits."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder = folder
        self.settings = api.Settings(cache_dir=cache)
        # Commands that the builds replayed in place of running them.
        self.reused = 0

    def derive(self, project: Project) -> api.Derivation:
        """Where the planted flakiness ends a derivation it is started again, as a user would."""
        project.write(self.folder)
        for _ in range(_MOST_TRIES - 1):
            try:
                return self._derive(project)
            except api.RocstackError as error:
                if not _flaked(error):
                    raise
        return self._derive(project)

    def build(self, project: Project) -> Outcome:
        with _recording(project):
            result = _build(project, self.folder, self.settings)
        if result.status == "built":
            self.reused += result.to_json()["reused"]
        if result.failure:
            return Outcome(None, _complaint(result.failure))
        return Outcome(normalised(read_folder(_tree(result)), project.normalisers))

    def _derive(self, project: Project) -> api.Derivation:
        with _recording(project):
            return api.derive(api.load(GRAPH, self.folder), settings=self.settings)[COMPONENT]


class Oracle:
    """Plain builds: no tracer, no reuse, nothing purged, and a cache that no derivation touches."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self._folder = folder
        self._outcomes: dict[str, Outcome] = {}
        self._settings = api.Settings(cache_dir=cache, reuse=False)

    def build(self, project: Project) -> Outcome:
        if (key := repr(project)) not in self._outcomes:
            self._outcomes[key] = self._build(project)
        return self._outcomes[key]

    def _build(self, project: Project) -> Outcome:
        packing = replace(project, steps=(*project.steps[:-1], project.steps[-1] + _PACK))
        result = _build(packing, self._folder, self._settings)
        if result.failure:
            return Outcome(None, _complaint(result.failure))
        output = read_tar((_tree(result) / _PACKED).read_bytes())
        return Outcome(normalised(output, project.normalisers))


def _build(project: Project, folder: Path, settings: api.Settings) -> api.BuildResult:
    """A failure that is not the project's own is raised, so that it never passes for a witness."""
    project.write(folder)
    for _ in range(_MOST_TRIES):
        result = api.build(api.load(GRAPH, folder), settings=settings)[COMPONENT]
        if not result.failure or not _flaked(result.failure):
            break
    failure = result.failure
    if failure and (_flaked(failure) or not failure.log or failure.kind in _MACHINE_FAULTS):
        raise failure
    return result


def _recording(project: Project) -> AbstractContextManager[object]:
    floor = {"ROCSTACK_REUSE_FLOOR_MS": "0"} if project.records_all else {}
    return mock.patch.dict(os.environ, floor)


def _tree(result: api.BuildResult) -> Path:
    assert result.built
    return result.built.build.tree


def _flaked(error: api.RocstackError) -> bool:
    return bool(error.log) and FLAKE in Path(error.log).read_text(errors="replace")


def _complaint(error: api.RocstackError) -> str:
    return " | ".join([error.message, *error.evidence[-3:]])
