import os
import shutil
import subprocess
import sys

import pytest
from support.archives import MTIME, contents, entry, sha256, tar
from support.git import commit, git

from rocstack.model.stack import Archive, LocalSource
from rocstack.sources import folder_digest
from rocstack.sources.download import Downloader
from rocstack.sources.trees import Sources
from rocstack.store.cache import Cache
from rocstack.util.errors import BuildError, InputError, MachineError
from rocstack.util.tree_writer import FIXED_TIME

OLD = tar(entry("old-name/a", b"one"))
RENAMED = tar(entry("new-name/a", b"one", mtime=MTIME + 5))
CHANGED = tar(entry("old-name/a", b"two"))


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "my projèct"
    made.mkdir()
    (made / "a").write_bytes(b"one")
    return made


def test_an_archive_is_unpacked_once(sources, offline_sources, downloader, server):
    source = Archive((server.add("/a", OLD), "pool/main/a"), sha256(OLD))
    assert sources.identity(source) == sha256(OLD)
    tree = sources.tree(source)
    assert (contents(tree.path), tree.epoch) == ({"a": b"one"}, MTIME)
    downloader.path(source.sha256).unlink()
    assert offline_sources.tree(source) == tree


def test_a_pool_place_lies_on_the_mirror(cache, downloader, reporter, server):
    server.add("/debian/pool/a", OLD)
    sources = Sources(cache, downloader, reporter, lambda path: [f"{server.url}/debian/{path}"])
    assert contents(sources.tree(Archive(("pool/a",), sha256(OLD))).path) == {"a": b"one"}


def test_without_a_mirror_the_next_place_serves(cache, downloader, reporter, server):
    def mirror(path):
        raise MachineError("no mirror is known")

    sources = Sources(cache, downloader, reporter, mirror)
    with pytest.raises(MachineError, match="no mirror is known"):
        sources.tree(Archive(("pool/a",), sha256(OLD)))
    assert sources.tree(Archive(("pool/a", server.add("/a", OLD)), sha256(OLD))).epoch == MTIME


def test_a_damaged_entry_is_made_again(sources, server):
    source = Archive((server.add("/a", OLD),), sha256(OLD))
    tree = sources.tree(source)
    (tree.path.parent / "record.json").write_text("{")
    assert sources.tree(source) == tree
    shutil.rmtree(tree.path)
    assert contents(sources.tree(source).path) == {"a": b"one"}


def test_same_tree_new_wrapper(sources, offline_sources, cache, server, reporter, folder):
    source = Archive((server.add("/a", RENAMED),), sha256(OLD), folder_digest.tree_digest(folder))
    tree = sources.tree(source)
    assert "same tree, new wrapper" in reporter.warnings[0]
    assert tree.epoch == (tree.path / "a").stat().st_mtime == FIXED_TIME
    cache.discard("sources", sources.identity(source))
    assert contents(offline_sources.tree(source).path) == {"a": b"one"}


def test_a_tarball_with_changed_content_is_refused(sources, server, folder):
    with pytest.raises(BuildError, match="the content changed:") as caught:
        sources.tree(
            Archive((server.add("/a", CHANGED),), sha256(OLD), folder_digest.tree_digest(folder))
        )
    assert caught.value.kind == "checksum"


def test_without_a_tree_digest_it_is_printed(sources, server, folder):
    with pytest.raises(BuildError, match=f"cannot be told.*{folder_digest.tree_digest(folder)}"):
        sources.tree(Archive((server.add("/a", RENAMED),), sha256(OLD)))


def test_a_false_tree_digest_cannot_claim_another_trees_entry(sources, server, folder):
    source = Archive(
        (server.add("/a", CHANGED),), sha256(CHANGED), folder_digest.tree_digest(folder)
    )
    with pytest.raises(BuildError, match="wrong tree digest"):
        sources.tree(source)
    assert contents(sources.tree(LocalSource(folder)).path) == {"a": b"one"}


def test_the_digest_is_pinned(folder):
    (folder / "d").mkdir()
    (folder / "d/l").symlink_to("../a")
    listing = f"rocstack tree 1\0file\0a\0{sha256(b'one')}\0folder\0d\0\0link\0d/l\0../a\0"
    assert folder_digest.tree_digest(folder) == sha256(listing.encode())


def test_a_folder_is_snapshotted(sources, folder, tmp_path):
    (folder / "up").symlink_to(tmp_path)
    (folder / "a").chmod(0o400)
    os.mkfifo(folder / "pipe")
    tree = sources.tree(LocalSource(folder))
    shutil.rmtree(folder)
    assert contents(tree.path) == {"a": b"one", "up": str(tmp_path)}
    status = (tree.path / "a").stat()
    assert (status.st_mode & 0o777, status.st_mtime, tree.epoch) == (0o644, FIXED_TIME, FIXED_TIME)


def test_identity_ignores_place_times_git_and_the_cache(sources, folder, reporter):
    before = sources.identity(LocalSource(folder))
    moved = folder.rename(folder.with_name("moved"))
    os.utime(moved / "a", (1, 1))
    (moved / ".git").mkdir()
    inner = Cache(moved / "cache")
    inside = Sources(inner, Downloader(inner, reporter), reporter, str)
    assert contents(inside.tree(LocalSource(moved)).path) == {"a": b"one"}
    assert inside.identity(LocalSource(moved)) == before


@pytest.mark.parametrize(
    "edit",
    [
        lambda file: file.write_bytes(b"two"),
        lambda file: file.chmod(0o755),
        lambda file: file.rename(file.with_name("b")),
        lambda file: file.with_name("l").symlink_to("a"),
    ],
)
def test_identity_sees_an_immediate_edit(sources, folder, edit):
    before = sources.identity(LocalSource(folder))
    edit(folder / "a")
    assert sources.identity(LocalSource(folder)) != before


def times(sources, folder):
    tree = sources.tree(LocalSource(folder))
    assert tree.epoch == tree.path.stat().st_mtime == FIXED_TIME
    return {path.name: path.stat().st_mtime - FIXED_TIME for path in tree.path.iterdir()}


def test_a_folder_keeps_the_order_of_its_files_times(sources, folder, reporter):
    def dated(**seconds):
        for name, time in seconds.items():
            (folder / name).touch()
            os.utime(folder / name, (time, time))
        return sources.identity(LocalSource(folder))

    assert dated(a=7.1, b=7.0, c=7.2) == folder_digest.tree_digest(folder)
    assert dated(a=900, b=7, c=8) == dated(a=3, b=1, c=2) != dated(a=3, b=2, c=1)
    assert times(sources, folder) == {"a": 4, "b": 2, "c": 0}
    # A worker of a cluster gets it as a tarball.
    source = LocalSource(folder)
    sent = shutil.make_archive(
        folder.parent / "sent", "tar", sources.tree(source).path.parent, "tree"
    )
    shutil.rmtree(sources.tree(source).path.parent)
    sources.receive(source, sources.identity(source), lambda path: shutil.copy(sent, path))
    reporter.finished(folder.name)
    shutil.rmtree(folder)
    assert times(sources, folder) == {"a": 4, "b": 2, "c": 0}


@pytest.mark.tools
@pytest.mark.parametrize("then", [(), ("status",), ("add", "."), ("commit", "-am", "edit")])
def test_fresh_clones_share_a_key_and_an_edit_is_newer_at_once(sources, tmp_path, then):
    commit(tmp_path / "origin", {f"src/{name}": name for name in ("a.h", "b", "z.m4")})
    for name in ("one", "two"):
        git(tmp_path, "clone", "-q", "origin", name)
    one, two = tmp_path / "one/src", tmp_path / "two/src"
    # As in a checkout that had to wait before its last file.
    for name in ("a.h", "b"):
        os.utime(two / name, (time := (two / name).stat().st_mtime - 9, time))
    git(two, "update-index", "--refresh")
    assert sources.identity(LocalSource(one)) == sources.identity(LocalSource(two))
    (one / "z.m4").write_text("edited")
    if then:
        git(one, *then)
    assert times(sources, one) == {"a.h": 0, "b": 0, "z.m4": 2}


def test_only_settled_files_are_remembered(sources, folder, monkeypatch):
    read, hash_file = [], folder_digest.sha256_of
    monkeypatch.setattr(
        folder_digest, "sha256_of", lambda path: read.append(path) or hash_file(path)
    )
    for settle, reads in ((600, 2), (-600, 1)):
        monkeypatch.setattr(folder_digest, "SETTLE_SECONDS", settle)
        read.clear()
        assert sources.identity(LocalSource(folder)) == sources.identity(LocalSource(folder))
        assert len(read) == reads


def test_a_folder_edited_midway_is_not_stored(sources, folder, reporter):
    reporter.working = lambda *event: (folder / "a").write_bytes(b"two")
    with pytest.raises(InputError, match="changed while"):
        sources.tree(LocalSource(folder))


def test_a_local_tarball_goes_by_its_sha256(sources, folder):
    (folder / "a").write_bytes(OLD)
    assert sources.identity(LocalSource(folder / "a")) == sha256(OLD)
    assert sources.tree(LocalSource(folder / "a")).epoch == MTIME


def test_a_path_that_is_no_source(sources, folder):
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to("loop")
    for name in ("missing", "pipe", "loop", "a"):
        with pytest.raises(InputError, match=name):
            sources.tree(LocalSource(folder / name))


PROCESS = """
import sys
from pathlib import Path
from rocstack.util.reporter import Reporter
from rocstack.model.stack import Archive
from rocstack.sources.download import Downloader
from rocstack.sources.trees import Sources
from rocstack.store.cache import Cache
class Printer(Reporter):
    def working(self, subject, activity):
        print(activity, flush=True)
cache, printer = Cache(Path(sys.argv[1])), Printer()
Sources(cache, Downloader(cache, printer), printer, str).tree(Archive((sys.argv[2],), sys.argv[3]))
"""


def test_processes_on_one_cache_do_the_work_once(cache, server):
    command = [sys.executable, "-c", PROCESS, cache.folder, server.add("/a", OLD), sha256(OLD)]
    with cache.lock(f"sources-{sha256(OLD)}"):
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
        assert all(b"waiting" in process.stdout.readline() for process in processes)
    said = b"".join(process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert (said.split(), server.paths) == ([b"downloading", b"unpacking"], ["/a"])
