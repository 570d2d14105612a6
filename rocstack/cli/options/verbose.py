"""The option that shows rocstack's log."""

import logging

import click

from rocstack.cli.terminal import output


class _Notes(logging.Handler):
    """A handler that prints on standard error, as all other progress is."""

    def emit(self, record: logging.LogRecord) -> None:
        output.note(record.getMessage())


def _show_log(ctx: click.Context, param: click.Parameter, times: int) -> None:
    logger = logging.getLogger("rocstack")
    if times and not logger.handlers:
        logger.addHandler(handler := _Notes())
        logger.setLevel(logging.INFO if times == 1 else logging.DEBUG)
        ctx.find_root().call_on_close(lambda: logger.removeHandler(handler))


verbose_option = click.option(
    "-v",
    "--verbose",
    count=True,
    expose_value=False,
    callback=_show_log,
    help="Say why the search does what it does. Twice: also why work is not reused.",
)
