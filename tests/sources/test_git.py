import os
import subprocess
from types import SimpleNamespace

import pytest
from support.archives import MTIME, contents
from support.http import Reply
from support.needs import require_program

from rocstack.model.stack import GitSource
from rocstack.sources.download import NotFound
from rocstack.sources.git import resolve_ref
from rocstack.util.errors import InputError, MachineError

pytestmark = pytest.mark.tools

FILES = {".gitattributes": b"* filter=spy\n", "lib/one é/a": b"a\n", "lib/two/b": b"b\n"}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    require_program("git")
    (tmp_path / "gitconfig").write_text("[user]\nname=Test\nemail=test@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{MTIME} +0000")
    folder = tmp_path / "a repository"

    def git(*arguments):
        return subprocess.check_output(["git", "-C", folder, *arguments], text=True).strip()

    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    git("init", "-qb", "main")
    git("config", "uploadpack.allowFilter", "true")
    git("add", ".")
    git("commit", "-qm", "First")
    git("tag", "-am", "First", "v1")
    commit = git("rev-parse", "HEAD")
    git("rm", "-qr", "lib")
    git("commit", "-qm", "Second")
    return SimpleNamespace(url=folder.as_uri(), commit=commit, git=git, folder=folder)


def test_a_git_source_is_one_commit_with_its_time(sources, repository):
    tree = sources.tree(GitSource(repository.url, repository.commit))
    assert contents(tree.path) == FILES
    assert tree.epoch == (tree.path / "lib/two/b").stat().st_mtime == MTIME


def test_a_sparse_checkout_holds_only_its_folders(sources, repository):
    tree = sources.tree(GitSource(repository.url, repository.commit, sparse=("lib/one é/",)))
    assert sorted(contents(tree.path)) == [".gitattributes", "lib/one é/a"]
    with pytest.raises(InputError, match="no folder 'lib/three'"):
        sources.tree(GitSource(repository.url, repository.commit, sparse=("lib/three",)))


@pytest.mark.parametrize("name", ["--cone", "!not", 'a "b" [c]*', "back\\slash"])
def test_a_sparse_folder_is_no_option_and_no_pattern(sources, repository, name):
    for path in (f"{name}/a", f"other/{name}/a"):
        (repository.folder / path).parent.mkdir(parents=True)
        (repository.folder / path).write_text("a")
    repository.git("add", ".")
    repository.git("commit", "-qm", "Third")
    source = GitSource(repository.url, repository.git("rev-parse", "HEAD"), sparse=(name,))
    assert set(contents(sources.tree(source).path)) == {".gitattributes", f"{name}/a"}


def test_a_server_that_hands_out_only_branches(sources, repository, server):
    repository.git("update-server-info")
    for name, content in contents(repository.folder / ".git").items():
        server.add(f"/r/{name}" + "?service=git-upload-pack" * (name == "info/refs"), content)
    assert contents(sources.tree(GitSource(f"{server.url}/r", repository.commit)).path) == FILES


def test_a_git_identity_is_the_commit_and_the_sparse_folders(sources):
    def identity(url, *sparse):
        return sources.identity(GitSource(url, "a" * 40, sparse=sparse))

    assert identity("/x", "a", "b") == identity("/y", "b/", "a") != identity("/x", "a")
    assert identity("/x") != identity("/x", "a")
    with pytest.raises(InputError) as caught:
        sources.identity(GitSource("/x", ref="main"))
    assert "rocstack lock" in caught.value.hint


def test_the_users_hooks_filters_and_repository_play_no_part(
    sources, repository, tmp_path, monkeypatch
):
    hook = tmp_path / "post-checkout"
    hook.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    hook.chmod(0o755)
    for setting in (
        f"core.hooksPath {tmp_path}",
        f"filter.spy.smudge {hook}",
        "core.autocrlf true",
    ):
        repository.git("config", "--global", *setting.split(" ", 1))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other"))
    assert contents(sources.tree(GitSource(repository.url, repository.commit)).path) == FILES
    assert not {"ran", "other"} & set(os.listdir(tmp_path))


@pytest.mark.parametrize("url", ["ext::true", "--upload-pack=true", "fd::1"])
def test_git_addresses_that_run_programs_are_refused(sources, url):
    with pytest.raises(InputError, match="not the address"):
        sources.tree(GitSource(url, "a" * 40))


def test_an_unknown_commit_or_repository(sources, repository):
    for url in (repository.url, repository.url + "-gone"):
        with pytest.raises(NotFound):
            sources.tree(GitSource(url, "a" * 40))


@pytest.mark.parametrize("login", ["", "me:secret@"])
def test_a_login_is_neither_asked_for_nor_shown(sources, repository, server, login):
    denied = Reply(status=401, headers={"WWW-Authenticate": "Basic"})
    server.add("/r/info/refs?service=git-upload-pack", denied)
    with pytest.raises(MachineError) as caught:
        sources.tree(GitSource(server.url.replace("//", f"//{login}") + "/r", repository.commit))
    assert "secret" not in str(caught.value.to_json())
    assert "a repository that does not exist" in caught.value.hint


def test_git_asks_no_server_when_offline(offline_sources, server):
    with pytest.raises(MachineError, match="offline"):
        offline_sources.tree(GitSource(server.url, "a" * 40))
    assert server.paths == []


def test_tags_and_branches_resolve_to_their_commits(repository):
    head = repository.git("rev-parse", "HEAD")
    assert resolve_ref(repository.url, "v1") == repository.commit
    assert resolve_ref(repository.url, "main") == resolve_ref(repository.url, "HEAD") == head
    with pytest.raises(NotFound):
        resolve_ref(repository.url, "v*")
