"""What the catalog's files mean, once they are checked and a version is picked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from rocstack.model.extra_package import ExtraPackage
from rocstack.model.folder import Folder
from rocstack.model.gpu import supported_among
from rocstack.model.relations import Relation
from rocstack.util.errors import InputError, Location, did_you_mean


@dataclass(frozen=True)
class Archive:
    """A tarball. A place that starts with `pool/` lies on the distribution's mirror."""

    places: tuple[str, ...]
    sha256: str
    # The digest of the unpacked files, which tells a new wrapper from changed content.
    tree: str | None = None


@dataclass(frozen=True)
class LocalSource:
    """A folder or a tarball on this machine."""

    path: Path


@dataclass(frozen=True)
class GitSource:
    """A commit, or a `ref` that `rocstack lock` has yet to pin."""

    url: str
    commit: str | None = None
    ref: str | None = None
    sparse: tuple[str, ...] = ()
    submodules: bool = False
    # A relative path as the manifest has it, which is the same in every checkout of the project.
    written: str | None = None
    # From `--source`. Like a local source, it is no concern of the lock's.
    for_one_run: bool = False


Source = Archive | LocalSource | GitSource


@dataclass(frozen=True)
class Wheel:
    """A Python wheel, fetched beforehand: from `places`, or else from pip's index."""

    requirement: str
    sha256: str
    places: tuple[str, ...] = ()


@dataclass(frozen=True)
class CMake:
    """How a component's CMake build is configured."""

    source_dir: str = "."
    options: Mapping[str, str] = field(default_factory=dict)
    build_type: str = "Release"
    generator: str | None = None


@dataclass(frozen=True)
class GpuSupport:
    """How a component that compiles GPU code takes its targets.

    An empty `supported` allows any target.
    """

    option: str | None = None
    supported: tuple[str, ...] = ()


@dataclass(frozen=True)
class DebianNames:
    """The distribution's own packages that hold the same files as a component."""

    runtime: tuple[str, ...] = ()
    dev: tuple[str, ...] = ()
    # Virtual packages that it satisfies, without displacing their other providers.
    provides: tuple[str, ...] = ()


@dataclass(frozen=True)
class Incompatibility:
    """Versions of distribution packages that a component cannot work with, and why."""

    packages: tuple[Relation, ...]
    reason: str


@dataclass(frozen=True)
class Component:
    """One version of a manifest, with the graph's options and features applied."""

    name: str
    version: str
    source: Source
    summary: str = ""
    homepage: str | None = None
    license: str | None = None
    aliases: tuple[str, ...] = ()
    architecture: str = "any"
    extra_sources: Mapping[str, Source] = field(default_factory=dict)
    patches: tuple[Path, ...] = ()
    wheels: tuple[Wheel, ...] = ()
    needs: tuple[str, ...] = ()
    test_needs: tuple[str, ...] = ()
    runtime_needs: tuple[str, ...] = ()
    build_depends: tuple[Relation, ...] = ()
    test_depends: tuple[Relation, ...] = ()
    build_conflicts: tuple[Relation, ...] = ()
    incompatible: tuple[Incompatibility, ...] = ()
    depends: tuple[Relation, ...] = ()
    cmake: CMake | None = None
    steps: tuple[str, ...] = ()
    test_build: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    run_env: Mapping[str, str] = field(default_factory=dict)
    gpu: GpuSupport | None = None
    outputs: tuple[str, ...] = ()
    memory_per_job: int | None = None
    resume: bool = False
    pure_generators: tuple[str, ...] = ()
    debian: DebianNames = DebianNames()
    # Why the source is not the real one, where it is not.
    stand_in: str | None = None
    location: Location | None = None
    # By the name of an extra source, the folder of the main one into which it goes.
    placed: Mapping[str, str] = field(default_factory=dict)
    # What `git describe` prints in the source folder.
    git_describe: str | None = None
    # The seconds that its build may run.
    timeout: float | None = None
    # What a build is expected to take until one has been measured. No job count lowers the memory.
    cpu_seconds: float | None = None
    least_memory: int | None = None
    disk: int | None = None
    # The GPU targets for which that holds. Empty for all.
    estimated_for: tuple[str, ...] = ()

    @property
    def package(self) -> str:
        """The name of the .deb in which the component reaches its dependents."""
        return "rocstack-" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Provided:
    """A component that the distribution's packages, or an installed `folder`, stand in for."""

    name: str
    packages: tuple[Relation, ...]
    aliases: tuple[str, ...] = ()
    summary: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    folder: Folder | None = None

    @property
    def origin(self) -> str:
        """Where it comes from, in words."""
        return f"the folder {self.folder.path}" if self.folder else "the distribution"


@dataclass(frozen=True)
class Repository:
    """An apt repository beside the container's own. With no `url` it is on the same mirror."""

    suite: str
    areas: tuple[str, ...] = ("main",)
    url: str | None = None
    key: Path | None = None
    # apt's Pin-Priority. Above 500, its packages win even over higher versions elsewhere.
    priority: int | None = None


@dataclass(frozen=True)
class Lock:
    """A graph's pins. `relations` is what the manifests asked for when they were made."""

    path: Path
    suite: str
    architecture: str
    relations: tuple[str, ...]
    sources: Mapping[str, Mapping[str, str]]
    # By name, the fields of each package's entry in the distribution's index.
    base: Mapping[str, Mapping[str, str]]
    packages: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Container:
    """A distribution's release, and the archives from which its roots are made."""

    name: str
    distribution: str
    suite: str
    summary: str = ""
    areas: tuple[str, ...] = ("main",)
    image: str | None = None
    mirror: str | None = None
    keyring: Path | None = None
    repositories: tuple[Repository, ...] = ()
    # Debian's name for a package -> this distribution's.
    rename: Mapping[str, str] = field(default_factory=dict)
    # Suites whose Contents index serves for guesses where this one's cannot be had.
    neighbours: tuple[str, ...] = ()
    # Under a lock, apt sees its packages and no others.
    lock: Lock | None = None
    # Debian's security archive, for use beside a chosen mirror.
    security_mirror: str | None = None
    # The address of Debian's snapshot service, for files that the mirror has dropped.
    snapshot: str | None = None
    extra_packages: tuple[ExtraPackage, ...] = ()


class Catalog(Protocol):
    """The files that a stack was read from."""

    @property
    def project(self) -> Path: ...

    def reload(self) -> "Stack":
        """The same graph under the same options, as the files have it now, and with no lock."""

    def around(self, name: str) -> "Stack":
        """The graph with all that `name` needs taken from --on, or else from the distribution."""

    def graphs_with(self, name: str) -> list[str]: ...


@dataclass(frozen=True)
class Stack:
    """A graph with every name resolved. `nodes` keeps the order of the graph's file."""

    name: str
    container: Container
    nodes: Mapping[str, Component | Provided]
    summary: str = ""
    prefix: str = "/usr"
    gpu: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    location: Location | None = None
    # Whether `gpu` is the user's choice for this run, and not the graph's.
    gpu_given: bool = False
    # Why a component is not built for these targets unless it is named.
    left_out: Mapping[str, str] = field(default_factory=dict)
    # What a component that is built for them has to do without: a target, or a component.
    goes_without: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    catalog: Catalog | None = field(default=None, compare=False, repr=False)

    def targets(self, gpu: GpuSupport | None) -> tuple[str, ...]:
        """Those that a component is built for. If it supports none, all, which a build refuses."""
        return (supported_among(self.gpu, gpu.supported) or self.gpu) if gpu else ()

    def canonical(self, name: str) -> str:
        """The component that a name or an alias, in any letter case, stands for."""
        if name.lower() in self.nodes:
            return name.lower()
        aliases = {alias: node.name for node in self.nodes.values() for alias in node.aliases}
        if name.lower() in aliases:
            return aliases[name.lower()]
        others = self.catalog.graphs_with(name) if self.catalog else []
        raise InputError(
            f"the graph '{self.name}' has no component '{name}'",
            kind="unknown-name",
            hint=f"it is in {', '.join(others)}; add --graph {others[0]}"
            if others
            else did_you_mean(name, [*self.nodes, *aliases]),
        )

    def built(self, name: str) -> Component:
        """The component of that name, which the graph has to build from source."""
        node = self.nodes[self.canonical(name)]
        if isinstance(node, Provided):
            raise InputError(
                f"the graph '{self.name}' takes {node.name} from {node.origin}",
                hint=f"add --build {node.name} to build it from source",
            )
        return node

    def select(self, names: Iterable[str]) -> list[str]:
        """The components that `names` stand for, or with no name all that are not left out."""
        named = list(dict.fromkeys(map(self.canonical, names)))
        return named or [name for name in self.nodes if name not in self.left_out]

    def edges(self, *, tests: bool = False) -> dict[str, tuple[str, ...]]:
        """Each component with those that must be there before it."""
        return {
            name: ()
            if isinstance(node, Provided)
            else tuple(
                dict.fromkeys(node.needs + node.runtime_needs + (node.test_needs if tests else ()))
            )
            for name, node in self.nodes.items()
        }

    def installed_with(self, names: Iterable[str]) -> list[Component]:
        """Those of these components that the graph builds, and all that they need to run."""
        found: dict[str, Component] = {}
        pending = list(names)
        while pending:
            node = self.nodes.get(pending.pop())
            if isinstance(node, Component) and node.name not in found:
                found[node.name] = node
                pending += node.runtime_needs
        return [found[name] for name in sorted(found)]

    def folders(self, names: Iterable[str] | None = None) -> list[Folder]:
        """The installed folders that stand in for these components, or for any."""
        nodes = (self.nodes[name] for name in (self.nodes if names is None else names))
        found = {node.folder for node in nodes if isinstance(node, Provided) and node.folder}
        return sorted(found, key=lambda folder: folder.number)

    @property
    def build_env(self) -> dict[str, str]:
        """The environment that the graph and its provided components give every build."""
        merged: dict[str, str] = {}
        for node in self.nodes.values():
            if isinstance(node, Provided):
                merged |= node.env
        return merged | dict(self.env)
