import pytest
from support.traced import Builds

from rocstack.tracing import tracer


@pytest.fixture
def backend(warm_cache):
    return "namespace"


@pytest.fixture
def builds(workspace, trixie, tmp_path, monkeypatch):
    """Commands are recorded however quick they are, so that the counts are certain."""
    monkeypatch.setattr(tracer, "FLOOR_MICROSECONDS", 0)
    return Builds(workspace, trixie, tmp_path)
