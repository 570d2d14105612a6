import click

from rocstack.api.versions import new
from rocstack.cli.options.bare import bare_options, surroundings
from rocstack.cli.options.common import catalog_files, stack_options
from rocstack.cli.options.settings import settings_options, show_failures
from rocstack.cli.options.without import without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.derivations import derived_json, show_derivation
from rocstack.derive.bare import BareChoices
from rocstack.execution.machine import Settings
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Stack


@click.command("new")
@click.argument("name")
@click.argument("place", metavar="PATH|URL")
@click.option("--version", metavar="VERSION", help="[default: from the file's name, or dev]")
@bare_options
@without("--on")
@stack_options
@settings_options
def command(
    stack: Stack, settings: Settings, bare: BareChoices, name: str, place: str, version: str | None
) -> None:
    """Derive a source folder or a tarball, and write its manifest and a graph.

    With --graph it is derived against that graph's components, and added to it.

    \b
    Examples:
      rocstack new demo ../demo
      rocstack new demo https://example.org/demo-1.0.tar.gz -D BUILD_SHARED_LIBS=ON
      rocstack new demo ../demo --graph trixie
      rocstack new kernels ../kernels --gpu gfx1030
    """
    stack = surroundings(stack)
    with reporting() as reporter:
        made = new(catalog_files(), stack, name, place, version, bare, settings, reporter)
    document, result = derived_json(made.results), made.results[made.name]
    if not isinstance(result, Derivation):
        output.document(document)
        output.finish(show_failures([(made.name, result)]))
        return
    assert made.component and made.graph
    show_derivation(made.name, result)
    output.document({**document, "manifest": made.manifest, "graph": made.graph})
    output.note(f"wrote {made.manifest}\nwrote {made.graph}")
    targets = " --gpu TARGETS" if made.component.gpu and not stack.gpu else ""
    output.note(f"to build it, run 'rocstack build {made.name} --graph {made.graph.stem}{targets}'")
