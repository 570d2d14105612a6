"""Writing CI pipelines."""

from dataclasses import replace

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import Choices, load_stack, split_words
from rocstack.export.pipelines.files import checkout_of, pipeline_file, refuse_logins
from rocstack.export.pipelines.jobs import Pipeline, PipelineJob, only, plan_jobs
from rocstack.export.pipelines.requirement import requirement_for
from rocstack.model.stack import Provided, Stack
from rocstack.util.errors import InputError
from rocstack.verify.touched import touched_since


def due_jobs(
    files: CatalogFiles, stack: Stack, choices: Choices, wishes: Pipeline, since: str | None
) -> list[PipelineJob]:
    """A job for each component and row. With `since`, only for what differs from that commit."""
    jobs = [] if wishes.matrix else plan_jobs(stack, wishes.names)
    provided = {name: node for name, node in stack.nodes.items() if isinstance(node, Provided)}
    for row in wishes.matrix:
        own = load_stack(files, stack.name, replace(choices, gpu=split_words(row.lower())))
        jobs += plan_jobs(replace(own, nodes={**own.nodes, **provided}), wishes.names, row)
    jobs = list(dict.fromkeys(jobs))
    return jobs if since is None else only(jobs, list(touched_since(files, stack, choices, since)))


def write_pipeline(
    files: CatalogFiles, stack: Stack, choices: Choices, wishes: Pipeline, since: str | None
) -> tuple[str, dict[str, object]]:
    """A pipeline's text and data. `wishes` has the options; with `since`, only changes count."""
    given = dict(zip(wishes.trailing[1::2], wishes.trailing[::2], strict=True))
    refuse_logins(
        given | {wishes.install: "--install", wishes.shared_cache or "": "--shared-cache"}
    )
    top = checkout_of(files.project)
    pipeline = replace(
        wishes,
        jobs=[] if wishes.service == "salsa" else _jobs(files, stack, choices, wishes, since),
        install=wishes.install or requirement_for(top),
        distribution=stack.container.distribution,
        leading=() if top == files.project else ("-C", str(files.project.relative_to(top))),
        has_submodules=(top / ".gitmodules").is_file(),
        is_narrowed=since is not None,
    )
    return pipeline_file(pipeline)


def _jobs(
    files: CatalogFiles, stack: Stack, choices: Choices, wishes: Pipeline, since: str | None
) -> list[PipelineJob]:
    if wishes.is_single and (wishes.matrix or since is not None):
        raise InputError(
            "--single-job goes with neither --gpu-matrix nor --changed-since",
            kind="usage",
            hint="--gpu takes several targets, and the job finds a pull request's changes itself",
        )
    jobs = due_jobs(files, stack, choices, wishes, since)
    return [PipelineJob(None)] if wishes.is_single else jobs
