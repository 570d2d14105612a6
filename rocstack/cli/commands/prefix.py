import copy

import click

from rocstack.cli.commands import env, install, prefixes, rollback, run, uninstall, which


@click.group("prefix")
def command() -> None:
    """Install builds without root, switch between them and roll back.

    A prefix is a named folder of your own. Each install makes a new generation of it.

    \b
    Examples:
      rocstack prefix install rocr-runtime --name trial
      rocstack prefix run trial -- rocminfo
    """


for _name, _module in {
    "install": install,
    "list": prefixes,
    "env": env,
    "run": run,
    "which": which,
    "rollback": rollback,
    "uninstall": uninstall,
}.items():
    # A copy, since the same command also goes by its old name.
    _inner = copy.copy(_module.command)
    _inner.name, _inner.params = _name, list(_inner.params)
    command.add_command(_inner)
