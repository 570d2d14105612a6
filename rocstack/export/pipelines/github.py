"""A pipeline as a workflow of GitHub Actions."""

from rocstack.export.pipelines.jobs import (
    CARRIED_FOLDER,
    KEPT_CACHE,
    RESULTS_FOLDER,
    Pipeline,
    PipelineJob,
)
from rocstack.store.remote import TOKEN_VARIABLE

Step = dict[str, object]

LONGEST_JOB_SECONDS = 6 * 3600
LARGEST_FILE_BYTES = 500_000
# An overlay cannot be mounted on the container's own overlay; RUNNER_TEMP is the host's.
_WORK = 'export WORK="$RUNNER_TEMP/rocstack" ROCSTACK_CACHE_DIR="$RUNNER_TEMP/rocstack/cache"'
_EVEN_AFTER_A_FAILURE: Step = {"if": "${{ !cancelled() }}"}
_JOB = "${{ github.job }}"
# A pull request's branch is pushed too, and that run must not build everything either.
_IS_A_PROPOSAL = (
    "github.event_name == 'pull_request' || (github.event_name == 'push'"
    " && github.ref_type == 'branch' && !github.ref_protected"
    " && github.ref_name != github.event.repository.default_branch)"
)
_BASE = (
    "${{ github.event.pull_request.base.sha"
    " || format('origin/{0}', github.event.repository.default_branch) }}"
)


def github_workflow(pipeline: Pipeline) -> dict[str, object]:
    """Jobs share the very objects that they have in common, so that YAML can alias them."""
    pull_requests = ["pull_request"] if pipeline.runs_on_pull_requests else []
    before, after = _common_steps(pipeline)
    machine: dict[str, object] = {
        "runs-on": list(pipeline.runners) or "ubuntu-24.04",
        "timeout-minutes": pipeline.minutes,
        "container": {"image": pipeline.image, "options": "--privileged"},
    }
    jobs = {"plan": machine | _plan(pipeline)} if pipeline.plans else {}
    opening, env = _run("Set up the cache", [_WORK, *pipeline.opening()]), _env(pipeline)
    for job in pipeline.jobs:
        build = _run("Build and test", [_WORK, *pipeline.script(job)]) | {"env": env}
        report = _run("Write the report", [_WORK, pipeline.report(job)]) | _EVEN_AFTER_A_FAILURE
        steps = [*before, *_receiving(pipeline, job), opening, build, report, *after]
        jobs[job.id] = {"name": job.title, **_when(pipeline, job), **machine, "steps": steps}
    return {
        "name": f"rocstack {pipeline.graph}",
        "on": ["push", *pull_requests, "workflow_dispatch"],
        "permissions": {"contents": "read"},
        "jobs": jobs,
    }


def _plan(pipeline: Pipeline) -> dict[str, object]:
    lines = [
        'SINCE=$(git merge-base "$BASE" HEAD)',
        f"DUE=$({pipeline.listing_changes()})",
        """echo "due=,$(printf '%s,' $DUE)" >> "$GITHUB_OUTPUT\"""",
    ]
    find = _run("Find what has changed", lines) | {"id": "find", "env": {"BASE": _BASE}}
    return {
        "if": _IS_A_PROPOSAL,
        "outputs": {"due": "${{ steps.find.outputs.due }}"},
        "steps": [*_installing(pipeline, with_history=True), find],
    }


def _when(pipeline: Pipeline, job: PipelineJob) -> dict[str, object]:
    if not pipeline.plans:
        return {"needs": list(job.needs)} if job.needs else {}
    is_listed = f"contains(needs.plan.outputs.due, ',{job.component},')"
    is_due = f"needs.plan.result == 'skipped' || {is_listed}"
    return {
        "needs": ["plan", *job.needs],
        # Without the first two, a job would be skipped whenever one that it needs is.
        "if": f"${{{{ !cancelled() && !failure() && ({is_due}) }}}}",
    }


def _installing(pipeline: Pipeline, *, with_history: bool) -> list[Step]:
    checkout: Step = {"persist-credentials": False}
    checkout |= {"fetch-depth": 0} if with_history else {}
    checkout |= {"submodules": "recursive"} if pipeline.has_submodules else {}
    return [
        _run("Install the host's tools", pipeline.setup()),
        _use("checkout@v6", checkout),
        _run("Install rocstack", pipeline.installation()),
    ]


def _common_steps(pipeline: Pipeline) -> tuple[list[Step], list[Step]]:
    """Those before a job's own steps, and those after them."""
    # A cache cannot be replaced, so each run saves its own and restores the newest.
    prefix = f"rocstack:{pipeline.graph}:{_JOB}:"
    cache = {"path": KEPT_CACHE, "key": prefix + "${{ github.run_id }}-${{ github.run_attempt }}"}
    before = [
        *_installing(pipeline, with_history=pipeline.needs_history),
        _use("cache/restore@v5", {**cache, "restore-keys": prefix}),
    ]
    after = [
        _run("Collect the results", [_WORK, *pipeline.closing()]) | _EVEN_AFTER_A_FAILURE,
        _upload(f"results-{_JOB}", RESULTS_FOLDER, days=30) | _EVEN_AFTER_A_FAILURE,
        _use("cache/save@v5", {**cache}) | _EVEN_AFTER_A_FAILURE,
        *([_upload(_JOB, CARRIED_FOLDER, days=7)] if pipeline.carries else []),
    ]
    return before, after


def _env(pipeline: Pipeline) -> dict[str, str]:
    env = {"SINCE": "${{ github.event.pull_request.base.sha }}"}
    if pipeline.shared_cache:
        token = f"github.event_name != 'pull_request' && secrets.{TOKEN_VARIABLE} || ''"
        env[TOKEN_VARIABLE] = f"${{{{ {token} }}}}"
    return env


def _receiving(pipeline: Pipeline, job: PipelineJob) -> list[Step]:
    if not pipeline.carries or not job.needs:
        return []
    # Unlike a name, a pattern does not fail on a job that was skipped.
    pattern = "{" + ",".join(job.needs) + "}" if job.needs[1:] else job.needs[0]
    inputs: Step = {"pattern": pattern, "merge-multiple": True, "path": CARRIED_FOLDER}
    return [_use("download-artifact@v8", inputs)]


def _use(action: str, inputs: Step) -> Step:
    return {"uses": f"actions/{action}", "with": inputs}


def _upload(name: str, folder: str, days: int) -> Step:
    inputs: Step = {"name": name, "path": folder, "overwrite": True, "retention-days": days}
    return _use("upload-artifact@v7", inputs)


def _run(title: str, lines: list[str]) -> Step:
    # GitHub expands ${{ }} before the shell starts. Such text is always inside single quotes.
    return {"name": title, "run": "".join(f"{line}\n" for line in lines).replace("${{", "$''{{")}
