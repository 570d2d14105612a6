import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and component names.

    \b
    Examples:
      eval "$(rocstack completion bash)"
      rocstack completion fish > ~/.config/fish/completions/rocstack.fish
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "rocstack", "_ROCSTACK_COMPLETE").source())
