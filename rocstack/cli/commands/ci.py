import re
from pathlib import Path

import click
import yaml

from rocstack.cli import output
from rocstack.cli.destination import deliver, output_option
from rocstack.cli.options import (
    catalog_files,
    components_argument,
    json_option,
    repeated_options,
    selected,
    stack_options,
)
from rocstack.export.pipelines import Pipeline, github_workflow, gitlab_pipeline
from rocstack.graph.ordering import closure, restrict
from rocstack.model.stack import Component, Stack
from rocstack.store.remote import TOKEN_VARIABLE
from rocstack.util.errors import InputError
from rocstack.util.units import parse_duration

_WRITERS = {"github": github_workflow, "gitlab": gitlab_pipeline}
_PASSED_ON = ("container", "build", "provide", "source", "gpu", "prefix")


@click.command("ci")
@click.argument("service", type=click.Choice(list(_WRITERS), case_sensitive=False))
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
    default=Pipeline.install,
    show_default=True,
    help="What pip installs to get rocstack.",
)
@click.option(
    "--image",
    metavar="IMAGE",
    default=Pipeline.image,
    show_default=True,
    help="The jobs' container image, which must have apt.",
)
@click.option("--runner", "runners", metavar="LABEL", multiple=True, help="A runner label or tag.")
@click.option("--timeout", metavar="TIME", default="6h", show_default=True, help="For each job.")
@output_option
@stack_options
@json_option
def command(
    stack: Stack,
    service: str,
    names: tuple[str, ...],
    verify: bool,
    shared_cache: str | None,
    install: str,
    image: str,
    runners: tuple[str, ...],
    timeout: str,
    destination: Path | None,
) -> None:
    """Write a CI pipeline with a job for each component that is built.

    \b
    Examples:
      rocstack ci github -o .github/workflows/rocm.yml
      rocstack ci gitlab --graph sid --verify -o .gitlab-ci.yml
    """
    edges = closure(stack.edges(), selected(stack, names))
    built = [name for name in edges if isinstance(stack.nodes[name], Component)]
    if not built:
        hint = "the distribution provides all of these; add --build NAME"
        raise InputError("there is nothing to build", hint=hint)
    if re.match(r"\w+://[^/]*@", shared_cache or ""):
        hint = f"leave it out, and set {TOKEN_VARIABLE} as a secret of the CI service"
        raise InputError("--shared-cache holds a login, which would be committed", hint=hint)
    project = catalog_files().project
    top = _checkout_of(project)
    if install == "." and not (top / "rocstack" / "__init__.py").is_file():
        output.note(f"warning: {top} is not rocstack's checkout; give --install", colour="yellow")
    pipeline = Pipeline(
        title=f"rocstack {stack.name}",
        edges=restrict(edges, built),
        leading=() if top == project else ("-C", str(project.relative_to(top))),
        trailing=("--graph", stack.name, *repeated_options(*_PASSED_ON)),
        verify=verify,
        shared_cache=shared_cache,
        install=install,
        image=image,
        runners=runners,
        timeout_seconds=parse_duration(timeout),
    )
    document = _WRITERS[service](pipeline)
    header = f"# Written by 'rocstack ci {service}'. Run that again when the graph changes.\n"
    deliver(header + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=1000), destination)
    output.document(document)


def _checkout_of(project: Path) -> Path:
    """Where jobs start. Outside git, the project is taken to be the top of the checkout."""
    return next((up for up in (project, *project.parents) if (up / ".git").exists()), project)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
