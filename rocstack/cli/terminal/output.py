"""Results on standard output, and errors on standard error."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TextIO

import click

from rocstack.cli.terminal.suggested import Suggestions
from rocstack.util.errors import RocstackError
from rocstack.util.text import plain

# Raised only if a field goes or changes its meaning.
JSON_VERSION = 1
_MOST_LINES = 5


@dataclass
class Printer:
    """How one command line prints its result. It is the object of click's context."""

    as_json: bool = False
    suggestions: Suggestions = field(default_factory=Suggestions)
    _has_printed: bool = False

    def document(self, value: object) -> None:
        if self.as_json and not self._has_printed:
            self._has_printed = True
            click.echo(json.dumps(self._with_whole_hints(value), indent=2, default=os.fspath))

    def _with_whole_hints(self, value: object) -> object:
        if isinstance(value, list):
            return [self._with_whole_hints(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: self.suggestions.complete(item)
            if key in ("hint", "message") and isinstance(item, str)
            else self._with_whole_hints(item)
            for key, item in value.items()
        }

    def fail(self, error: RocstackError) -> int:
        show_error(error, suggestions=self.suggestions)
        self.document({"schema": JSON_VERSION, "error": error.to_json()})
        return error.exit_status


def remember(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """The callback of an option that suggested commands repeat."""
    if value and ctx.get_parameter_source(param.name or "") != click.core.ParameterSource.DEFAULT:
        ctx.ensure_object(Printer).suggestions.given[param.opts[-1]] = value
    return value


def _suggestions() -> Suggestions:
    ctx = click.get_current_context(silent=True)
    return ctx.ensure_object(Printer).suggestions if ctx else Suggestions()


def wants_json() -> bool:
    return click.get_current_context().ensure_object(Printer).as_json


def is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(text: str = "", *, bold: bool = False, colour: str | None = None) -> None:
    """A line of a command's readable result. It is left out under --json."""
    if not wants_json():
        text = _suggestions().complete(text)
        click.secho(plain(text), bold=bold, fg=colour, color=is_fancy(sys.stdout))


def note(text: str, *, colour: str | None = None) -> None:
    """A line on standard error."""
    text = _suggestions().complete(text)
    click.secho(plain(text), err=True, fg=colour, color=is_fancy(sys.stderr))


def document(fields: Mapping[str, object]) -> None:
    """A command's JSON result. It is left out without --json, and printed at most once."""
    foreign_document({"schema": JSON_VERSION, **fields})


def foreign_document(value: object) -> None:
    """A JSON result in another program's format, which has no place for our version."""
    click.get_current_context().ensure_object(Printer).document(value)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "") -> None:
    lines = [[plain(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        say(indent + "  ".join(cells).rstrip(), bold=number == 0)


def wrapped_table(headings: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """A table whose last column goes on in further lines, to fit the terminal."""
    taken = sum(max(map(len, cells)) + 2 for cells in list(zip(headings, *rows, strict=True))[:-1])
    room = max(shutil.get_terminal_size((120, 0)).columns - len(indent) - taken, 40)
    blank = [""] * (len(headings) - 1)
    lines = (
        [*(blank if number else row[:-1]), line]
        for row in rows
        for number, line in enumerate(_wrapped(row[-1], room))
    )
    table(headings, lines, indent)


def _wrapped(text: str, width: int) -> list[str]:
    """No word is cut. Of a long text the middle goes, since the name that matters is often last."""
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]
    return lines if len(lines) <= _MOST_LINES else [*lines[:2], "...", *lines[-2:]]


def show_error(
    error: RocstackError, subject: str | None = None, *, suggestions: Suggestions | None = None
) -> None:
    note(f"error: {subject}: {error}" if subject else f"error: {error}", colour="red")
    for line in error.evidence:
        note(f"  | {line}")
    for line in error.notes:
        note(f"  note: {line}")
    if error.hint:
        note(f"  hint: {suggestions.complete(error.hint) if suggestions else error.hint}")
    if error.log:
        note(f"  log: {error.log}")


def finish(status: int) -> None:
    """End the command with an exit status."""
    click.get_current_context().exit(status)
