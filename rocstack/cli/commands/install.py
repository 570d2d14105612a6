import click

from rocstack.build.builder import Builder
from rocstack.build.machine import Settings
from rocstack.cli import output
from rocstack.cli.generations import complete_prefix, show_current
from rocstack.cli.options import components_argument, json_option, stack_options
from rocstack.cli.session import open_workspace, settings_options
from rocstack.model.stack import Stack
from rocstack.prefixes.generations import DEFAULT_NAME, Prefix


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
@stack_options
@settings_options
@json_option
def command(stack: Stack, settings: Settings, names: tuple[str, ...], name: str) -> None:
    """Install components into a prefix of your own, without root.

    The components that they need to run come along, and what the prefix held stays for `rollback`.

    \b
    Examples:
      rocstack install rocr-runtime --name stable
      rocstack install thunk --source thunk=../ROCT-Thunk-Interface --name trial
    """
    from rocstack.build.shipping import own_components
    from rocstack.prefixes.install import install

    components, prefix = own_components(stack, names), Prefix(name)
    with open_workspace(settings) as workspace:
        generation, is_new = install(Builder(workspace, stack), components, prefix)
    warnings = workspace.warnings_json()
    output.document({**generation.to_json(), "changed": is_new, "warnings": warnings})
    show_current(generation)
    depends = (entry for facts in generation.components.values() for entry in facts["depends"])
    if theirs := sorted({e.split()[0] for e in depends if not e.startswith("rocstack-")}):
        output.say(f"It needs from the system: {', '.join(theirs)}")
    output.say(f'Select it with: eval "$(rocstack env {name})"')
