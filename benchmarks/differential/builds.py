"""The two sides of the test: rocstack with all its reuse, and plain builds that judge it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.differential.outputs import Output, normalised, read_folder, read_tar
from benchmarks.differential.project import COMPONENT, FLAKE, GRAPH, HELPER, Project
from rocstack import api
from rocstack.api.debian import audit
from rocstack.building.builder import Builder
from rocstack.execution.executor import RunRequest
from rocstack.model.audit import Audit
from rocstack.session import open_session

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
    """The side under test: one project folder through all edits, and one cache or two."""

    def __init__(self, folder: Path, cache: Path, second_cache: Path | None = None) -> None:
        self.folder = folder
        self.settings = api.Settings(cache_dir=cache)
        self._second_cache = second_cache
        if second_cache:
            (shared := folder.with_name("shared-cache")).mkdir()
            self.settings = replace(self.settings, shared_cache=str(shared), push=True)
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

    def audit(self, tree: Path) -> Audit:
        (result,) = audit([tree], settings=self.settings).values()
        if isinstance(result, api.RocstackError):
            raise result
        return result

    def change_machine(self) -> None:
        """From now on, earlier work comes only from the shared cache, if there is one."""
        if self._second_cache:
            self.settings = replace(self.settings, cache_dir=self._second_cache)

    def build(self, project: Project) -> Outcome:
        project.write(self.folder)
        return _past_flakes(lambda: self._build(project))

    def _build(self, project: Project) -> Outcome:
        results = api.build(api.load(GRAPH, self.folder), [COMPONENT], settings=self.settings)
        for failure in filter(None, (result.failure for result in results.values())):
            raise failure
        result = results[COMPONENT]
        assert result.built
        if result.status == "built":
            self.reused += result.to_json()["reused"]
        return Outcome(normalised(read_folder(result.built.build.tree), project.normalisers))

    def _derive(self, project: Project) -> api.Derivation:
        stack = api.load(GRAPH, self.folder)
        return api.derive(stack, [COMPONENT], settings=self.settings)[COMPONENT]


class Oracle:
    """Plain builds: no tracer, no reuse, nothing purged, and no look at the stored builds."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self._folder = folder
        self._outcomes: dict[str, Outcome] = {}
        self._settings = api.Settings(cache_dir=cache, reuse=False)

    def build(self, project: Project) -> Outcome:
        if (key := repr(replace(project, entries=sorted(project.entries)))) not in self._outcomes:
            # The order of the times is set here, and not left to rocstack's copy of the source.
            touches = [f"touch -d @$((SOURCE_DATE_EPOCH + 60)) {name}" for name in project.newer]
            steps = (*touches, *project.steps[:-1], project.steps[-1] + _PACK)
            replace(project, steps=steps).write(self._folder)
            self._outcomes[key] = _past_flakes(lambda: self._build(project))
        return self._outcomes[key]

    def _build(self, project: Project) -> Outcome:
        stack, log = api.load(GRAPH, self._folder), self._folder / "build.log"
        with open_session(self._settings) as workspace, workspace.cache.scratch() as output:
            builder = Builder(workspace, stack)
            if HELPER in project.entries:
                builder.build(stack.nodes[HELPER])
            request = RunRequest("trial", builder.spec(stack.nodes[COMPONENT]), traceable=False)
            if failure := workspace.executor.run(request, output, log).failure:
                raise failure.error
            packed = (output / "tree" / _PACKED).read_bytes()
        return Outcome(normalised(read_tar(packed), project.normalisers))


def _past_flakes(build: Callable[[], Outcome]) -> Outcome:
    """A failure that is not the project's own is raised, so that it never passes for a witness."""
    for tries_left in reversed(range(_MOST_TRIES)):
        try:
            return build()
        except api.RocstackError as error:
            if not error.log or error.kind in _MACHINE_FAULTS or not tries_left:
                raise
            if not _flaked(error):
                return Outcome(None, _complaint(error))
    raise AssertionError


def _flaked(error: api.RocstackError) -> bool:
    return bool(error.log) and FLAKE in Path(error.log).read_text(errors="replace")


def _complaint(error: api.RocstackError) -> str:
    return " | ".join([error.message, *error.evidence[-3:]])
