import click

from rocstack.cli import export_debian, export_dockerfile


@click.group("export")
def command() -> None:
    """Write a component's build in a form that other tools read.

    \b
    Examples:
      rocstack export debian thunk --output thunk-debian
      rocstack export dockerfile thunk --output thunk-build
    """


command.add_command(export_debian.command)
command.add_command(export_dockerfile.command)
