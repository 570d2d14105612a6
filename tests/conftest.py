"""Each test gets its own cache, but shares the bases, indexes and downloads."""

import os
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import docker
import pytest
from hypothesis import settings
from support.apt_archive import apt_archive
from support.caches import empty_cache
from support.engine import engine_name, private_engine
from support.needs import require
from support.ordinary_user import OrdinaryUser, install_wheel
from support.project import Project

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError
from rocstack.util.files import remove_tree
from rocstack.util.reporter import Reporter

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would every rocstack that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def _no_search_for_remedies():
    """It would make every failing build slower. tests/diagnosis turns it on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCSTACK_REMEDY_SECONDS", "0")
        yield


@pytest.fixture(autouse=True, scope="session")
def _never_the_users_prefixes(tmp_path_factory):
    """Fixtures that outlive a test install too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "data"))
        patch.delenv("ROCSTACK_PREFIXES_DIR", raising=False)
        yield


@pytest.fixture(autouse=True)
def _never_the_users_cache_or_settings(tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path.with_name(f"{tmp_path.name}-data")))
    monkeypatch.setenv("ROCSTACK_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))


@pytest.fixture(autouse=True)
def _quick_tests_find_no_program(request, monkeypatch):
    if request.node.get_closest_marker("quick"):
        monkeypatch.setenv("PATH", "/nonexistent")


@pytest.fixture(scope="session")
def warm_cache():
    """Kept between runs, in ROCSTACK_TEST_CACHE."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rocstack-tests"
    cache = Cache(Path(os.environ.get("ROCSTACK_TEST_CACHE") or default))
    try:
        NamespaceSandbox(cache).check()
    except MachineError as error:
        require(False, f"the namespace sandbox ({error.hint})")
    return cache.folder


@pytest.fixture
def new_cache(warm_cache):
    """Makes cache folders in which nothing has been built."""
    with ExitStack() as made:
        yield lambda: made.enter_context(empty_cache(warm_cache))


@pytest.fixture
def project(tmp_path, new_cache):
    """An empty project folder, for real builds."""
    return Project(tmp_path / "project", new_cache())


@pytest.fixture(scope="session")
def wheel_venv():
    """Not among pytest's own folders, which are closed to other users."""
    folder = Path(tempfile.mkdtemp())
    install_wheel(folder)
    yield folder
    remove_tree(folder)


@pytest.fixture
def user(wheel_venv):
    home = Path(tempfile.mkdtemp(prefix="it's a home "))
    yield OrdinaryUser(home, wheel_venv)
    remove_tree(home)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "warm_cache" in item.fixturenames:
            item.add_marker(pytest.mark.sandbox)
        elif not item.get_closest_marker("tools"):
            item.add_marker(pytest.mark.quick)
        if "wheel_venv" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("wheel"))
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        # One process at a time can run the engine.
        if "engine_address" in item.fixturenames or parameters.get("backend") == "docker":
            item.add_marker(pytest.mark.xdist_group("engine"))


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


@pytest.fixture(autouse=True)
def _only_the_tests_own_servers(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("ROCSTACK_SHARED_CACHE", "ROCSTACK_CACHE_TOKEN", "ROCSTACK_SNAPSHOT"):
        monkeypatch.delenv(name, raising=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"no test may skip under CI: {report.longrepr}"
    return report
