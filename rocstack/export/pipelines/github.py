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
# An overlay cannot be mounted on the container's own overlay; RUNNER_TEMP is the host's.
_WORK = 'export WORK="$RUNNER_TEMP/rocstack" ROCSTACK_CACHE_DIR="$RUNNER_TEMP/rocstack/cache"'
_EVEN_AFTER_A_FAILURE: Step = {"if": "${{ !cancelled() }}"}


def github_workflow(pipeline: Pipeline) -> dict[str, object]:
    pull_requests = ["pull_request"] if pipeline.runs_on_pull_requests else []
    return {
        "name": f"rocstack {pipeline.graph}",
        "on": ["push", *pull_requests, "workflow_dispatch"],
        "permissions": {"contents": "read"},
        "jobs": {job.id: _job(pipeline, job) for job in pipeline.jobs},
    }


def _job(pipeline: Pipeline, job: PipelineJob) -> dict[str, object]:
    checkout: Step = {"persist-credentials": False}
    checkout |= {"fetch-depth": 0} if pipeline.verify else {}
    checkout |= {"submodules": "recursive"} if pipeline.has_submodules else {}
    # A cache cannot be replaced, so each run saves its own and restores the newest.
    prefix = f"rocstack:{pipeline.graph}:{job.id}:"
    cache = {"path": KEPT_CACHE, "key": prefix + "${{ github.run_id }}-${{ github.run_attempt }}"}
    env = {"SINCE": "${{ github.event.pull_request.base.sha }}"}
    received, handed_on = [], []
    if pipeline.shared_cache:
        token = f"github.event_name != 'pull_request' && secrets.{TOKEN_VARIABLE} || ''"
        env[TOKEN_VARIABLE] = f"${{{{ {token} }}}}"
    else:
        folder = {"path": CARRIED_FOLDER}
        received = [_use("download-artifact@v8", {"name": need, **folder}) for need in job.needs]
        handed_on = [_upload(job.id, CARRIED_FOLDER, days=7)]
    work = [_WORK, *pipeline.opening(), *pipeline.script(job)]
    return {
        "name": job.title,
        **({"needs": list(job.needs)} if job.needs else {}),
        "runs-on": list(pipeline.runners) or "ubuntu-24.04",
        "timeout-minutes": pipeline.minutes,
        "container": {"image": pipeline.image, "options": "--privileged"},
        "steps": [
            _run("Install the host's tools", pipeline.setup()),
            _use("checkout@v6", checkout),
            _run("Install rocstack", pipeline.installation()),
            _use("cache/restore@v5", {**cache, "restore-keys": prefix}),
            *received,
            _run(f"Build {job.title}", work) | {"env": env},
            _run("Collect the results", [_WORK, *pipeline.closing(job)]) | _EVEN_AFTER_A_FAILURE,
            _upload(f"results-{job.id}", RESULTS_FOLDER, days=30) | _EVEN_AFTER_A_FAILURE,
            _use("cache/save@v5", {**cache}) | _EVEN_AFTER_A_FAILURE,
            *handed_on,
        ],
    }


def _use(action: str, inputs: Step) -> Step:
    return {"uses": f"actions/{action}", "with": inputs}


def _upload(name: str, folder: str, days: int) -> Step:
    inputs: Step = {"name": name, "path": folder, "overwrite": True, "retention-days": days}
    return _use("upload-artifact@v7", inputs)


def _run(title: str, lines: list[str]) -> Step:
    # GitHub expands ${{ }} before the shell starts. Such text is always inside single quotes.
    return {"name": title, "run": "".join(f"{line}\n" for line in lines).replace("${{", "$''{{")}
