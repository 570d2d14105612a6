import click

from rocstack.cli.commands.shipping.export import debian, dockerfile


@click.group("export")
def command() -> None:
    """Write a component's build in a form that other tools read.

    \b
    Examples:
      rocstack export debian thunk --output thunk-debian
      rocstack export dockerfile thunk --output thunk-build
    """


command.add_command(debian.command)
command.add_command(dockerfile.command)
