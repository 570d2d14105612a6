"""A pipeline as a .gitlab-ci.yml."""

from rocstack.export.pipelines.jobs import CARRIED_FOLDER, KEPT_CACHE, RESULTS_FOLDER, Pipeline
from rocstack.graph.paths import transitive_reduction
from rocstack.util.units import parse_size

# GitLab's own default, and the limit of its hosted runners.
MOST_NEEDS = 50
LONGEST_JOB_SECONDS = 3 * 3600

_ON_A_MERGE_REQUEST = '$CI_PIPELINE_SOURCE == "merge_request_event"'
_ITS_BRANCH = '$CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS'
_ALWAYS = [{"when": "on_success"}]
_SINCE = 'SINCE="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}"'
# An overlay cannot be mounted on the container's own overlay; this is a volume.
WORK = "$CI_BUILDS_DIR/rocstack-work-$CI_CONCURRENT_ID"


def gitlab_pipeline(pipeline: Pipeline) -> dict[str, object]:
    document = _templates(pipeline) | (_for_merge_requests(pipeline) if pipeline.plans else {})
    if not pipeline.jobs:
        # GitLab fails a pipeline that has no job.
        document["nothing-has-changed"] = _placed(pipeline) | {"rules": _ALWAYS, "script": ["true"]}
    fitting = [_fit_artifact(parse_size(pipeline.artifact_limit))] if pipeline.carries else []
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
            "after_script": [pipeline.report(job), *pipeline.closing(), *fitting],
        }
    return document


def _for_merge_requests(pipeline: Pipeline) -> dict[str, object]:
    """A job that writes a pipeline for what has changed, and one that starts it."""
    written, rules = "rocstack-changed.yml", [{"if": _ON_A_MERGE_REQUEST}]
    return {
        "rocstack-plan": {
            **_placed(pipeline),
            "rules": rules,
            "variables": _cloning(pipeline, with_history=True),
            "before_script": [*pipeline.setup(), *pipeline.installation(), _SINCE],
            "script": [f"{pipeline.narrowing()} --output {written}"],
            "artifacts": {"paths": [written], "expire_in": "7 days"},
        },
        "rocstack-changed": {
            "stage": "build",
            "needs": ["rocstack-plan"],
            "rules": rules,
            "trigger": {
                "include": [{"artifact": written, "job": "rocstack-plan"}],
                "strategy": "depend",
            },
        },
    }


def _placed(pipeline: Pipeline) -> dict[str, object]:
    tags = {"tags": list(pipeline.runners)} if pipeline.runners else {}
    return {"stage": "build", "image": pipeline.image, "interruptible": True, **tags}


def _cloning(pipeline: Pipeline, *, with_history: bool) -> dict[str, str]:
    depth = {"GIT_DEPTH": "0"} if with_history else {}
    return depth | ({"GIT_SUBMODULE_STRATEGY": "recursive"} if pipeline.has_submodules else {})


def _templates(pipeline: Pipeline) -> dict[str, object]:
    carried, common = [CARRIED_FOLDER] if pipeline.carries else [], _placed(pipeline)
    if pipeline.is_narrowed:
        # A job with no rules would be left out of a merge request's pipeline.
        common["rules"] = _ALWAYS
    elif pipeline.runs_on_pull_requests:
        # A branch with an open merge request gets that pipeline, and not a second one.
        never = {"if": _ITS_BRANCH, "when": "never"}
        own = {"if": _ON_A_MERGE_REQUEST, "when": "never" if pipeline.plans else "on_success"}
        common["rules"] = [own, never, *_ALWAYS]
    if carried:
        common["artifacts"] = {"paths": carried, "expire_in": "7 days"}
    variables = {
        "WORK": WORK,
        "ROCSTACK_CACHE_DIR": f"{WORK}/cache",
        # Packing a large cache takes more than the usual five minutes.
        "RUNNER_AFTER_SCRIPT_TIMEOUT": "30m",
        **_cloning(pipeline, with_history=pipeline.needs_history),
    }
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
                _SINCE,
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
