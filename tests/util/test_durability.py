"""What is published has reached the disk first."""

import os

import pytest

from rocstack import api
from rocstack.store.cache import Cache
from rocstack.util import durability


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


def test_each_file_and_folder_of_a_small_entry_is_synced_before_it_appears(cache, monkeypatch):
    entry, synced = cache.path("builds", "key"), {}
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.update({os.fstat(fd).st_ino: entry.exists()})
    )
    with cache.publishing("builds", "key") as folder:
        (folder / "tree").mkdir()
        (folder / "tree/file").write_text("content")
        (folder / "tree/link").symlink_to("nowhere")
        os.mkfifo(folder / "tree/pipe")
    before = {path.stat().st_ino: False for path in (entry, entry / "tree", entry / "tree/file")}
    assert synced == before | {entry.parent.stat().st_ino: True}


def test_a_large_entry_takes_one_sync_of_the_file_system(cache, monkeypatch):
    entry, seen, real = cache.path("layers", "key"), [], durability._sync_file_system
    monkeypatch.setattr(
        durability, "_sync_file_system", lambda f: seen.append((entry.exists(), real(f)))
    )
    with cache.publishing("layers", "key") as folder:
        for number in range(500):
            (folder / str(number)).touch()
    assert seen == [(False, None)] and entry.is_dir()


def test_a_build_with_nothing_to_do_syncs_nothing(project, monkeypatch):
    project.component("demo", steps=['install -D README "$DESTDIR/usr/share/demo"'])
    project.run("build")
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    results = api.build(
        api.load("test", project.folder), settings=api.Settings(cache_dir=project.cache)
    )
    assert (results["demo"].status, synced) == ("cached", [])
