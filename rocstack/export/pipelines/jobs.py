"""A pipeline's jobs and their shell commands, which are the same on every service.

The commands expect WORK, a folder outside the checkout on a file system that is no overlay, and
SINCE, the commit that a pull request starts from, or nothing.
"""

import hashlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

from rocstack.graph.ordering import closure, order, require_acyclic, restrict
from rocstack.model.gpu import check_targets
from rocstack.model.stack import Component, Stack
from rocstack.sandbox.host import keyring_package
from rocstack.store.areas import Area
from rocstack.store.cache import LOCKS, SCRATCH
from rocstack.util.errors import BuildError, InputError

# In the checkout, where the services look for them; but only before and after the work, since the
# checkout may be a component's source.
CARRIED_FOLDER = "rocstack-shared"
RESULTS_FOLDER = "rocstack-out"
KEPT_CACHE = "rocstack-cache.tar"

_HOST_PACKAGES = "bubblewrap ca-certificates git mmdebstrap mount patch python3-venv xz-utils zstd"
VENV = "/opt/rocstack"
# Roots do not survive an archive, and the index has to be today's. The rest is soon made again.
_NOT_KEPT = (
    *(Area.BASES, Area.LAYERS, Area.CURRENT, Area.INDEXES),
    *(Area.SOURCES, Area.WORK, Area.LOGS, LOCKS, SCRATCH),
)


@dataclass(frozen=True)
class PipelineJob:
    """The job of one component, or with None of all; for one row of the GPU matrix, or for all."""

    component: str | None
    gpu: str | None = None
    needs: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return job_id(self.component, self.gpu) if self.component else "build"

    @property
    def title(self) -> str:
        return f"{self.component} ({self.gpu})" if self.gpu else self.component or "build"


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """A graph's jobs, needs first, and the options of `rocstack ci` that they were made with."""

    service: str = "gitlab"
    graph: str
    jobs: Sequence[PipelineJob] = ()
    names: tuple[str, ...] = ()
    matrix: tuple[str, ...] = ()
    is_single: bool = False
    # Whether it has jobs only for what has changed.
    is_narrowed: bool = False
    # What pip installs to get rocstack.
    install: str
    timeout_seconds: float
    distribution: str = "debian"
    # The words of each command line before the command's name, and after the component's.
    leading: tuple[str, ...] = ()
    trailing: tuple[str, ...] = ()
    test: bool = True
    verify: bool = False
    package_format: str = "deb"
    shared_cache: str | None = None
    # GitLab's own default.
    artifact_limit: str = "100M"
    image: str = "debian:trixie"
    runners: tuple[str, ...] = ()
    has_submodules: bool = False

    @property
    def carries(self) -> bool:
        """Whether builds travel from job to job as artifacts."""
        return not self.shared_cache and not self.is_single

    @property
    def plans(self) -> bool:
        """Whether a first job decides which of the others a pull request needs."""
        return self.runs_on_pull_requests and not self.is_single and not self.is_narrowed

    @property
    def needs_history(self) -> bool:
        return self.verify or self.is_single

    @property
    def minutes(self) -> int:
        return max(1, ceil(self.timeout_seconds / 60))

    @property
    def runs_on_pull_requests(self) -> bool:
        """Nothing can keep their code from writing to a cache that is a folder."""
        return not self.shared_cache or bool(re.match("(?i)https?://", self.shared_cache))

    def setup(self) -> list[str]:
        packages = f"{_HOST_PACKAGES} {keyring_package(self.distribution)} distro-info-data"
        return [
            "apt-get update",
            f"DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends {packages}",
        ]

    def installation(self) -> list[str]:
        return [
            # The checkout may belong to the runner's user, and the job is root.
            'git config --global --add safe.directory "$PWD"',
            f"python3 -m venv {VENV}",
            shlex.join([f"{VENV}/bin/pip", "install", "--", self.install]),
        ]

    def opening(self) -> list[str]:
        """Take what the service has brought out of the checkout."""
        return [
            f'rm -rf "$WORK" {RESULTS_FOLDER}',
            f'mkdir -p "$WORK/cache" "$WORK/out" {CARRIED_FOLDER}',
            f'mv {CARRIED_FOLDER} "$WORK/shared"',
            f'if [ -f {KEPT_CACHE} ] && ! tar -xf {KEPT_CACHE} -C "$WORK/cache"; then '
            'rm -rf "$WORK/cache"; fi',
            f"rm -f {KEPT_CACHE}",
        ]

    def script(self, job: PipelineJob) -> list[str]:
        cache = push = ""
        if self.shared_cache:
            cache = f" --shared-cache {shlex.quote(self.shared_cache)}"
            push = ' $([ -n "$SINCE" ] || echo --push)'
        elif self.carries:
            cache, push = ' --shared-cache "$WORK/shared"', " --push"
        how = " --test" * self.test + " --keep-going" * self.is_single
        packages = f'--format {self.package_format} --output "$WORK/out/packages"'
        checks = '--junit "$WORK/out/junit/verify.xml" ${SINCE:+--changed-since "$SINCE"}'
        choosing = [
            f"DUE={shlex.quote(' '.join(self.names))}",
            f'if [ -n "$SINCE" ]; then DUE=$({self.listing_changes()}); fi',
            'if [ -n "$SINCE" ] && [ -z "$DUE" ]; then echo "Nothing has changed."; exit 0; fi',
        ]
        return [
            *(choosing if self.is_single else ()),
            f'{self._command("build", job)}{how}{cache}{push} --junit "$WORK/out/junit/build.xml"',
            f"{self._command('package', job)}{cache} {packages}",
            *([f"{self._command('verify', job)}{cache} {checks}"] if self.verify else ()),
        ]

    def listing_changes(self) -> str:
        """The command that prints the components to build since the commit SINCE."""
        rows = (f"--gpu-matrix={row}" for row in self.matrix)
        command = self._rocstack("ci", self.service, *self.names, *rows)
        return f'{command} --changed-since "$SINCE" --list'

    def narrowing(self) -> str:
        """The command that writes this pipeline again, for what has changed since SINCE."""
        options = [
            *("--install", self.install, "--image", self.image, "--format", self.package_format),
            *("--timeout", f"{self.minutes}m", "--artifact-limit", self.artifact_limit),
            *(("--shared-cache", self.shared_cache) if self.shared_cache else ()),
            *(f"--gpu-matrix={row}" for row in self.matrix),
            *(f"--runner={label}" for label in self.runners),
            *(["--verify"] * self.verify + ["--no-test"] * (not self.test)),
        ]
        command = self._rocstack("ci", self.service, *self.names)
        return f'{command} {shlex.join(options)} --changed-since "$SINCE"'

    def report(self, job: PipelineJob) -> str:
        names = [job.component] if job.component else self.names
        command = self._rocstack("report", *names, gpu=job.gpu)
        return f'{command} --output "$WORK/out/report.html" || true'

    def closing(self) -> list[str]:
        """Leave the results and the cache in the checkout, however the job went."""
        left_out = " ".join(f"--exclude=./{area}" for area in _NOT_KEPT)
        return [
            '[ ! -d "$WORK/cache/logs" ] || cp -r "$WORK/cache/logs" "$WORK/out"',
            # A runner may bring the needs' artifacts once more, and mv would move into them.
            f"rm -rf {RESULTS_FOLDER} {CARRIED_FOLDER}",
            f'mv "$WORK/out" {RESULTS_FOLDER}',
            # The distribution's packages are in the kept cache, and too large to hand on.
            'rm -f "$WORK"/shared/*.deb "$WORK"/shared/*.deb.done',
            f'mv "$WORK/shared" {CARRIED_FOLDER}',
            f"{VENV}/bin/rocstack cache prune --older-than 14d || true",
            f'tar -cf {KEPT_CACHE} -C "$WORK/cache" {left_out} .',
        ]

    def _command(self, verb: str, job: PipelineJob) -> str:
        if job.component:
            return self._rocstack(verb, job.component, gpu=job.gpu)
        return f"{self._rocstack(verb)} $DUE"

    def _rocstack(self, *words: str, gpu: str | None = None) -> str:
        options = ["--graph", self.graph, *self.trailing, *(("--gpu", gpu) if gpu else ())]
        return shlex.join([f"{VENV}/bin/rocstack", *self.leading, *words, *options])


def plan_jobs(stack: Stack, names: Sequence[str], row: str | None = None) -> list[PipelineJob]:
    """With a `row` of the GPU matrix, what has GPU code or stands on some gets that row's job."""
    wanted = closure(stack.edges(), stack.select(names))
    built = {name: node for name in wanted if isinstance(node := stack.nodes[name], Component)}
    if not built:
        hint = "the distribution provides all of these; add --build NAME"
        raise InputError("there is nothing to build", hint=hint)
    edges = restrict(wanted, built)
    require_acyclic(edges)
    rows: dict[str, str | None] = {}
    for name in order(edges).order:
        if row and (gpu := built[name].gpu):
            _check_targets(name, stack.targets(gpu), gpu.supported)
        is_by_gpu = built[name].gpu or name in stack.goes_without or any(map(rows.get, edges[name]))
        rows[name] = row if is_by_gpu else None
    if row and not any(rows.values()):
        hint = "leave out --gpu-matrix, or give a manifest the key 'gpu'"
        raise InputError(
            f"none of these components has GPU code for {row}", kind="usage", hint=hint
        )
    return [
        PipelineJob(name, own, tuple(job_id(need, rows[need]) for need in sorted(edges[name])))
        for name, own in rows.items()
    ]


def only(jobs: Sequence[PipelineJob], components: Sequence[str]) -> list[PipelineJob]:
    """The jobs of these components. They take the rest from a cache, or build it themselves."""
    kept = {job.id: job for job in jobs if job.component in components}
    return [
        replace(job, needs=tuple(need for need in job.needs if need in kept))
        for job in kept.values()
    ]


def job_id(name: str, gpu: str | None = None) -> str:
    """An id that both services accept, and that no other job has."""
    whole = f"{name} {gpu}" if gpu else name
    safe = re.sub(r"[^a-z0-9_-]", "_", whole)[:70]
    if safe == whole:
        return f"build-{name}"
    return f"build_{safe}-{hashlib.sha256(whole.encode()).hexdigest()[:8]}"


def _check_targets(name: str, targets: Sequence[str], supported: Sequence[str]) -> None:
    try:
        check_targets(name, targets, supported)
    except BuildError as error:
        raise InputError(error.message, kind=error.kind, hint=error.hint) from None
