from types import SimpleNamespace

import pytest
from support.caches import empty_cache
from support.cli import rocstack


@pytest.fixture(scope="session")
def rocr_runtime(warm_cache):
    """A derivation in a cache that holds no build, no verdict and no compile of an earlier run."""
    with empty_cache(warm_cache) as cache:
        done = rocstack("derive", "rocr-runtime", "--json", env={"ROCSTACK_CACHE_DIR": cache})
        yield SimpleNamespace(cache=cache, derivations=done.json["components"])
