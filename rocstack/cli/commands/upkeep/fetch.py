import click

from rocstack.api import upkeep
from rocstack.cli.options.common import components_argument, stack_options
from rocstack.cli.options.settings import settings_options, show_failures
from rocstack.cli.options.without import BUILDS, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.util.units import format_size


@click.command("fetch")
@components_argument
@click.option("--test", is_flag=True, help="Get what the components' tests need too.")
@without(*BUILDS)
@stack_options
@settings_options
def command(stack: Stack, settings: Settings, names: tuple[str, ...], test: bool) -> None:
    """Get all that build and derive need, so that they run with no network.

    \b
    Examples:
      rocstack fetch rocr-runtime
      rocstack fetch --graph sid --test && rocstack build --graph sid --test --offline
    """
    with reporting() as reporter:
        fetched = upkeep.fetch(stack, names, test=test, settings=settings, reporter=reporter)
    components = {
        name: {"status": "failed" if error else "fetched", "failure": error and error.to_json()}
        for name, error in fetched.sources.items()
    }
    output.document(
        {"components": components, "packages": fetched.packages, "bytes": fetched.package_bytes}
    )
    output.table(("component", "sources"), [(n, str(c["status"])) for n, c in components.items()])
    output.say(f"{fetched.packages} packages, {format_size(fetched.package_bytes)}")
    output.finish(show_failures(fetched.sources.items()))
