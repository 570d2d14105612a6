"""The first manifest of a source that has been derived without one."""

from itertools import count
from pathlib import Path
from typing import Any

from rocstack.catalog.editable import draft_of, with_version, write_file
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.versions import source_fields
from rocstack.catalog.yaml_edit import dumped
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError


def place_for(files: CatalogFiles, name: str) -> Path:
    """Where the manifest of a new component goes, unless the name is taken."""
    if (known := files.component_name(name)) in files.paths("components"):
        raise InputError(
            f"there is a component '{known}' already, in {files.path('components', known)}",
            hint="choose another name, or update its lists with 'rocstack derive --write'",
        )
    return files.project / "components" / f"{name}.yaml"


def write_manifest(path: Path, component: Component, derivation: Derivation) -> None:
    stand_ins = {package for packages in derivation.stand_ins.values() for package in packages}
    offered = {relation.name: str(relation) for relation in component.build_depends}
    # What is used directly is listed though something else pulls it in, as Debian Policy asks.
    names = {*derivation.build_depends, *offered.keys() & set(derivation.implied)} - stand_ins
    manifest: dict[str, Any] = {"schema": 1}
    if derivation.needs:
        manifest["needs"] = derivation.needs
    manifest["build-depends"] = [offered.get(name, name) for name in sorted(names)]
    if cmake := component.cmake:
        manifest["cmake"] = {"source-dir": cmake.source_dir}
        manifest["cmake"] |= {"options": dict(cmake.options)} if cmake.options else {}
    else:
        manifest["steps"] = list(component.steps)
    if component.env:
        manifest["env"] = dict(component.env)
    if gpu := component.gpu:
        manifest["gpu"] = {"option": gpu.option} if gpu.option else {"supported": []}
    source = source_fields(component.source, path.parent)
    manifest["versions"] = {component.version: {"source": source}}
    write_file(path, dumped(manifest).encode())


def write_graph(files: CatalogFiles, stack: Stack, component: Component) -> Path:
    """Add the component to the stack's graph, or else give it one of its own."""
    targets = list(stack.gpu) if component.gpu else []
    if stack.location:
        draft = with_version(
            files, draft_of(files, "graphs", stack.name), component.name, component.version
        )
        if targets and "gpu" not in draft.fields:
            draft = draft.with_value(("gpu",), targets)
        draft.write()
        return draft.path
    names = (f"{component.name}-{n}" if n > 1 else component.name for n in count(1))
    name = next(name for name in names if name not in files.paths("graphs"))
    graph: dict[str, object] = {"schema": 1, "container": stack.container.name}
    graph |= {"prefix": stack.prefix} if stack.prefix != "/usr" else {}
    graph |= {"gpu": targets} if targets else {}
    graph["components"] = {component.name: component.version}
    write_file(path := files.project / "graphs" / f"{name}.yaml", dumped(graph).encode())
    return path
