"""What a worker makes of a task, with no cluster in between."""

import pickle
import pickletools
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.archives import contents
from support.cli import write_files

from rocstack.building.builder import Builder
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.cluster.transfer import Uploader, receive
from rocstack.execution.executor import RunRequest
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Archive, Component, LocalSource, Stack
from rocstack.util.errors import MachineError
from rocstack.util.files import sha256_of
from rocstack.util.reporter import Reporter


@pytest.fixture
def machine(tmp_path, new_cache):
    shared = str(tmp_path / "shared")
    return lambda: Workspace(
        Settings(cache_dir=new_cache(), shared_cache=shared, push=True), Reporter()
    )


def trees_of(machine, spec):
    sources = (spec.recipe.source, *spec.recipe.extra_sources.values())
    trees = map(machine.sources(spec.container).tree, sources)
    return [(contents(tree.path), tree.epoch) for tree in trees]


def sent(caller, folder):
    """A task whose sources are gone by the time it arrives, and what they held."""
    write_files(folder / "tree", {"file": str(folder)})
    tar, zipped = (
        Path(shutil.make_archive(folder / "packed", kind, folder / "tree"))
        for kind in ("tar", "zip")
    )
    extras = {"tar": LocalSource(tar), "zip": Archive((zipped.as_uri(),), sha256_of(zipped))}
    component = Component("demo", "1", LocalSource(folder / "tree"), extra_sources=extras)
    container = load_container(CatalogFiles(folder), "debian-trixie")
    spec = Builder(caller, Stack("test", container, {"demo": component})).spec(component)
    task, expected = Uploader(caller).task(RunRequest("build", spec)), trees_of(caller, spec)
    shutil.rmtree(folder)
    return task, expected


def test_every_kind_of_local_source_reaches_a_worker(machine, tmp_path):
    task, expected = sent(machine(), tmp_path / "sources")
    worker = machine()
    (worker.cache.folder / "downloads").unlink()
    assert trees_of(worker, receive(task, worker).spec) == expected


def test_a_task_holds_only_plain_data(machine, tmp_path):
    task, _ = sent(machine(), tmp_path / "sources")
    words = {str(word) for _, word, _ in pickletools.genops(pickle.dumps(task))}
    modules = {word for word in words if word.startswith("rocstack.")}
    others = {"execution.executor", "execution.spec", "cluster.transfer", "distro.plan"}
    assert {name for name in modules if ".model." not in name} == {f"rocstack.{n}" for n in others}


def test_a_worker_with_another_base_refuses_the_task(machine, tmp_path):
    task, _ = sent(machine(), tmp_path / "sources")
    spec = task.request.spec
    inputs = spec.inputs | {"package": spec.inputs["package"] | {"libc6": "1.0"}}
    task = replace(task, request=replace(task.request, spec=replace(spec, inputs=inputs)))
    with pytest.raises(MachineError, match="other inputs") as caught:
        receive(task, machine())
    assert [line.split(":")[0] for line in caught.value.evidence] == ["package libc6"]
