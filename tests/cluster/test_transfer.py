"""What a worker makes of a parcel, with no cluster in between."""

import shutil
from functools import partial
from pathlib import Path

import pytest
from rocstack.cluster.parcels import Errand, Sender, unpack
from support.archives import contents
from support.cli import write_files

from rocstack.build.builder import Builder
from rocstack.build.machine import Settings
from rocstack.build.workspace import Workspace
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.stack import load_container
from rocstack.distro.plan import Plan
from rocstack.model.stack import Archive, Component, LocalSource, Stack
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import MachineError
from rocstack.util.files import sha256_of
from rocstack.util.reporter import Reporter


@pytest.fixture
def machine(tmp_path, new_cache):
    shared = str(tmp_path / "shared")
    return lambda: Workspace(
        Settings(cache_dir=new_cache(), shared_cache=shared, push=True), Reporter()
    )


def trees_of(builder, component):
    sources = (component.source, *component.extra_sources.values())
    return [(contents(tree.path), tree.epoch) for tree in map(builder.sources.tree, sources)]


def packed(caller, folder):
    """A parcel whose sources are gone by the time it is opened, and what they held."""
    write_files(folder / "tree", {"file": str(folder)})
    tar, zipped = (
        Path(shutil.make_archive(folder / "packed", kind, folder / "tree"))
        for kind in ("tar", "zip")
    )
    extras = {"tar": LocalSource(tar), "zip": Archive((zipped.as_uri(),), sha256_of(zipped))}
    component = Component("demo", "1", LocalSource(folder / "tree"), extra_sources=extras)
    container = load_container(CatalogFiles(folder), "debian-trixie")
    builder = Builder(caller, Stack("test", container, {"demo": component}))
    errand = Errand(partial(trees_of, builder, component), [builder.keyed(component, Plan({}, {}))])
    parcel, expected = Sender(caller.shared).pack(builder, errand), errand.call()
    shutil.rmtree(folder)
    return parcel, expected, builder.roots.base.layer


def test_every_kind_of_local_source_arrives(machine, tmp_path):
    parcel, expected, _ = packed(machine(), tmp_path / "sources")
    worker = machine()
    (worker.cache.folder / "downloads").unlink()
    assert unpack(parcel, worker, tmp_path)() == expected


def test_a_worker_with_another_base_refuses(machine, tmp_path):
    parcel, _, base = packed(machine(), tmp_path / "sources")
    worker = machine()
    (worker.cache.folder / "bases").unlink()
    record = read_record(base / "record.json")
    record["packages"]["libc6"] = "1.0"
    write_record(worker.cache.path("bases", base.name) / "record.json", record)
    (worker.cache.path("bases", base.name) / "tree").mkdir()
    with pytest.raises(MachineError, match="other inputs") as caught:
        unpack(parcel, worker, tmp_path)
    assert [line.split(":")[0] for line in caught.value.evidence] == ["package libc6"]
