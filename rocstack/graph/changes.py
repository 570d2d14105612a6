"""How two graphs differ, and which components a change reaches."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

from rocstack.graph.ordering import closure, order, restrict, reverse
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, LocalSource, Provided, Stack

Node = Component | Provided

# What has no bearing on a build.
_DESCRIPTIVE = {"name", "summary", "homepage", "license", "aliases", "location"}
_SEQUENCES = {"steps", "test-build", "test", "patches"}


@dataclass(frozen=True)
class Change:
    """The values of one key that only the old side has, and only the new one."""

    key: str
    old: list[str]
    new: list[str]


@dataclass(frozen=True)
class StackDifference:
    """How two stacks differ."""

    settings: list[Change]
    added: list[str]
    removed: list[str]
    changed: dict[str, list[Change]]


def difference(old: Stack, new: Stack) -> StackDifference:
    changed = {
        name: _node_changes(old.nodes[name], new.nodes[name])
        for name in sorted(old.nodes.keys() & new.nodes.keys())
    }
    return StackDifference(
        _changes(_settings(old), _settings(new)),
        sorted(new.nodes.keys() - old.nodes.keys()),
        sorted(old.nodes.keys() - new.nodes.keys()),
        {name: changes for name, changes in changed.items() if changes},
    )


def origin(node: Node) -> str:
    """Where a component comes from, in a few words."""
    if isinstance(node, Component):
        return f"source {node.version}"
    return "distro " + ", ".join(relation.name for relation in node.packages)


def _settings(stack: Stack) -> dict[str, object]:
    return {
        "container": stack.container.name,
        "prefix": stack.prefix,
        "gpu": stack.gpu,
        "env": stack.env,
    }


def _node_changes(old: Node, new: Node) -> list[Change]:
    if type(old) is not type(new):
        return [Change("from", [origin(old)], [origin(new)])]
    keys = [field.name for field in fields(old) if field.name not in _DESCRIPTIVE]
    return _changes(*({key: getattr(node, key) for key in keys} for node in (old, new)))


def _changes(old: Mapping[str, object], new: Mapping[str, object]) -> list[Change]:
    changes = []
    for key in old:
        before, after = list(_values(old[key])), list(_values(new[key]))
        gone = [value for value in before if value not in after]
        come = [value for value in after if value not in before]
        if gone or come:
            changes.append(Change(_manifest_key(key), gone, come))
        elif key in _SEQUENCES and before != after:
            changes.append(Change(key, before, after))
    return changes


def _manifest_key(attribute: str) -> str:
    return "url" if attribute == "places" else attribute.replace("_", "-")


def _values(value: object) -> Iterator[str]:
    """A value of the model as a flat list of texts, such as `options.BUILD_TESTING=OFF`."""
    if isinstance(value, tuple):
        for item in value:
            yield from _values(item)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            nested = isinstance(item, Mapping) or is_dataclass(item)
            yield from (f"{key}{'.' if nested else '='}{text}" for text in _values(item))
    elif is_dataclass(value) and not isinstance(value, Relation):
        yield from _values(
            {_manifest_key(field.name): getattr(value, field.name) for field in fields(value)}
        )
    elif value is not None:
        yield str(value)


def input_paths(component: Component) -> list[Path]:
    """The files and folders that a component is built from: manifest, patches, local sources."""
    sources = (component.source, *component.extra_sources.values())
    return [
        *([Path(component.location.file)] if component.location else []),
        *component.patches,
        *(source.path for source in sources if isinstance(source, LocalSource)),
    ]


def declaring(stack: Stack, package: str) -> list[str]:
    """The components that list a distribution package, or that it stands in for."""
    return [
        name
        for name, node in stack.nodes.items()
        for relation in (node.packages if isinstance(node, Provided) else node.build_depends)
        if any(choice.name == package for choice in relation.alternatives)
    ]


def to_rebuild(stack: Stack, changed: Collection[str]) -> dict[str, list[str]]:
    """In build order, each component that `changed` reaches, with its needs that it reaches."""
    edges = stack.edges()
    reached = restrict(edges, closure(reverse(edges), changed))
    return {
        name: reached[name]
        for name in order(reached).order
        if isinstance(stack.nodes[name], Component)
    }
