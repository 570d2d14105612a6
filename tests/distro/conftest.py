"""A signed archive on loopback plays Ubuntu's, and Debian's base stands in for Ubuntu's."""

from dataclasses import replace

import pytest

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.distro.bases.base import base_key
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.store.records import read_record, write_record
from rocstack.util.reporter import Reporter


@pytest.fixture
def jammy(tmp_path, archive, monkeypatch):
    archive.add("jammy", "main", "pkg-config")
    archive.add("jammy", "universe", "tool", "2", {"usr/share/tool": "unpacked"}, "zstd")
    archive.add("jammy-backports", "universe", "tool", "3")
    archive.publish(not_automatic=["jammy-backports"])
    monkeypatch.setenv("ROCSTACK_MIRROR", archive.url)
    return replace(load_container(CatalogFiles(tmp_path), "ubuntu-22.04"), keyring=archive.key)


@pytest.fixture(scope="module")
def debian_base(warm_cache):
    container = load_container(CatalogFiles(warm_cache), "debian-trixie")
    return Workspace(Settings(cache_dir=warm_cache), Reporter()).roots(container).base.layer


@pytest.fixture
def roots_of(debian_base, private_cache, archive):
    def make(container, sources=None):
        layer = private_cache / "bases" / base_key("namespace", container)
        record = read_record(debian_base / "record.json")
        record["sources"] = sources or [[archive.url, "jammy"]]
        write_record(layer / "record.json", record)
        if not (layer / "tree").exists():
            (layer / "tree").symlink_to(debian_base / "tree")
        return Workspace(Settings(cache_dir=private_cache), Reporter()).roots(container)

    return make
