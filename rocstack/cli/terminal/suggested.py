"""Commands that a message suggests, completed so that they are about the same stack."""

import re
import shlex
from dataclasses import dataclass, field

import click

_QUOTED = re.compile(r"'rocstack ([a-z][^'\n]*)'")


@dataclass
class Suggestions:
    """The options of this command line that a suggested command has to repeat."""

    root: click.Context | None = None
    project: str | None = None
    given: dict[str, str] = field(default_factory=dict)

    def complete(self, text: str) -> str:
        if not self.given and not self.project:
            return text
        return _QUOTED.sub(lambda found: f"'rocstack {self._completed(found[1])}'", text)

    def _completed(self, line: str) -> str:
        own, separator, rest = line.partition(" -- ")
        flags = self._flags(own.split())
        if flags is None:
            return line
        present = {word.partition("=")[0] for word in own.split()}
        added = [
            f"{flag} {_quoted(value)}"
            for flag, value in self.given.items()
            if flag in flags and flag not in present
        ]
        before = [f"-C {_quoted(self.project)}"] if self.project and "--graph" in flags else []
        return " ".join([*before, own, *added]) + separator + rest

    def _flags(self, words: list[str]) -> set[str] | None:
        """The options of the command that these words start with, if they name one."""
        if self.root is None:
            return None
        command: click.Command | None = self.root.command
        for word in words:
            if not isinstance(command, click.Group) or word not in command.list_commands(self.root):
                break
            command = command.get_command(self.root, word)
        if command is None or command is self.root.command:
            return None
        return {flag for option in command.params for flag in option.opts}


def _quoted(word: str) -> str:
    """For a shell, without the single quotes in which the whole command stands."""
    if shlex.quote(word) == word:
        return word
    return '"' + re.sub(r'([\\"$`])', r"\\\1", word) + '"'
