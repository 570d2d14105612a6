from pathlib import Path

import click

from rocstack.api.ordering import affected
from rocstack.catalog.resolve import split_words
from rocstack.cli.options.archive import Archive, archive_options, needs_an_index
from rocstack.cli.options.common import catalog_files, components_argument, stack_options
from rocstack.cli.options.without import without
from rocstack.cli.terminal import output
from rocstack.cli.views.timing import report_times
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError

_FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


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
@click.option(
    "--binnmu",
    "library",
    metavar="OLD[=NEW]",
    help="List the sources whose binaries depend on this library package, in levels.",
)
@click.option("--ben", metavar="FILE", type=_FILE, help="With --binnmu, write the ben file.")
@click.option("--nmu", metavar="FILE", type=_FILE, help="With --binnmu, write the nmu lines.")
@archive_options
@without("--gpu", "--prefix", "-D")
@stack_options
def command(
    stack: Stack,
    archive: Archive | None,
    names: tuple[str, ...],
    paths: tuple[Path, ...],
    packages: tuple[str, ...],
    direct: bool,
    library: str | None,
    ben: Path | None,
    nmu: Path | None,
) -> None:
    """List what to rebuild after a change, in build order.

    With --sources or --suite, the names and the list are of Debian source packages.

    \b
    Examples:
      rocstack affected device-libs
      rocstack affected --package libdrm-dev
      rocstack affected --file components/rocr-runtime.yaml
      rocstack affected --suite sid rocr-runtime --maintainer 'ROCm Team'
      rocstack affected --suite sid --binnmu libamdhip64-6=libamdhip64-7 --ben hip.ben
    """
    if library:
        from rocstack.cli.views.transition import show_transition

        if not archive:
            raise needs_an_index("--binnmu")
        if names or paths or packages or direct:
            raise InputError("--binnmu takes no other change, and no --direct", kind="usage")
        show_transition(archive.read(stack.container).transition(library), archive.suites, ben, nmu)
        return
    if ben or nmu:
        raise InputError("--ben and --nmu need --binnmu", kind="usage")
    if not (names or paths or packages):
        hint = "name a component, or give --file or --package"
        raise InputError("nothing is said to have changed", kind="usage", hint=hint)
    if archive:
        from rocstack.cli.views.source_relatives import offer_fewer

        if paths:
            raise InputError("--file is for a graph's components, not for an index", kind="usage")
        opened = archive.read(stack.container)
        reasons, found = opened.affected(split_words(names), split_words(packages), direct=direct)
        _show("source", reasons)
        output.document({"rebuild": list(reasons), "reasons": reasons})
        offer_fewer(found)
        return
    if direct:
        raise needs_an_index("--direct")
    edges, reasons, unused = affected(
        stack, catalog_files(), names, [*paths, *split_words(packages)]
    )
    for what in unused:
        output.note(f"no component of '{stack.name}' lists {what}")
    _show("component", reasons)
    output.document({"rebuild": list(edges), "reasons": reasons} | report_times(stack, edges))


def _show(heading: str, reasons: dict[str, str]) -> None:
    if reasons:
        output.table((heading, "reason"), reasons.items())
    else:
        output.say("Nothing to rebuild.")
