"""A Debian source package for a component, with its derived Build-Depends."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.shipping import exportable, writing_to
from rocstack.derive.derive_run import StackDeriver
from rocstack.distro.control import MAINTAINER
from rocstack.execution.workspace import Workspace
from rocstack.export.binary_packages import binary_packages, source_name
from rocstack.export.debian_folder import Export
from rocstack.export.source_package import Upstream, make_source_package
from rocstack.model.derivation import Derivation
from rocstack.model.recipe import recipe_for
from rocstack.model.relations import Relation, parse_relations
from rocstack.model.requirements import relations_on
from rocstack.model.stack import Archive, Component, LocalSource, Source, Stack
from rocstack.sources.assembly import assembled_tree
from rocstack.util.errors import InputError, RocstackError


@dataclass(frozen=True)
class ExportResult:
    """The source package that an export wrote."""

    source: Path
    dsc: Path
    files: list[Path]
    build_depends: list[str]


def export_debian(
    workspace: Workspace, stack: Stack, name: str, maintainer: str | None, output: Path
) -> ExportResult:
    component, maintainer = exportable(stack, name), _maintainer(maintainer)
    _require_exportable(component, stack)
    with writing_to(output) as drafts:
        deriver = StackDeriver(workspace, stack)
        derivation = _derived(deriver, component.name)
        builder = deriver.builder
        export = _export_of(builder, component, derivation, maintainer)
        workspace.reporter.working(component.name, "making the source package")
        main = _upstream(builder, component.source)
        if (recipe := recipe_for(component, stack)).placed or recipe.git_describe:
            sources = workspace.sources(stack.container)
            main = Upstream(assembled_tree(workspace.cache, sources, recipe), None)
        extras = {name: _upstream(builder, s) for name, s in component.extra_sources.items()}
        with workspace.cache.scratch() as work:
            root = builder.roots.base.root
            make_source_package(workspace.sandbox, root, export, main, extras, work)
            made = [output / path.name for path in sorted(work.iterdir())]
            shutil.copytree(work, drafts, symlinks=True, dirs_exist_ok=True)
        workspace.reporter.finished(component.name)
    source = next(path for path in made if path.is_dir())
    dsc = next(path for path in made if path.suffix == ".dsc")
    files = [path for path in made if path != source]
    return ExportResult(source, dsc, files, sorted(set(map(str, export.build_depends))))


def _maintainer(given: str | None) -> str:
    name, email = os.environ.get("DEBFULLNAME"), os.environ.get("DEBEMAIL", "")
    if given is None and "<" in email:
        given = email
    elif given is None:
        given = f"{name} <{email}>" if name and email else MAINTAINER
    if not re.fullmatch(r"[^\s<>][^<>]* <[^\s<>]+@[^\s<>]+>", given) or not given.isprintable():
        raise InputError(
            f"the maintainer cannot be {given!r}", kind="usage", hint="write 'NAME <EMAIL>'"
        )
    return " ".join(given.split())


def _require_exportable(component: Component, stack: Stack) -> None:
    if stack.prefix != "/usr":
        message = f"a Debian package installs under /usr, not {stack.prefix}"
        raise InputError(message, hint="add --prefix /usr")
    if component.wheels:
        raise InputError(
            f"{component.name} builds with Python wheels, which a Debian build cannot fetch",
            hint="replace 'wheels' with the distribution's python3-* packages in build-depends",
            location=component.location,
        )


def _derived(deriver: StackDeriver, name: str) -> Derivation:
    results = deriver.derive_all([name], deps=False)
    for failed, result in results.items():
        if isinstance(result, RocstackError):
            result.message = f"{failed}: {result.message}"
            raise result
    derivation = results[name]
    assert isinstance(derivation, Derivation)
    return derivation


def _export_of(
    builder: Builder, component: Component, derivation: Derivation, maintainer: str
) -> Export:
    stack, built = builder.stack, builder.done[component.name]
    packages = {
        other.package.name: binary_packages(other.component, other.build.listing(), other.sonames)
        for other in builder.done.values()
    }
    to_build = {name: list(roles.values())[-1].name for name, roles in packages.items()}
    to_run = {
        name: (roles.get("tools") or next(iter(roles.values()))).name
        for name, roles in packages.items()
    }
    rename = stack.container.rename
    wanted = [*parse_relations(derivation.control), *_implied(builder, component, derivation)]
    build_depends = [relation.renamed({**rename, **to_build}) for relation in wanted]
    if component.test:
        listed = {relation.name for relation in build_depends}
        spare = {*derivation.test_only, *derivation.untested}
        needs = (*component.test_needs, *(need for need in component.needs if need in spare))
        for_tests = (
            *component.test_depends,
            *(each for each in component.build_depends if each.renamed(rename).name in spare),
            *_on_components(builder, needs),
        )
        renamed = (relation.renamed({**rename, **to_build}) for relation in for_tests)
        build_depends += [r.unless_profile("nocheck") for r in renamed if r.name not in listed]
    declared = (*component.depends, *relations_on(builder.stack, component.runtime_needs))
    depends = [relation.renamed({**rename, **to_run}) for relation in declared]
    epoch = built.build.record["epoch"]
    own = packages[built.package.name]
    return Export(component, stack, own, build_depends, depends, maintainer, epoch)


def _implied(builder: Builder, component: Component, derivation: Derivation) -> Iterator[Relation]:
    """Policy asks for what the build uses directly, even where something else pulls it in."""
    rename = builder.stack.container.rename
    declared = (*component.build_depends, *relations_on(builder.stack, component.needs))
    for name in derivation.implied_files:
        if name in builder.done:
            yield Relation.on(builder.done[name].package.name)
        else:
            written = [entry for entry in declared if entry.renamed(rename).name == name]
            yield from written or [Relation.on(name)]


def _on_components(builder: Builder, names: tuple[str, ...]) -> Iterator[Relation]:
    """These have not been built, so Debian's names for them have to come from their manifests."""
    for node in (builder.stack.nodes[name] for name in names):
        if isinstance(node, Component):
            yield Relation.on((*node.debian.dev, *node.debian.runtime, source_name(node))[0])
        else:
            yield from node.packages


def _upstream(builder: Builder, source: Source) -> Upstream:
    """Packagers want upstream's tarball byte for byte, so it is used where it is at hand."""
    tree, archive = builder.workspace.sources(builder.stack.container).tree(source).path, None
    if isinstance(source, Archive):
        archive = builder.workspace.downloader.path(source.sha256)
    elif isinstance(source, LocalSource):
        archive = source.path
    return Upstream(tree, archive if archive and archive.is_file() else None)
