import re
from pathlib import Path

import click
import yaml

from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    json_option,
    repeated_options,
    selected,
    stack_options,
)
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver, output_option
from rocstack.export.pipelines import github, gitlab, salsa
from rocstack.export.pipelines.jobs import Pipeline, plan_jobs
from rocstack.export.pipelines.requirement import requirement_for
from rocstack.model.stack import Stack
from rocstack.store.remote import TOKEN_VARIABLE
from rocstack.util.errors import InputError
from rocstack.util.units import parse_duration, parse_size

_LONGEST_JOB = {
    "github": github.LONGEST_JOB_SECONDS,
    "gitlab": gitlab.LONGEST_JOB_SECONDS,
    "salsa": gitlab.LONGEST_JOB_SECONDS,
}
_PASSED_ON = ("on", "container", "build", "provide", "source", "define", "gpu", "prefix")


@click.command("ci")
@click.argument("service", type=click.Choice(list(_LONGEST_JOB), case_sensitive=False))
@components_argument
@click.option("--verify", is_flag=True, help="Also verify each component's declared lists.")
@click.option(
    "--shared-cache",
    metavar="DIR_OR_URL",
    help="Pass results on through this cache.  [default: a folder carried as artifacts]",
)
@click.option(
    "--install",
    metavar="REQUIREMENT",
    help="What pip installs to get rocstack.  [default: the one that is running]",
)
@click.option(
    "--gpu-matrix",
    "matrix",
    metavar="TARGETS",
    multiple=True,
    help="Give what has GPU code a job for these targets; repeat it for each row.",
)
@click.option(
    "--format",
    "package_format",
    type=click.Choice(["deb", "rpm", "tar"]),
    default=Pipeline.package_format,
    show_default=True,
    help="Of the packages that the jobs leave.",
)
@click.option(
    "--artifact-limit",
    metavar="SIZE",
    default="100M",
    show_default=True,
    help="GitLab's limit. Larger builds are not handed on, except through --shared-cache.",
)
@click.option(
    "--image",
    metavar="IMAGE",
    default=Pipeline.image,
    show_default=True,
    help="The jobs' container image, which must have apt.",
)
@click.option("--runner", "runners", metavar="LABEL", multiple=True, help="A runner label or tag.")
@click.option("--timeout", metavar="TIME", help="For each job.  [default: a hosted runner's limit]")
@output_option
@stack_options
@json_option
def command(
    stack: Stack,
    service: str,
    names: tuple[str, ...],
    verify: bool,
    shared_cache: str | None,
    install: str | None,
    matrix: tuple[str, ...],
    package_format: str,
    artifact_limit: str,
    image: str,
    runners: tuple[str, ...],
    timeout: str | None,
    destination: Path | None,
) -> None:
    """Write a CI pipeline with a job for each component that is built.

    For salsa, write one job that audits the Debian package in this checkout, on debian-sid unless
    --container is given.

    \b
    Examples:
      rocstack ci github -o .github/workflows/rocm.yml
      rocstack ci gitlab --graph sid --verify -o .gitlab-ci.yml
      rocstack ci gitlab rocrand --graph sid-libraries --gpu-matrix gfx942 --gpu-matrix gfx1100
      rocstack ci salsa -o debian/rocstack-ci.yml
    """
    if matrix and repeated_options("gpu"):
        raise InputError("--gpu and --gpu-matrix exclude each other", kind="usage")
    if service == "salsa" and (names or verify or shared_cache or matrix):
        message = "the job for salsa audits the checkout, and builds no component"
        raise InputError(message, kind="usage", hint="leave out the options for components")
    jobs = [] if service == "salsa" else plan_jobs(stack, selected(stack, names), matrix)
    if re.match(r"\w+://[^/]*@", shared_cache or ""):
        hint = f"leave it out, and set {TOKEN_VARIABLE} as a secret of the CI service"
        raise InputError("--shared-cache holds a login, which would be committed", hint=hint)
    project = catalog_files().project
    top = _checkout_of(project)
    seconds = parse_duration(timeout) if timeout else _LONGEST_JOB[service]
    if seconds > _LONGEST_JOB[service] and not runners:
        hours = _LONGEST_JOB[service] // 3600
        output.note(f"warning: a hosted runner ends a job after {hours} hours", colour="yellow")
    pipeline = Pipeline(
        graph=stack.name,
        jobs=jobs,
        install=install or requirement_for(top),
        timeout_seconds=seconds,
        distribution=stack.container.distribution,
        leading=() if top == project else ("-C", str(project.relative_to(top))),
        trailing=tuple(repeated_options(*_PASSED_ON)),
        verify=verify,
        package_format=package_format,
        shared_cache=shared_cache,
        image=image,
        runners=runners,
        has_submodules=(top / ".gitmodules").is_file(),
    )
    header = f"# Written by 'rocstack ci {service}'. Run that again when the graph changes.\n"
    if service == "salsa":
        container = repeated_options("container") or ["--container", "debian-sid"]
        document = salsa.salsa_job(pipeline, [*container, *repeated_options("gpu")])
        header = "# Written by 'rocstack ci salsa'. Include it in debian/salsa-ci.yml.\n"
    elif service == "github":
        document = github.github_workflow(pipeline)
    else:
        document = gitlab.gitlab_pipeline(pipeline, parse_size(artifact_limit))
    deliver(header + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=1000), destination)
    output.foreign_document(document)


def _checkout_of(project: Path) -> Path:
    """Where jobs start. Outside git, the project is taken to be the top of the checkout."""
    return next((up for up in (project, *project.parents) if (up / ".git").exists()), project)


class _Dumper(yaml.SafeDumper):
    """A YAML writer for pipeline files."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
