"""The commands by subject. Each folder in commands/ is a subject, with a module a command."""

import importlib
from pathlib import Path

import click

FOLDER = Path(__file__).with_name("commands")
# The folders, in the order in which `--help` and the reference list them.
SUBJECTS = (
    "building",
    "deriving",
    "debian",
    "reporting",
    "ordering",
    "recipes",
    "shipping",
    "upkeep",
)
_FIRST = ("doctor", "list", "build", "derive", "audit")


def command_names() -> dict[str, str]:
    """Each command's subject, by its name. Nothing is imported."""
    return {
        path.stem: subject
        for subject in SUBJECTS
        for path in sorted((FOLDER / subject).glob("[a-z]*"))
        if path.suffix != ".yaml"
    }


def load_command(name: str) -> click.Command:
    module = importlib.import_module(f"rocstack.cli.commands.{command_names()[name]}.{name}")
    command: click.Command = module.command
    return command


def headings() -> dict[str, tuple[str, ...]]:
    """The commands under their headings, which are the folders' docstrings."""
    listed: dict[str, tuple[str, ...]] = {"Start here": _FIRST}
    for name, subject in command_names().items():
        if name not in _FIRST:
            title = str(importlib.import_module(f"rocstack.cli.commands.{subject}").__doc__)
            listed[title.rstrip(".")] = (*listed.get(title.rstrip("."), ()), name)
    return listed
