from pathlib import Path

import click

from rocstack.catalog.resolve import split_words
from rocstack.cli.options.archive import Archive, archive_options, needs_an_index
from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    json_option,
    stack_options,
)
from rocstack.cli.options.without import without
from rocstack.cli.terminal import output
from rocstack.cli.views.timing import report_times
from rocstack.graph.changes import declaring, input_paths, to_rebuild
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError


@click.command("affected")
@components_argument
@click.option(
    "--file",
    "paths",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path, readable=False),
    help="A changed manifest, patch, graph, container or file of a local source.",
)
@click.option(
    "--package", "packages", metavar="NAME", multiple=True, help="A changed distribution package."
)
@click.option("--direct", is_flag=True, help="Among source packages, follow one edge only.")
@archive_options
@without("--gpu", "--prefix", "-D")
@stack_options
@json_option
def command(
    stack: Stack,
    archive: Archive | None,
    names: tuple[str, ...],
    paths: tuple[Path, ...],
    packages: tuple[str, ...],
    direct: bool,
) -> None:
    """List what to rebuild after a change, in build order.

    With --sources or --suite, the names and the list are of Debian source packages.

    \b
    Examples:
      rocstack affected device-libs
      rocstack affected --package libdrm-dev
      rocstack affected --file components/rocr-runtime.yaml
      rocstack affected --suite sid rocr-runtime --maintainer 'ROCm Team'
    """
    if not (names or paths or packages):
        hint = "name a component, or give --file or --package"
        raise InputError("nothing is said to have changed", kind="usage", hint=hint)
    if archive:
        from rocstack.cli.views.source_relatives import show_affected

        if paths:
            raise InputError("--file is for a graph's components, not for an index", kind="usage")
        show_affected(archive, stack.container, names, packages, direct=direct)
        return
    if direct:
        raise needs_an_index("--direct")
    causes = {stack.canonical(name): "changed" for name in names}
    touched = {str(path): _reading(stack, path.resolve()) for path in paths}
    touched |= {package: declaring(stack, package) for package in split_words(packages)}
    for what, reached in touched.items():
        causes |= {name: f"uses {what}" for name in reached if name not in causes}
        if not reached:
            output.note(f"no component of '{stack.name}' lists {what}")
    edges = to_rebuild(stack, causes)
    reasons = {
        name: causes.get(name) or "needs " + ", ".join(needs) for name, needs in edges.items()
    }
    if reasons:
        output.table(("component", "reason"), reasons.items())
    else:
        output.say("Nothing to rebuild.")
    output.document({"rebuild": list(edges), "reasons": reasons} | report_times(stack, edges))


def _reading(stack: Stack, path: Path) -> list[str]:
    """The components whose build reads `path`, or something in that folder."""
    files = catalog_files()
    shared = [files.path("graphs", stack.name), files.path("containers", stack.container.name)]
    return [
        name
        for name, node in stack.nodes.items()
        if isinstance(node, Component)
        for used in map(Path.resolve, shared + input_paths(node))
        if path.is_relative_to(used) or used.is_relative_to(path)
    ]
