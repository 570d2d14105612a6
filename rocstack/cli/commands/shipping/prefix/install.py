import click

from rocstack.building.builder import Builder
from rocstack.cli.options.common import components_argument, json_option, stack_options
from rocstack.cli.options.settings import open_workspace, settings_options
from rocstack.cli.terminal import output
from rocstack.cli.views.generations import complete_prefix, show_current
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.prefixes.generations import DEFAULT_NAME, Generation, Prefix, folders_of
from rocstack.prefixes.manage import is_library_package


@click.command("install")
@components_argument
@click.option(
    "--name",
    metavar="NAME",
    default=DEFAULT_NAME,
    show_default=True,
    shell_complete=complete_prefix,
    help="The prefix to install into.",
)
@click.option(
    "--with-depends/--without-depends",
    default=None,
    help="Copy in the distribution's libraries that they need to run.  [default: as last time]",
)
@stack_options
@settings_options
@json_option
def command(
    stack: Stack, settings: Settings, names: tuple[str, ...], name: str, with_depends: bool | None
) -> None:
    """Install components into a prefix of your own, without root.

    The components that they need to run come along, and what the prefix held stays for a rollback.

    \b
    Examples:
      rocstack prefix install rocr-runtime --name stable --with-depends
      rocstack prefix install thunk --source thunk=../ROCT-Thunk-Interface --name trial
    """
    from rocstack.building.shipping import build_to_ship, own_components
    from rocstack.prefixes.install import install

    components, prefix = own_components(stack, names), Prefix(name)
    with open_workspace(settings) as workspace:
        builds = build_to_ship(Builder(workspace, stack), components)
        installed = install(workspace, stack, builds, prefix, with_depends=with_depends)
    generation, warnings = installed.generation, workspace.warnings_json()
    warnings += [
        {"component": component, "kind": "loading", "message": message}
        for message, component in installed.warnings.items()
    ]
    output.document({**generation.to_json(), "changed": installed.is_new, "warnings": warnings})
    show_current(generation)
    _show_needs(generation)
    output.say(f'Select it with: eval "$(rocstack prefix env {name})"')
    for warning in installed.warnings:
        output.note(f"warning: {warning}", colour="yellow")
    if generation.brought is None and not installed.can_start:
        output.note("hint: add --with-depends to bring the distribution's libraries along")


def _show_needs(generation: Generation) -> None:
    for folder in folders_of(generation.components):
        output.say(f"It stands on {folder['path']}, which has to stay.")
    depends = (entry for facts in generation.components.values() for entry in facts["depends"])
    theirs = {entry.split()[0] for entry in depends if not entry.startswith("rocstack-")}
    if generation.brought is not None:
        count = len(generation.brought)
        output.say(f"It holds the C and C++ runtimes, and the libraries of {count} other packages.")
        theirs = {name for name in theirs if not is_library_package(name)}
    if theirs:
        output.say(f"It needs from the system: {', '.join(sorted(theirs))}")
