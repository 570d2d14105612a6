import pytest


@pytest.fixture(autouse=True)
def _only_the_tests_own_servers(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("ROCSTACK_SHARED_CACHE", "ROCSTACK_CACHE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
