import pytest
from support.http import serving

from rocstack.sources.download import Downloader
from rocstack.sources.trees import Sources
from rocstack.store.cache import Cache
from rocstack.util import http
from rocstack.util.reporter import Reporter


class Recorder(Reporter):
    def __init__(self):
        self.warnings, self.steps, self.active = [], [], set()

    def working(self, subject, activity):
        self.active.add(subject)

    def progress(self, subject, done, total):
        self.steps.append((done, total))

    def finished(self, subject, outcome=None):
        self.active.discard(subject)

    def warning(self, message):
        self.warnings.append(message)


@pytest.fixture(autouse=True)
def direct_and_impatient(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
def reporter():
    recorder = Recorder()
    yield recorder
    assert not recorder.active


@pytest.fixture
def cache(tmp_path):
    made = Cache(tmp_path / "the caché")
    yield made
    assert not list((made.folder / "scratch").iterdir())


@pytest.fixture
def downloader(cache, reporter):
    return Downloader(cache, reporter)


@pytest.fixture
def sources(cache, downloader, reporter):
    return Sources(cache, downloader, reporter, lambda _: pytest.fail("asked for the mirror"))


@pytest.fixture
def offline_sources(cache, reporter):
    downloader = Downloader(cache, reporter, offline=True)
    return Sources(cache, downloader, reporter, lambda _: pytest.fail("asked"), offline=True)
