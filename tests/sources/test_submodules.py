from dataclasses import replace

import pytest
from support.archives import contents
from support.git import commit, git
from support.http import serving

from rocstack.model.stack import GitSource
from rocstack.sources.download import Downloader
from rocstack.sources.trees import Sources
from rocstack.store.cache import Cache
from rocstack.util.errors import InputError
from rocstack.util.reporter import Reporter

pytestmark = pytest.mark.tools


@pytest.fixture
def sources(tmp_path):
    cache = Cache(tmp_path / "cache")
    return Sources(cache, Downloader(cache, Reporter()), Reporter(), str)


def files_of(sources, source):
    return {n: text for n, text in contents(sources.tree(source).path).items() if ".git" not in n}


def test_nested_submodules_come_at_the_recorded_commits(sources, tmp_path):
    inner = commit(tmp_path / "inner", {"i": "old"})
    commit(tmp_path / "inner", {"i": "new"})
    middle = commit(tmp_path / "middle", {"m": "m"}, [("deep", "../inner", inner)])
    top = commit(tmp_path / "top", {"t": "t"}, [("ext/a b", tmp_path / "middle", middle)])
    plain = GitSource((tmp_path / "top").as_uri(), top)
    assert files_of(sources, replace(plain, submodules=True)) == {
        "t": b"t",
        "ext/a b/m": b"m",
        "ext/a b/deep/i": b"old",
    }
    assert files_of(sources, plain) == {"t": b"t"}
    assert sources.identity(plain) == f"git-{top}"


def test_only_those_in_the_sparse_folders_are_fetched(sources, tmp_path):
    inner = commit(tmp_path / "inner", {"i": "i"})
    links = [("one/x", "../inner", inner), ("one-more/x", "../gone", inner)]
    top = commit(tmp_path / "top", {"one/a": "a", "one-more/b": "b"}, links)
    source = GitSource(str(tmp_path / "top"), top, sparse=("one",), submodules=True)
    assert files_of(sources, source) == {"one/a": b"a", "one/x/i": b"i"}


def test_a_remote_repository_cannot_name_a_local_one(sources, tmp_path):
    private = commit(tmp_path / "private", {"secret": "s"})
    top = commit(tmp_path / "top", {"t": "t"}, [("x", tmp_path / "private", private)])
    git(tmp_path / "top", "update-server-info")
    with serving() as server, pytest.raises(InputError, match="folder of this machine"):
        for name, content in contents(tmp_path / "top/.git").items():
            server.add(f"/r/{name}" + "?service=git-upload-pack" * (name == "info/refs"), content)
        sources.tree(GitSource(f"{server.url}/r", top, submodules=True))
