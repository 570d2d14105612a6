"""Showing the generations of prefixes."""

from collections.abc import Mapping
from typing import Any

import click

from rocstack.cli.terminal import output
from rocstack.prefixes.generations import Generation, is_older, prefix_names


def complete_prefix(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [name for name in prefix_names() if name.startswith(start)]


def build_label(facts: Mapping[str, Any]) -> str:
    """Enough to tell two builds of one version apart."""
    build = facts["digest"][:8] + (", older method" if is_older(facts) else "")
    commit = [f"commit {facts['commit'][:12]}"] if "commit" in facts else []
    return " ".join([facts["version"], *commit, *facts["gpu_targets"], f"(build {build})"])


def show_current(generation: Generation) -> None:
    output.say(f"{generation} is current: {generation.tree}", bold=True)
    for name, facts in generation.components.items():
        output.say(f"  {name} {build_label(facts)}")
