"""A pipeline as a .gitlab-ci.yml."""

from rocstack.export.pipelines.jobs import CARRIED_FOLDER, KEPT_CACHE, RESULTS_FOLDER, Pipeline
from rocstack.graph.paths import transitive_reduction

# GitLab's own defaults, and the limit of its hosted runners.
MOST_NEEDS = 50
LARGEST_ARTIFACT_BYTES = 100 << 20
LONGEST_JOB_SECONDS = 3 * 3600

_ON_A_MERGE_REQUEST = '$CI_PIPELINE_SOURCE == "merge_request_event"'
_ITS_BRANCH = '$CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS'
# An overlay cannot be mounted on the container's own overlay; this is a volume.
WORK = "$CI_BUILDS_DIR/rocstack-work-$CI_CONCURRENT_ID"


def gitlab_pipeline(
    pipeline: Pipeline, artifact_bytes: int = LARGEST_ARTIFACT_BYTES
) -> dict[str, object]:
    document = _templates(pipeline)
    fitting = [] if pipeline.shared_cache else [_fit_artifact(artifact_bytes)]
    edges = {job.id: job.needs for job in pipeline.jobs}
    crowded = {name for name in edges if len(edges[name]) > MOST_NEEDS}
    reduced = transitive_reduction(edges) if crowded else edges
    for job in pipeline.jobs:
        needs = sorted(reduced[job.id]) if job.id in crowded else list(job.needs)
        # Past the limit, a job that does nothing waits for some and hands their artifacts on.
        while len(needs) > MOST_NEEDS:
            gatherer = f"gather-{len(needs)}-for-{job.id}"
            group, needs = needs[:MOST_NEEDS], [*needs[MOST_NEEDS:], gatherer]
            script = [f"rm -rf {RESULTS_FOLDER}", *fitting]
            document[gatherer] = {"extends": ".rocstack", "needs": group, "script": script}
        document[job.id] = {
            "extends": ".rocstack-build",
            "needs": needs,
            "cache": {"key": f"rocstack-{pipeline.graph}-{job.id}"},
            "script": pipeline.script(job),
            "after_script": pipeline.closing(job) + fitting,
        }
    return document


def _templates(pipeline: Pipeline) -> dict[str, object]:
    carried = [] if pipeline.shared_cache else [CARRIED_FOLDER]
    common: dict[str, object] = {"stage": "build", "image": pipeline.image, "interruptible": True}
    if pipeline.runners:
        common["tags"] = list(pipeline.runners)
    if pipeline.runs_on_pull_requests:
        # A branch with an open merge request gets that pipeline, and not a second one.
        never = {"if": _ITS_BRANCH, "when": "never"}
        common["rules"] = [{"if": _ON_A_MERGE_REQUEST}, never, {"when": "on_success"}]
    if carried:
        common["artifacts"] = {"paths": carried, "expire_in": "7 days"}
    variables = {
        "WORK": WORK,
        "ROCSTACK_CACHE_DIR": f"{WORK}/cache",
        # Packing a large cache takes more than the usual five minutes.
        "RUNNER_AFTER_SCRIPT_TIMEOUT": "30m",
        **({"GIT_DEPTH": "0"} if pipeline.verify else {}),
        **({"GIT_SUBMODULE_STRATEGY": "recursive"} if pipeline.has_submodules else {}),
    }
    since = 'SINCE="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}"'
    return {
        ".rocstack": common,
        ".rocstack-build": {
            "extends": ".rocstack",
            "timeout": f"{pipeline.minutes} minutes",
            "variables": variables,
            "cache": {"paths": [KEPT_CACHE], "when": "always"},
            "artifacts": {
                "when": "always",
                "paths": [RESULTS_FOLDER, *carried],
                "reports": {"junit": f"{RESULTS_FOLDER}/junit/*.xml"},
                "expire_in": "7 days",
            },
            "before_script": [
                *pipeline.setup(),
                *pipeline.installation(),
                *pipeline.opening(),
                since,
            ],
        },
    }


def _fit_artifact(most: int) -> str:
    """An artifact that is too large fails its job. A later job can build what it is not given."""
    folders = f"{RESULTS_FOLDER} {CARRIED_FOLDER}"
    return (
        f'if [ "$(du -bc {folders} 2> /dev/null | tail -n 1 | cut -f 1)" -gt {most} ]; then '
        "echo 'Too large to hand on, so later jobs build this again; see rocstack ci --help.'; "
        f"rm -rf {CARRIED_FOLDER}; fi"
    )
