import click


@click.group("export")
def command() -> None:
    """Write a component's build in a form that other tools read.

    \b
    Examples:
      rocstack export dockerfile thunk --output thunk-build
    """
