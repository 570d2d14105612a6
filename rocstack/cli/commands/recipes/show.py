import shlex

import click

from rocstack.catalog.status import NOT_BUILT, other_builds, recorded_statuses
from rocstack.cli.options.common import (
    catalog_files,
    complete_component,
    json_option,
    stack_options,
)
from rocstack.cli.terminal import output
from rocstack.cli.views.statuses import status_fields, status_words
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Archive, Component, GitSource, Provided, Source, Stack
from rocstack.util.urls import public_url

Facts = dict[str, str | list[str] | None]
_ONE_A_LINE = ("source", "extra_sources", "patches", "commands")


@click.command("show")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@stack_options
@json_option
def command(stack: Stack, name: str) -> None:
    """Show a component as the graph resolves it: source, dependencies and commands.

    \b
    Examples:
      rocstack show rocr
      rocstack show hipBLASLt --graph rocm-7.2 --gpu gfx950
    """
    node = stack.nodes[stack.canonical(name)]
    facts: Facts = {"name": node.name, "summary": node.summary, "aliases": list(node.aliases)}
    files = catalog_files()
    status = recorded_statuses(files, stack)[node.name]
    unbuilt = [node.name] if status.level == NOT_BUILT else []
    others = other_builds(files, stack, unbuilt).get(node.name, ())
    facts["status"] = status_words(status, others)
    if isinstance(node, Provided):
        facts["packages"] = list(map(str, node.packages))
        facts |= {"folder": str(node.folder.path)} if node.folder else {}
    else:
        facts |= _recipe_facts(stack, node)
    output.document(facts | status_fields(status, others))
    for key, value in facts.items():
        if isinstance(value, list):
            value = (f"\n{'':17}" if key in _ONE_A_LINE else ", ").join(value)
        if value:
            output.say(f"{key.replace('_', '-') + ':':17}{value}")


def _recipe_facts(stack: Stack, component: Component) -> Facts:
    return {
        "version": component.version,
        "manifest": str(component.location),
        "homepage": component.homepage,
        "license": component.license,
        "source": _described(component.source),
        "stand_in": component.stand_in,
        "extra_sources": [
            f"{name}: {line}"
            for name, source in component.extra_sources.items()
            for line in _described(source)
        ],
        "placed": [f"{name} into {folder}" for name, folder in component.placed.items()],
        "git_describe": component.git_describe,
        "patches": [patch.name for patch in component.patches],
        "needs": list(component.needs),
        "runtime_needs": list(component.runtime_needs),
        "test_needs": list(component.test_needs),
        "build_depends": list(map(str, component.build_depends)),
        "build_conflicts": list(map(str, component.build_conflicts)),
        "gpu_targets": list(component.gpu.supported) if component.gpu else [],
        "commands": [shlex.join(step.argv) for step in recipe_for(component, stack).steps],
    }


def _described(source: Source) -> list[str]:
    if isinstance(source, Archive):
        return [*map(public_url, source.places), f"sha256 {source.sha256}"]
    if isinstance(source, GitSource):
        revision = f"commit {source.commit}" if source.commit else f"ref {source.ref}"
        return [public_url(source.url), revision]
    return [str(source.path)]
