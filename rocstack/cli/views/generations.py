"""Showing the generations of prefixes."""

from collections.abc import Mapping
from typing import Any

import click

from rocstack.cli.terminal import output
from rocstack.prefixes.generations import Generation, folders_of, prefix_names
from rocstack.prefixes.manage import is_library_package
from rocstack.store.legacy import is_older


def complete_prefix(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [name for name in prefix_names() if name.startswith(start)]


def build_label(facts: Mapping[str, Any]) -> str:
    """Enough to tell two builds of one version apart."""
    build = facts["digest"][:8] + (", older method" if is_older(facts) else "")
    commit = [f"commit {facts['commit'][:12]}"] if facts.get("commit") else []
    return " ".join([facts["version"], *commit, *facts["gpu_targets"], f"(build {build})"])


def show_current(generation: Generation) -> None:
    output.say(f"{generation} is current: {generation.tree}", bold=True)
    for name, facts in generation.components.items():
        output.say(f"  {name} {build_label(facts)}")


def show_needs(generation: Generation) -> None:
    for folder in folders_of(generation.components):
        output.say(f"It stands on {folder['path']}, which has to stay.")
    depends = (entry for facts in generation.components.values() for entry in facts["depends"])
    theirs = {entry.split()[0] for entry in depends if not entry.startswith("rocstack-")}
    if generation.brought is not None:
        count = len(generation.brought)
        output.say(f"It holds the C and C++ runtimes, and the libraries of {count} other packages.")
        theirs = {name for name in theirs if not is_library_package(name)}
    if theirs:
        output.say(f"It needs from the system: {', '.join(sorted(theirs))}")
