import click

from rocstack.catalog.resolve import split_words
from rocstack.cli.options.archive import Archive, archive_options, needs_an_index
from rocstack.cli.options.common import components_argument, stack_options
from rocstack.cli.options.without import RECIPE, refuse, without
from rocstack.cli.terminal import output
from rocstack.graph import ordering
from rocstack.model.stack import Stack


@click.command("order")
@components_argument
@click.option(
    "--waves", is_flag=True, help="Group what can be built side by side; show the critical path."
)
@archive_options
@click.option("--with-needs", is_flag=True, help="Take in all that the named sources need.")
@click.option("--cycles", "only_cycles", is_flag=True, help="Print only the sources' cycles.")
@without(*RECIPE)
@stack_options
def command(
    stack: Stack,
    names: tuple[str, ...],
    waves: bool,
    archive: Archive | None,
    with_needs: bool,
    only_cycles: bool,
) -> None:
    """Print the order in which to build components and what they need.

    With --sources or --suite, the names are those of Debian source packages, and each cycle is
    shown with the cheapest way to break it. So is each source that cannot be built, with the
    reason. Give --packages beside --sources: without it, neither that nor what a build dependency
    itself depends on can be seen.

    \b
    Examples:
      rocstack order rocr-runtime
      rocstack order --graph rocm-7.2 --waves
      rocstack order --sources Sources.xz rocm-llvm rocr-runtime rocm-hipamd
      rocstack order --suite sid --maintainer 'ROCm Team' --waves
      rocstack order --suite sid --cycles
    """
    if archive is None:
        if with_needs or only_cycles:
            raise needs_an_index("--with-needs" if with_needs else "--cycles")
        refuse("--container", because="a graph has the same order on every distribution")
        return _order_components(stack, names, waves)

    from rocstack.cli.views import source_order

    result = archive.read(stack.container).order(split_words(names), with_needs=with_needs)
    if output.wants_json():
        return output.document(source_order.to_json(result))
    report = "\n".join(source_order.cycle_lines(result))
    if only_cycles:
        return output.say(report or "No cycles.")
    _show(result.ordering, waves)
    if report:
        output.note(report)
    if obstacles := "\n".join(source_order.obstacle_lines(result)):
        output.note(obstacles, colour="yellow")
    return None


def _order_components(stack: Stack, names: tuple[str, ...], waves: bool) -> None:
    edges = ordering.closure(stack.edges(), stack.select(names))
    result = ordering.order(edges)
    if result.cycles:
        error, *others = (ordering.cycle_error(edges, members) for members in result.cycles)
        error.evidence = tuple(other.message for other in others)
        output.document(result.to_json() | {"error": error.to_json()})
        raise error
    _show(result, waves)
    times: dict[str, object] = {}
    if waves:
        from rocstack.cli.views.timing import report_times

        times = report_times(stack, edges)
    output.document(result.to_json() | times)


def _show(result: ordering.Ordering, waves: bool) -> None:
    if result.waves:
        output.say("\n".join(map(" ".join, result.waves) if waves else result.order))
