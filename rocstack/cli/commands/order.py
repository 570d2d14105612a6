import gc
import re
from pathlib import Path

import click

from rocstack.catalog.stack import split_words
from rocstack.cli import output
from rocstack.cli.options import components_argument, json_option, selected, stack_options
from rocstack.graph import ordering
from rocstack.model.stack import Container, Stack
from rocstack.util.errors import InputError


@click.command("order")
@components_argument
@click.option(
    "--waves", is_flag=True, help="Group what can be built side by side; show the critical path."
)
@click.option(
    "--sources",
    "indexes",
    metavar="FILE",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Order the source packages of this Sources index, plain or compressed.",
)
@click.option(
    "--suite",
    "suites",
    metavar="NAME",
    multiple=True,
    help="Order the source packages of this suite, on the container's mirror.",
)
@click.option("--with-needs", is_flag=True, help="Take in all that the named sources need.")
@click.option("--cycles", "only_cycles", is_flag=True, help="Print only the sources' cycles.")
@click.option("--arch", metavar="NAME", help="The sources' architecture.  [default: amd64]")
@click.option("--profiles", metavar="LIST", help="The sources' build profiles, such as nocheck.")
@click.option("--arch-only", is_flag=True, help="Leave out the sources' Build-Depends-Indep.")
@stack_options
@json_option
def command(
    stack: Stack,
    names: tuple[str, ...],
    waves: bool,
    indexes: tuple[Path, ...],
    suites: tuple[str, ...],
    with_needs: bool,
    only_cycles: bool,
    arch: str | None,
    profiles: str | None,
    arch_only: bool,
) -> None:
    """Print the order in which to build components and what they need.

    With --sources or --suite, the names are those of Debian source packages, and each cycle is
    shown with the cheapest way to break it.

    \b
    Examples:
      rocstack order rocr-runtime
      rocstack order --graph rocm-7.2 --waves
      rocstack order --sources Sources.xz rocm-llvm rocr-runtime rocm-hipamd
      rocstack order --suite sid --cycles
    """
    if not (indexes or suites):
        if with_needs or only_cycles or arch or profiles or arch_only:
            raise InputError(
                "--with-needs, --cycles, --arch, --profiles and --arch-only need a Sources index",
                kind="usage",
                hint="add --sources FILE or --suite NAME",
            )
        return _order_components(stack, names, waves)

    from rocstack.cli import source_order
    from rocstack.debian.source_cycles import order_sources
    from rocstack.distro.source_packages import BuildMode
    from rocstack.distro.sources_index import load_source_graph

    paths = [*indexes, *(_fetch_indexes(stack.container, suites) if suites else ())]
    # An index makes a million objects and no garbage, so looking for some only costs time.
    gc.disable()
    mode = BuildMode((arch or "amd64").lower(), frozenset(split_words(profiles or "")), arch_only)
    graph = load_source_graph(paths, mode)
    chosen = list(map(graph.canonical, split_words(names)))
    result = order_sources(graph, chosen, with_needs=with_needs)
    if output.wants_json():
        return output.document(source_order.to_json(result))
    report = "\n".join(source_order.cycle_lines(result))
    if only_cycles:
        return output.say(report or "No cycles.")
    _show(result.ordering, waves)
    if report:
        output.note(report)
    return None


def _fetch_indexes(container: Container, suites: tuple[str, ...]) -> list[Path]:
    from rocstack.cli.session import open_workspace

    for suite in suites:
        if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*", suite):
            hint = "give a name such as sid or trixie-backports"
            raise InputError(f"--suite cannot be {suite!r}", kind="usage", hint=hint)
    with open_workspace() as workspace:
        roots = workspace.roots(container)
        return [path for suite in suites for path in roots.index_file("Sources", suite)]


def _order_components(stack: Stack, names: tuple[str, ...], waves: bool) -> None:
    edges = ordering.closure(stack.edges(), selected(stack, names))
    result = ordering.order(edges)
    if result.cycles:
        error, *others = (ordering.cycle_error(edges, members) for members in result.cycles)
        error.evidence = tuple(other.message for other in others)
        output.document(result.to_json() | {"error": error.to_json()})
        raise error
    _show(result, waves)
    times: dict[str, object] = {}
    if waves:
        from rocstack.cli.timing import report_times

        times = report_times(stack, edges)
    output.document(result.to_json() | times)


def _show(result: ordering.Ordering, waves: bool) -> None:
    if result.waves:
        output.say("\n".join(map(" ".join, result.waves) if waves else result.order))
