"""The file of a pipeline, for each service."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from rocstack.export.pipelines import github, gitlab, salsa
from rocstack.export.pipelines.jobs import Pipeline
from rocstack.store.remote import TOKEN_VARIABLE
from rocstack.util.errors import InputError
from rocstack.util.urls import public_url

# The seconds after which a hosted runner ends a job.
LONGEST_JOB = {
    "github": github.LONGEST_JOB_SECONDS,
    "gitlab": gitlab.LONGEST_JOB_SECONDS,
    "salsa": gitlab.LONGEST_JOB_SECONDS,
}
_WRITERS = {
    "github": github.github_workflow,
    "gitlab": gitlab.gitlab_pipeline,
    "salsa": salsa.salsa_job,
}


def checkout_of(project: Path) -> Path:
    """Where jobs start. Outside git, the project is taken to be the top of the checkout."""
    return next((up for up in (project, *project.parents) if (up / ".git").exists()), project)


def refuse_logins(options: Mapping[str, str]) -> None:
    """By value, the option that it was given for."""
    for value, option in options.items():
        url = value.partition("#")[0]
        if public_url(url) != url:
            raise InputError(
                f"{option} holds a login or a token, which would be committed",
                hint="leave it out, and keep it as a secret of the CI service; a shared cache "
                f"takes {TOKEN_VARIABLE}, and git and pip read ~/.netrc",
            )


def pipeline_file(pipeline: Pipeline) -> tuple[str, dict[str, object]]:
    """Its text, and the same as data."""
    service, document = pipeline.service, _WRITERS[pipeline.service](pipeline)
    advice = "Run that again when the graph changes."
    advice = "Include it in debian/salsa-ci.yml." if service == "salsa" else advice
    # Aliases are harder to read, and an older GitHub Enterprise does not know them.
    for dumper in (_PlainDumper, _Dumper):
        text = f"# Written by 'rocstack ci {service}'. {advice}\n"
        text += yaml.dump(document, Dumper=dumper, sort_keys=False, width=1000)
        if service != "github" or len(text.encode()) <= github.LARGEST_FILE_BYTES:
            return text, document
    raise InputError(
        f"a workflow of {len(pipeline.jobs)} jobs is larger than the 500 KB that GitHub reads",
        kind="usage",
        hint="write a file for each row of --gpu-matrix, or use --single-job",
    )


class _Dumper(yaml.SafeDumper):
    """A YAML writer that leaves scripts readable."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class _PlainDumper(_Dumper):
    """The same, with no aliases."""

    def ignore_aliases(self, data: object) -> bool:
        return True
