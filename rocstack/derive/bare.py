"""Deriving a source that has no manifest."""

import hashlib
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from rocstack.building.packager import BinaryPackage, DebTemplate, Packager
from rocstack.building.schedule import run_graph
from rocstack.building.warnings.review import review
from rocstack.derive.autodetect.advice import Adviser, Remedy
from rocstack.derive.autodetect.build_systems import (
    BUILD_FILES,
    MAKEFILES,
    BuildSystem,
    build_system,
)
from rocstack.derive.autodetect.cmake_outline import CMakeProject
from rocstack.derive.autodetect.hip_choices import is_target_choice
from rocstack.derive.autodetect.hip_toolchain import hip_toolchain
from rocstack.derive.derive_run import StackDeriver
from rocstack.derive.deriver import DeriveOptions
from rocstack.derive.subject import Subject, candidates_of
from rocstack.distro.control import MAINTAINER, debian_version
from rocstack.execution.executor import StepFailure
from rocstack.execution.spec import BuildSpec
from rocstack.execution.workspace import Workspace
from rocstack.model.build_warning import BuildWarning
from rocstack.model.derivation import Choice, Derivation
from rocstack.model.gpu import check_targets
from rocstack.model.recipe import Recipe, build_env, build_steps
from rocstack.model.relations import Relation
from rocstack.model.requirements import Requirements
from rocstack.model.stack import Archive, CMake, Component, GpuSupport, Source, Stack
from rocstack.store.builds import StoredBuild
from rocstack.util.errors import BuildError, InputError, RocstackError
from rocstack.util.units import format_duration

_ARCHIVE_SUFFIX = re.compile(r"(\.orig)?\.(tar(\.\w+)?|t[gbx]z2?|zip)$")
_VERSIONED = re.compile(r"(?P<name>.*?)(?:^|[-_])v?(?P<version>\d+\.[\w.+~]*|\d+)")
_MOST_MAKEFILE_BYTES = 4 << 20


@dataclass(frozen=True)
class BareChoices:
    """What the user says about a bare source, in place of a manifest."""

    candidates: tuple[Relation, ...] = ()
    source_dir: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class BareSource:
    """A source with no manifest, as something to build. `stack` gives it a root and a prefix."""

    name: str
    version: str
    source: Source
    stack: Stack
    requirements: Requirements
    adviser: Adviser
    # With the user's own options only.
    cmake: CMake | None = None
    steps: tuple[str, ...] = ()
    chosen: tuple[Choice, ...] = ()

    @cached_property
    def recipe(self) -> Recipe:
        # With no targets to pass on, the source's own defaults apply.
        told = [choice for choice in self.chosen if choice["value"]]
        component = replace(self, chosen=tuple(told)).as_component()
        steps = build_steps(self.stack, component.cmake, self.steps, component.gpu)
        env = build_env(self.stack, component.env, component.gpu)
        return Recipe(self.source, tuple(steps), env)

    def as_component(self) -> Component:
        """What a manifest for it says."""
        option, *others = [*self._chosen("targets")] or [""]
        options = self._chosen("option") | dict.fromkeys(others, "${GPU_TARGETS}")
        env = self._chosen("variable")
        return Component(
            self.name,
            self.version,
            self.source,
            build_depends=self.requirements.relations,
            cmake=self.cmake and replace(self.cmake, options=options | {**self.cmake.options}),
            steps=self.steps,
            env=env,
            gpu=GpuSupport(option or None) if self.takes_targets else None,
        )

    @property
    def takes_targets(self) -> bool:
        return any(map(is_target_choice, self.chosen))

    def remedies(self, failure: StepFailure) -> Sequence[Remedy]:
        return list(self.adviser.remedies(failure, self.chosen))

    def choosing(self, choices: Sequence[Choice]) -> Self:
        new = (choice for choice in choices if choice not in self.chosen)
        return replace(self, chosen=(*self.chosen, *new))

    def _chosen(self, kind: str) -> dict[str, str]:
        return {choice["name"]: choice["value"] for choice in self.chosen if choice["kind"] == kind}

    def requiring(self, requirements: Requirements) -> Self:
        return replace(self, requirements=requirements)

    def packages(
        self, spec: BuildSpec, build: StoredBuild, packager: Packager
    ) -> Sequence[BinaryPackage]:
        fields = {
            "Package": f"rocstack-{self.name.replace('_', '-')}",
            "Version": debian_version(self.version),
            "Architecture": spec.inputs["architecture"],
            "Maintainer": MAINTAINER,
            "Description": self.name,
        }
        targets = self.stack.gpu if self.takes_targets else ()
        template = DebTemplate(fields, (), self.stack.prefix, targets=targets)
        try:
            return [packager.deb(spec, build, template)]
        except BuildError as error:
            if error.kind == "gpu-target":
                error.hint = "the source takes its targets in some other way: give them with -D"
            raise


def name_and_version(file_name: str) -> tuple[str, str]:
    """Both fit a manifest, whatever the folder or the archive is called."""
    stem = re.sub(r"[^a-z0-9+._-]+", "-", _ARCHIVE_SUFFIX.sub("", file_name.lower()))
    match = _VERSIONED.fullmatch(stem)
    name, version = (match["name"], match["version"]) if match else (stem, "dev")
    return name.strip("+._-")[:80] or "source", version


def archive_at(workspace: Workspace, url: str) -> Archive:
    """Download a tarball whose digest nobody knows yet."""
    if url.rstrip("/").endswith(".git") or not url.startswith(("http://", "https://", "file://")):
        raise InputError(
            "the URL has to be that of a tarball", hint="clone a repository, and give its folder"
        )
    unknown = hashlib.sha256(url.encode()).hexdigest()
    path = workspace.downloader.fetch([url], unknown, salvage=lambda _: True)
    return Archive((url,), path.name)


def bare_source(
    workspace: Workspace,
    stack: Stack,
    name: str,
    version: str,
    source: Source,
    choices: BareChoices,
) -> BareSource:
    sources = workspace.sources(stack.container)
    sources.pin(source)
    tree = sources.tree(source).path
    system = _detect(tree, name, choices.source_dir)
    if choices.options and not system.cmake:
        raise InputError(f"-D is for CMake, and {name} builds with {system.name}", kind="usage")
    cmake = system.cmake and replace(system.cmake, options=choices.options)
    required = Requirements(choices.candidates)
    adviser = Adviser(
        CMakeProject(tree, cmake.source_dir) if cmake else None,
        system.makefile,
        choices.options,
        stack.build_env,
        stack.gpu,
        hip_toolchain(workspace, stack),
    )
    bare = BareSource(name, version, source, stack, required, adviser, cmake, system.steps)
    bare = bare.choosing(adviser.at_first())
    if stack.gpu and bare.takes_targets:
        check_targets(name, stack.gpu, ())
    elif stack.gpu and not stack.nodes:
        message = "--gpu is not passed on: it shows no HIP kernels, or -D has set its targets"
        workspace.warn([name], [BuildWarning("gpu-unused", message)])
    return bare


def derive_bare(
    workspace: Workspace, bare: BareSource, options: DeriveOptions | None = None
) -> Derivation | RocstackError:
    """Discovery may draw on the components of the source's stack, which need have none."""
    deriver = StackDeriver(workspace, bare.stack, options).deriver

    def derive(name: str) -> Derivation:
        started = time.monotonic()
        architecture = deriver.planner.roots.base.architecture
        candidates = candidates_of(bare.stack, architecture, bare.requirements.relations)
        found = deriver.derive(Subject(bare, candidates, frozenset(candidates)))
        built, product = found.subject.buildable, found.reference.product
        build, (package,) = product.build, product.packages
        assert isinstance(built, BareSource)
        # It has no manifest that could declare what its headers need.
        review(deriver.builder, name, build, package, (), built.takes_targets, try_out=False)
        workspace.reporter.finished(
            name, f"derived in {format_duration(time.monotonic() - started)}"
        )
        return replace(found.derivation, chosen=list(built.chosen))

    result = run_graph(workspace, {bare.name: ()}, derive)[bare.name]
    assert result
    return result


def _detect(tree: Path, name: str, source_dir: str | None) -> BuildSystem:
    if source_dir is not None:
        folders = [os.path.normpath(source_dir)]
    elif _system_in(tree, "."):
        folders = ["."]
    else:
        folders = sorted(os.listdir(tree))
    found = {folder: system for folder in folders if (system := _system_in(tree, folder))}
    if len(found) == 1 or "src" in found:
        return found.get("src") or next(iter(found.values()))
    if found:
        raise InputError(
            f"{name} holds several projects: {', '.join(found)}", hint="pick one with --subdir"
        )
    raise InputError(
        f"cannot tell how to build {name}: {source_dir or 'it'} has none of "
        + ", ".join(BUILD_FILES),
        hint="name the right folder with --subdir, or write a manifest with 'steps'",
    )


def _system_in(tree: Path, folder: str) -> BuildSystem | None:
    def inside(path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(tree.resolve())

    top = tree / folder
    files = [name for name in BUILD_FILES if inside(top / name) and os.path.isfile(top / name)]
    makefile = b""
    if makefiles := [name for name in MAKEFILES if name in files]:
        with (top / makefiles[0]).open("rb") as stream:
            makefile = stream.read(_MOST_MAKEFILE_BYTES)
    return build_system(folder, files, makefile.decode(errors="replace"))
