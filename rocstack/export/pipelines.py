"""CI pipelines with a job a component, as the plain data of their YAML files."""

import hashlib
import re
import shlex
from dataclasses import dataclass
from math import ceil

from rocstack.graph.ordering import Edges, order, require_acyclic
from rocstack.graph.paths import transitive_reduction
from rocstack.store.remote import TOKEN_VARIABLE

CARRIED_FOLDER = "rocstack-shared"
GITLAB_NEEDS_LIMIT = 50
HOST_PACKAGES = "bubblewrap ca-certificates git mmdebstrap mount patch python3-venv xz-utils"
_VENV = "/opt/rocstack"


@dataclass(frozen=True)
class Pipeline:
    """With no `shared_cache`, results travel from job to job in a folder, as artifacts."""

    title: str
    edges: Edges
    # The words of each job's command line before the command's name, and after the component's.
    leading: tuple[str, ...] = ()
    trailing: tuple[str, ...] = ()
    verify: bool = False
    shared_cache: str | None = None
    install: str = "."
    image: str = "debian:trixie"
    runners: tuple[str, ...] = ()
    timeout_seconds: float = 6 * 3600

    @property
    def minutes(self) -> int:
        return max(1, ceil(self.timeout_seconds / 60))

    def setup(self) -> list[str]:
        return [
            "apt-get update",
            f"apt-get install -y --no-install-recommends {HOST_PACKAGES}",
        ]

    def installation(self) -> list[str]:
        return [
            f"python3 -m venv {_VENV}",
            shlex.join([f"{_VENV}/bin/pip", "install", "--", self.install]),
        ]

    def script(self, name: str) -> list[str]:
        def line(verb: str, *extra: str) -> str:
            cache = ("--shared-cache", self.shared_cache or CARRIED_FOLDER)
            program = f"{_VENV}/bin/rocstack"
            return shlex.join([program, *self.leading, verb, name, *self.trailing, *cache, *extra])

        return [
            *([] if self.shared_cache else [f"mkdir -p {CARRIED_FOLDER}"]),
            line("build", "--push"),
            *([line("verify")] if self.verify else []),
        ]


def job_id(name: str) -> str:
    """An id that both services accept, and that no other component's name gives."""
    safe = re.sub(r"[^a-z0-9_-]", "_", name)[:70]
    if safe == name:
        return f"build-{name}"
    return f"build_{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def github_workflow(pipeline: Pipeline) -> dict[str, object]:
    require_acyclic(pipeline.edges)
    # A fork's pull request gets no secrets, and must not write to a cache that others trust.
    events = ["push", *([] if pipeline.shared_cache else ["pull_request"]), "workflow_dispatch"]
    return {
        "name": pipeline.title,
        "on": events,
        "permissions": {"contents": "read"},
        "jobs": {job_id(name): _github_job(pipeline, name) for name in order(pipeline.edges).order},
    }


def _github_job(pipeline: Pipeline, name: str) -> dict[str, object]:
    needs = [job_id(need) for need in sorted(pipeline.edges[name])]
    # An overlay cannot be mounted on the container's own overlay; RUNNER_TEMP is the host's.
    script = ['export ROCSTACK_CACHE_DIR="$RUNNER_TEMP/rocstack"', *pipeline.script(name)]
    work: list[dict[str, object]] = [_github_run(f"Build {name}", script)]
    if pipeline.shared_cache:
        work[0]["env"] = {TOKEN_VARIABLE: f"${{{{ secrets.{TOKEN_VARIABLE} }}}}"}
    else:
        downloads: list[dict[str, object]] = [
            {"uses": "actions/download-artifact@v4", "with": {"name": need, "path": CARRIED_FOLDER}}
            for need in needs
        ]
        upload = {
            "name": job_id(name),
            "path": CARRIED_FOLDER,
            "include-hidden-files": True,
            "overwrite": True,
            "retention-days": 7,
        }
        work = [*downloads, *work, {"uses": "actions/upload-artifact@v4", "with": upload}]
    return {
        "name": name,
        **({"needs": needs} if needs else {}),
        "runs-on": list(pipeline.runners) or "ubuntu-24.04",
        "timeout-minutes": pipeline.minutes,
        "container": {"image": pipeline.image, "options": "--privileged"},
        "steps": [
            _github_run("Install the host's tools", pipeline.setup()),
            {"uses": "actions/checkout@v4", "with": {"persist-credentials": False}},
            _github_run("Install rocstack", pipeline.installation()),
            *work,
        ],
    }


def _github_run(title: str, lines: list[str]) -> dict[str, object]:
    # GitHub expands ${{ }} before the shell starts. Such text is always inside single quotes.
    return {"name": title, "run": "".join(f"{line}\n" for line in lines).replace("${{", "$''{{")}


def gitlab_pipeline(pipeline: Pipeline) -> dict[str, object]:
    require_acyclic(pipeline.edges)
    shared: dict[str, object] = {"stage": "build", "image": pipeline.image, "interruptible": True}
    if pipeline.runners:
        shared["tags"] = list(pipeline.runners)
    if not pipeline.shared_cache:
        shared["artifacts"] = {"paths": [CARRIED_FOLDER], "expire_in": "7 days"}
    document: dict[str, object] = {
        ".rocstack": shared,
        ".rocstack-build": {
            "extends": ".rocstack",
            "timeout": f"{pipeline.minutes} minutes",
            # An overlay cannot be mounted on the container's own overlay; this is a volume.
            "variables": {"ROCSTACK_CACHE_DIR": "$CI_BUILDS_DIR/rocstack-cache"},
            "before_script": pipeline.setup() + pipeline.installation(),
        },
    }
    edges = pipeline.edges
    crowded = {name for name in edges if len(edges[name]) > GITLAB_NEEDS_LIMIT}
    reduced = transitive_reduction(edges) if crowded else edges
    for name in order(edges).order:
        needs = [job_id(need) for need in sorted((reduced if name in crowded else edges)[name])]
        # Past the limit, a job that does nothing waits for some and hands their artifacts on.
        while len(needs) > GITLAB_NEEDS_LIMIT:
            gatherer = f"gather-{len(needs)}-for-{job_id(name)}"
            group, needs = needs[:GITLAB_NEEDS_LIMIT], [*needs[GITLAB_NEEDS_LIMIT:], gatherer]
            document[gatherer] = {"extends": ".rocstack", "needs": group, "script": ["true"]}
        document[job_id(name)] = {
            "extends": ".rocstack-build",
            "needs": needs,
            "script": pipeline.script(name),
        }
    return document
