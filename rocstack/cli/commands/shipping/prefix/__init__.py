import click

from rocstack.cli.commands.shipping.prefix import (
    env,
    install,
    listing,
    rollback,
    run,
    uninstall,
    which,
)


@click.group("prefix")
def command() -> None:
    """Install builds without root, switch between them and roll back.

    A prefix is a named folder of your own. Each install makes a new generation of it.

    \b
    Examples:
      rocstack prefix install rocr-runtime --name trial
      rocstack prefix run trial -- rocminfo
    """


for _module in (install, listing, env, run, which, rollback, uninstall):
    command.add_command(_module.command)
