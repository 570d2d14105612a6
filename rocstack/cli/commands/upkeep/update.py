import click

from rocstack.api import upkeep
from rocstack.cli.options.common import stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.without import BUILDS, CHOICES, SHARING, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack


@click.command("update")
@without(*CHOICES, *BUILDS, *SHARING, "--offline", "--unlocked")
@stack_options
@settings_options
def command(stack: Stack, settings: Settings) -> None:
    """Fetch the distribution's package index anew. Builds keep to the old one until then.

    \b
    Examples:
      rocstack update --graph sid
    """
    with reporting() as reporter:
        changed = upkeep.update(stack, settings=settings, reporter=reporter)
    output.document({"container": stack.container.name, "changed": changed})
    output.say(f"The index of {stack.container.name} {'is new' if changed else 'has not changed'}.")
