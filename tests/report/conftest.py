import os

import pytest
from support.browser import chromium
from support.firefox import firefox


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    start = {"chromium": chromium, "firefox": firefox}
    name = os.environ.get("ROCSTACK_TEST_BROWSER", "chromium")
    with start[name](tmp_path_factory.mktemp("profile")) as started:
        yield started
