from pathlib import Path
from typing import Any

import click

from rocstack.api.pipelines import due_jobs, write_pipeline
from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    graph_choices,
    repeated_options,
    stack_options,
)
from rocstack.cli.options.without import refuse
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver, output_option
from rocstack.export.pipelines.files import LONGEST_JOB
from rocstack.export.pipelines.jobs import Pipeline
from rocstack.model.stack import Stack
from rocstack.packaging.package import FORMATS
from rocstack.util.errors import InputError
from rocstack.util.units import parse_duration

_PASSED_ON = ("on", "container", "build", "provide", "source", "define", "gpu", "prefix")
_FOR_COMPONENTS = ("names", "verify", "shared_cache", "matrix", "is_single")


@click.command("ci")
@click.argument("service", type=click.Choice(list(LONGEST_JOB), case_sensitive=False))
@components_argument
@click.option(
    "--single-job", "is_single", is_flag=True, help="Build all in one job, on one runner."
)
@click.option(
    "--test/--no-test", default=True, show_default=True, help="Run each component's tests."
)
@click.option("--verify", is_flag=True, help="Also verify each component's declared lists.")
@click.option(
    "--shared-cache",
    metavar="DIR_OR_URL",
    help="Pass results on through this cache.  [default: a folder carried as artifacts]",
)
@click.option(
    "--install",
    metavar="REQUIREMENT",
    default="",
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
    type=click.Choice(list(FORMATS)),
    default=Pipeline.package_format,
    show_default=True,
    help="Of the packages that the jobs leave.",
)
@click.option(
    "--artifact-limit",
    metavar="SIZE",
    default=Pipeline.artifact_limit,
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
@click.option(
    "--changed-since",
    "since",
    metavar="REV",
    help="Give jobs only to what differs from this git commit, and to its dependents.",
)
@click.option(
    "--list", "listing", is_flag=True, help="With --changed-since, print only their names."
)
@output_option
@stack_options
def command(
    stack: Stack,
    service: str,
    timeout: str | None,
    since: str | None,
    listing: bool,
    destination: Path | None,
    **options: Any,
) -> None:
    """Write a CI pipeline with a job for each component that is built.

    On a pull request it builds only what has changed, and its dependents.

    For salsa, write one job that audits the Debian package in this checkout, on the release of its
    changelog unless --container is given.

    \b
    Examples:
      rocstack ci github -o .github/workflows/rocm.yml
      rocstack ci gitlab --graph sid --verify -o .gitlab-ci.yml
      rocstack ci gitlab rocrand --graph sid-libraries --gpu-matrix gfx942 --gpu-matrix gfx1100
      rocstack ci github --single-job --runner large --format sdk
      rocstack ci salsa -o debian/rocstack-ci.yml
    """
    if options["matrix"] and repeated_options("gpu"):
        raise InputError("--gpu and --gpu-matrix exclude each other", kind="usage")
    if service == "salsa" and (since or any(options[name] for name in _FOR_COMPONENTS)):
        message = "the job for salsa audits the checkout, and builds no component"
        raise InputError(message, kind="usage", hint="leave out the options for components")
    if service == "salsa":
        unused = ("--on", "--build", "--provide", "--source", "-D", "--prefix", "--format")
        refuse(*unused, "--artifact-limit", because="the job for salsa builds no component")
    if listing and (since is None or destination or output.wants_json()):
        raise InputError("--list goes with --changed-since, and prints plain names", kind="usage")
    seconds = parse_duration(timeout) if timeout else LONGEST_JOB[service]
    if seconds > LONGEST_JOB[service] and not options["runners"]:
        hours = LONGEST_JOB[service] // 3600
        output.note(f"warning: a hosted runner ends a job after {hours} hours", colour="yellow")
    trailing = repeated_options(*(("container", "gpu") if service == "salsa" else _PASSED_ON))
    wishes = Pipeline(
        service=service,
        graph=stack.name,
        timeout_seconds=seconds,
        trailing=tuple(trailing),
        **options,
    )
    if listing:
        jobs = due_jobs(catalog_files(), stack, graph_choices(), wishes, since)
        deliver("".join(dict.fromkeys(f"{job.component}\n" for job in jobs)), None)
        return
    text, document = write_pipeline(catalog_files(), stack, graph_choices(), wishes, since)
    deliver(text, destination)
    output.foreign_document(document)
