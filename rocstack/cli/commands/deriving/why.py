from itertools import pairwise

import click

from rocstack.api.explaining import ways
from rocstack.catalog.status import with_locked_commits
from rocstack.cli.options.archive import Archive, archive_options
from rocstack.cli.options.common import catalog_files, complete_component, stack_options
from rocstack.cli.terminal import output
from rocstack.cli.views.relatives import tests_option
from rocstack.cli.views.stored_audits import audits_named, explain_entry, named_source
from rocstack.cli.views.witnesses import explain_edge, explain_package
from rocstack.graph.drawing import edge_kind
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError


@click.command("why")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.argument("needed", metavar="NEEDED", shell_complete=complete_component)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, 10_000),
    default=5,
    show_default=True,
    help="Show at most this many chains.",
)
@tests_option
@archive_options
@stack_options
def command(
    stack: Stack, archive: Archive | None, name: str, needed: str, limit: int, tests: bool
) -> None:
    """Show why a component needs another, or a package.

    For a component, the chains of edges, shortest first. For a package, the witness and the
    files used, from the derivation of the component as it stands now. With --sources or
    --suite, the Build-Depends and Depends by which one Debian source package needs another.
    For an audited source package, its verdict on an entry; write src:NAME if a component has
    that name too.

    \b
    Examples:
      rocstack why rocr-runtime llvm-amdgpu
      rocstack why rocr-runtime libelf-dev
      rocstack why hipblaslt rocr --graph rocm-7.2 --limit 1
      rocstack why rccl rocm-hipamd --suite sid
    """
    if archive:
        from rocstack.cli.views.source_relatives import show_why

        show_why(archive, stack.container, name, needed, limit)
        return
    if source := named_source(stack, name):
        output.document(explain_entry(source, needed.lower()))
        return
    name = stack.canonical(name)
    stack = with_locked_commits(catalog_files(), stack)
    try:
        needed = stack.canonical(needed)
    except InputError as unknown:
        output.document(_explain_package(stack, name, needed.lower(), unknown))
    else:
        _explain_component(stack, name, needed, limit, tests)


def _explain_package(
    stack: Stack, name: str, package: str, unknown: InputError
) -> dict[str, object]:
    """Where no derivation knows the package, an audit of the same name may."""
    try:
        return explain_package(stack, name, package, unknown)
    except InputError:
        if not (source := audits_named(stack, name)).records:
            raise
        return explain_entry(source, package)


def _explain_component(stack: Stack, name: str, needed: str, limit: int, tests: bool) -> None:
    found = ways(stack, name, needed, limit, tests=tests)
    document = {"component": name, "needed": needed, "chains": found.chains, "more": found.has_more}
    for chain in found.chains:
        output.say(name + "".join(_step(stack, *pair) for pair in pairwise(chain)))
    if found.has_more:
        output.say("There are more chains; raise --limit to see them.")
    if not found.chains:
        output.say(f"{name} does not need {needed}.")
        if found.is_reversed:
            output.say(f"It is the other way round: see 'rocstack why {needed} {name}'.")
        elif found.is_for_tests:
            output.say("Only tests do: add --test.")
    output.document(document | explain_edge(stack, name, needed))


def _step(stack: Stack, name: str, need: str) -> str:
    kind = edge_kind(stack, name, need)
    return f" -> {need}" if kind == "needs" else f" -({kind})-> {need}"
