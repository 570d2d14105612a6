import docker
import pytest
from support.apt_archive import apt_archive
from support.engine import engine_name, private_engine

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.stack import load_container
from rocstack.core.events import Reporter
from rocstack.store.cache import Cache
from rocstack.workflows.workspace import Settings, Workspace


@pytest.fixture(autouse=True)
def _no_other_engine_and_no_registry(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    monkeypatch.setenv("ROCSTACK_NO_PULL", "1")


@pytest.fixture(scope="session")
def engine_address(warm_cache):
    with private_engine(warm_cache / "engines" / engine_name()) as address:
        yield address


@pytest.fixture
def engine(engine_address, _no_other_engine_and_no_registry, monkeypatch):
    """The SDK's client for the private engine, which DOCKER_HOST then names."""
    monkeypatch.setenv("DOCKER_HOST", engine_address)
    with docker.APIClient(engine_address) as client:
        yield client


@pytest.fixture(params=["namespace", "docker"])
def backend(request, warm_cache, _no_other_engine_and_no_registry):
    if request.param == "docker":
        request.getfixturevalue("engine")
    return request.param


@pytest.fixture
def trixie(tmp_path):
    return load_container(CatalogFiles(tmp_path), "debian-trixie")


@pytest.fixture
def workspace(backend, new_cache):
    return Workspace(Settings(cache_dir=new_cache(), backend=backend), Reporter())


@pytest.fixture
def sandbox(workspace, backend):
    assert workspace.sandbox.name == backend
    return workspace.sandbox


@pytest.fixture
def root(workspace, trixie):
    return workspace.roots(trixie).base.root


@pytest.fixture
def archive():
    with apt_archive() as served:
        yield served


@pytest.fixture
def private_cache(warm_cache):
    """Shares nothing, for tests whose bases and indexes must not stay."""
    with Cache(warm_cache).scratch() as folder:
        yield folder
