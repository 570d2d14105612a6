import pytest
from support.traced import Builds


@pytest.fixture
def backend(warm_cache):
    return "namespace"


@pytest.fixture
def builds(workspace, trixie, tmp_path):
    return Builds(workspace, trixie, tmp_path)


@pytest.fixture
def every_generator(monkeypatch):
    """Programs are recorded however quick they are."""
    monkeypatch.setenv("ROCSTACK_REUSE_FLOOR_MS", "0")
