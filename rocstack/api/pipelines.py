"""Writing CI pipelines."""

from collections.abc import Sequence
from dataclasses import replace

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import Choices
from rocstack.export.pipelines.files import checkout_of, pipeline_file, refuse_logins
from rocstack.export.pipelines.jobs import Pipeline, PipelineJob, only, plan_jobs
from rocstack.export.pipelines.requirement import requirement_for
from rocstack.graph.ordering import closure
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError
from rocstack.verify.touched import touched_since


def changed_components(
    files: CatalogFiles, stack: Stack, choices: Choices, names: Sequence[str], since: str
) -> list[str]:
    """Among `names` and what they need, those that differ from a commit, and their dependents."""
    wanted = closure(stack.edges(), stack.select(names))
    return [name for name in touched_since(files, stack, choices, since) if name in wanted]


def write_pipeline(
    files: CatalogFiles, stack: Stack, wishes: Pipeline, due: Sequence[str] | None = None
) -> tuple[str, dict[str, object]]:
    """A pipeline's text and data. `wishes` has the options; with `due`, only those get jobs."""
    given = dict(zip(wishes.trailing[1::2], wishes.trailing[::2], strict=True))
    refuse_logins(
        given | {wishes.install: "--install", wishes.shared_cache or "": "--shared-cache"}
    )
    top = checkout_of(files.project)
    pipeline = replace(
        wishes,
        jobs=[] if wishes.service == "salsa" else _jobs(stack, wishes, due),
        install=wishes.install or requirement_for(top),
        distribution=stack.container.distribution,
        leading=() if top == files.project else ("-C", str(files.project.relative_to(top))),
        has_submodules=(top / ".gitmodules").is_file(),
        is_narrowed=due is not None,
    )
    return pipeline_file(pipeline)


def _jobs(stack: Stack, wishes: Pipeline, due: Sequence[str] | None) -> list[PipelineJob]:
    jobs = plan_jobs(stack, stack.select(wishes.names), wishes.matrix)
    if not wishes.is_single:
        return jobs if due is None else only(jobs, due)
    if wishes.matrix or due is not None:
        raise InputError(
            "--single-job goes with neither --gpu-matrix nor --changed-since",
            kind="usage",
            hint="--gpu takes several targets, and the job finds a pull request's changes itself",
        )
    return [PipelineJob(None)]
