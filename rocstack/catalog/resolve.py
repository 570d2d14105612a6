"""From a graph's file, and the user's choices for one run, to a resolved stack."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Self

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.installed_folders import (
    folder_of,
    on_folder,
    refuse_folder_keys,
    with_joined_folders,
)
from rocstack.catalog.manifest import (
    component_of,
    existing_file,
    filled,
    pick_version,
    plain,
    recipe_of,
)
from rocstack.catalog.overrides import with_features, with_options, with_source
from rocstack.catalog.schema import NAME_PATTERN, PREFIX_PATTERN
from rocstack.catalog.shapes import Fields, LocatedText
from rocstack.catalog.targets import expand_targets, fit_to_targets
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Container, DebianNames, Provided, Repository, Stack
from rocstack.util.errors import InputError, Location, did_you_mean

DEFAULT_GRAPH = "trixie"


@dataclass(frozen=True)
class Choices:
    """What the command line changes about a graph. `sources` is by NAME or NAME/EXTRA."""

    container: str | None = None
    build: tuple[str, ...] = ()
    provide: tuple[str, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict)
    gpu: tuple[str, ...] = ()
    prefix: str | None = None
    # CMake options, by component.
    options: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # Whether a revision in `sources` has to be found without the network.
    offline: bool = False
    # As --on has them, and the components that the command is about.
    folders: tuple[str, ...] = ()
    named: tuple[str, ...] = ()

    @classmethod
    def given(
        cls,
        container: str | None,
        build: str | Iterable[str],
        provide: str | Iterable[str],
        sources: Mapping[str, str | PathLike[str]],
        gpu: str | Iterable[str],
        prefix: str | None,
    ) -> Self:
        """From values as a user typed them."""
        return cls(
            container,
            split_words(build),
            split_words(provide),
            {name.lower(): fspath(path) for name, path in sources.items()},
            split_words(gpu),
            _prefix_choice(prefix),
        )


def load_container(files: CatalogFiles, name: str, asked: Location | None = None) -> Container:
    fields = files.read("containers", name, asked)

    def key_file(holder: Fields, key: str) -> Path | None:
        return (
            existing_file(holder[key], Path(fields.location.file).parent) if key in holder else None
        )

    return filled(
        Container,
        fields,
        name=name.lower(),
        areas=plain(fields.get("areas") or ("main",)),
        keyring=key_file(fields, "keyring"),
        repositories=tuple(
            filled(Repository, entry, key=key_file(entry, "key"))
            for entry in fields.get("repositories", ())
        ),
    )


def load_stack(
    files: CatalogFiles,
    name: str = DEFAULT_GRAPH,
    choices: Choices | None = None,
    problems: list[InputError] | None = None,
) -> Stack:
    """With a list for `problems`, a bad component is noted there and left out."""
    choices = choices or Choices()
    graph = files.read("graphs", name)
    resolver = _Resolver(files, name.lower(), graph["components"], choices)
    nodes: dict[str, Component | Provided] = {}
    for member in resolver.entries:
        try:
            nodes[member] = resolver.node(member)
        except InputError as problem:
            if problems is None:
                raise
            problems.append(problem)
    asked = None if choices.container else graph.locations["container"]
    stack = Stack(
        name=name.lower(),
        container=load_container(files, choices.container or graph["container"], asked),
        nodes=nodes,
        summary=graph.get("summary", ""),
        prefix=choices.prefix or str(graph.get("prefix", "/usr")),
        gpu=expand_targets(choices.gpu or graph.get("gpu", ())),
        gpu_given=bool(choices.gpu),
        env=plain(graph.get("env", {})),
        location=graph.location,
        catalog=_Catalog(files, name, choices),
    )
    for target, path in choices.sources.items():
        member, _, extra = target.partition("/")
        member = stack.canonical(member)
        nodes[member] = with_source(nodes[member], extra, str(path), offline=choices.offline)
    own = {*resolver.origins, *(name.partition("/")[0] for name in choices.sources), *choices.named}
    own |= choices.options.keys()
    for choice in choices.folders:
        stack = on_folder(stack, choice, own, resolver.manifest)
    return fit_to_targets(with_joined_folders(stack), resolver.without)


@dataclass(frozen=True)
class _Catalog:
    """What a stack was made from."""

    files: CatalogFiles
    graph: str
    choices: Choices

    @property
    def project(self) -> Path:
        return self.files.project

    def reload(self) -> Stack:
        return load_stack(CatalogFiles(self.project), self.graph, self.choices)

    def around(self, name: str) -> Stack:
        def is_own(written: str) -> bool:
            return self.files.component_name(written.partition("/")[0]) == name

        given = self.choices
        choices = replace(
            given,
            named=(name,),
            build=tuple(filter(is_own, given.build)),
            sources={each: path for each, path in given.sources.items() if is_own(each)},
            options={each: own for each, own in given.options.items() if each == name},
        )
        stack = load_stack(self.files, self.graph, choices)
        built = [need for need in stack.edges()[name] if isinstance(stack.nodes[need], Component)]
        # The distribution's ROCm lies in /usr, and recipes look for it at the prefix.
        prefix = given.prefix or (None if stack.folders() else "/usr")
        choices = replace(choices, provide=(*given.provide, *built), prefix=prefix)
        return load_stack(self.files, self.graph, choices)

    def graphs_with(self, name: str) -> list[str]:
        if not re.fullmatch(NAME_PATTERN, name.lower()):
            return []
        files, graphs = self.files, self.files.paths("graphs")
        whole = (graph for graph in graphs if not files.read_leniently("graphs", graphs[graph])[1])
        return [graph for graph in whole if files.component_name(name) in files.entries(graph)]


class _Resolver:
    """The step from a graph's entries to its nodes."""

    def __init__(self, files: CatalogFiles, graph: str, listed: Fields, choices: Choices) -> None:
        self.files = files
        self.graph = graph
        self.options = choices.options
        self.entries: dict[str, Fields] = {}
        for written, entry in listed.items():
            name = files.component_name(written)
            entry.location = listed.locations[written]
            if name in self.entries:
                raise InputError(
                    f"'{name}' is listed twice", hint="keep one entry", location=entry.location
                )
            self.entries[name] = entry
        self.origins = {self._member(name): "source" for name in choices.build}
        for name in map(self._member, choices.provide):
            if self.origins.setdefault(name, "distro") != "distro":
                raise InputError(f"'{name}' is given to both --build and --provide")

    def node(self, name: str) -> Component | Provided:
        entry, options = self.entries[name], self.options.get(name)
        refuse_folder_keys(entry)
        if self.origins.get(name, entry.get("from")) in ("distro", "folder"):
            if options:
                raise InputError(
                    f"'{name}' is not built from source, so -D cannot reach it",
                    kind="usage",
                    hint=f"add --build {name}",
                )
            return self._provided(name, entry)
        manifest = self.files.read("components", name, entry.location)
        version = pick_version(name, manifest, entry.get("version"), entry.location)
        if options:
            entry = with_features(entry, recipe_of(manifest, version).get("features", {}), options)
        component = component_of(name, manifest, version, entry, self._member)
        return with_options(component, options) if options else component

    def without(self, name: str, absent: Collection[str]) -> Component:
        """A feature that the user has switched on stays on."""
        entry, manifest = self.entries[name], self.manifest(name)
        version = pick_version(name, manifest, entry.get("version"), entry.location)
        chosen = entry.get("features") or Fields(entry.location)
        off = {
            title: False
            for title, feature in recipe_of(manifest, version).get("features", {}).items()
            for need in (feature or {}).get("needs", ())
            if title not in chosen and self.files.component_name(need) in absent
        }
        self.entries[name] = entry.updated({"features": chosen.updated(off)})
        node = self.node(name)
        assert isinstance(node, Component)
        return node

    def _member(self, written: LocatedText | str) -> str:
        name = written.lower()
        name = name if name in self.entries else self.files.component_name(name)
        if name not in self.entries:
            known = name in self.files.paths("components")
            raise InputError(
                f"the graph '{self.graph}' has no component '{written}'",
                kind="unknown-name",
                hint=f"add '{name}' to the graph" if known else did_you_mean(name, self.entries),
                location=written.location if isinstance(written, LocatedText) else None,
            )
        return name

    def manifest(self, name: str) -> Fields:
        """An empty one for a component that only the graph knows."""
        if name in self.files.paths("components"):
            return self.files.read("components", name)
        return Fields(self.entries[name].location)

    def _provided(self, name: str, entry: Fields) -> Provided:
        manifest, in_folder = self.manifest(name), entry.get("from") == "folder"
        folder = folder_of(entry) if in_folder and name not in self.origins else None
        names = filled(DebianNames, manifest.get("debian", {}))
        listed = () if in_folder else entry.get("packages")
        packages = listed or tuple(map(Relation.on, names.dev or names.runtime))
        if not packages and not folder:
            raise InputError(
                f"no distribution packages are known to provide '{name}'",
                hint="add 'packages: [...]' to its entry in the graph",
                location=entry.location,
            )
        return Provided(
            name,
            packages,
            plain(manifest.get("aliases", ())),
            manifest.get("summary", ""),
            plain(entry.get("env", {})),
            folder,
        )


def split_words(texts: str | Iterable[str]) -> tuple[str, ...]:
    """Names as users list them: apart, or with commas, semicolons or spaces between."""
    joined = texts if isinstance(texts, str) else " ".join(texts)
    return tuple(filter(None, re.split(r"[,;\s]+", joined)))


def _prefix_choice(text: str | None) -> str | None:
    if text is not None and not re.fullmatch(PREFIX_PATTERN, text := text.rstrip("/")):
        raise InputError(
            f"--prefix cannot be {text!r}", kind="usage", hint="give a path such as /opt/rocm"
        )
    return text
