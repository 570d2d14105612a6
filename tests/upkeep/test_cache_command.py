import hashlib
import os
import stat
import subprocess
import sys
import tarfile
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import rocstack
from support.engine import private_engine

from rocstack.execution.machine import Machine, Settings
from rocstack.model.stack import Archive
from rocstack.sandbox.docker_engine import REPOSITORY, Engine
from rocstack.store.builds import BuildStore
from rocstack.store.cache import Cache
from rocstack.store.outputs import list_tree
from rocstack.store.records import read_record, write_record
from rocstack.store.survey import CacheEntry
from rocstack.tracing.reuse import ReuseStore
from rocstack.upkeep.cache_maintenance import Policy, choose
from rocstack.upkeep.eviction import evict
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of
from rocstack.util.reporter import Reporter

pytestmark = pytest.mark.tools

DAY = 86400


class Filled(Cache):
    """A cache of a test's own, which shares nothing."""

    def run(self, *arguments, status=0):
        env = {"ROCSTACK_CACHE_DIR": self.folder}
        return rocstack("cache", *arguments, "--json", env=env, status=status).json

    def aged(self, name, days):
        os.utime(self.folder / name, (time.time() - days * DAY,) * 2)
        return name

    def download(self, content, days=0):
        path = self.path("downloads", hashlib.sha256(content).hexdigest())
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return self.aged(f"downloads/{path.name}", days)

    def layer(self, package, below=(), days=0):
        digests = {package: "0"}
        key = key_of(["base", digests])
        below = [name.partition("/")[2] for name in below]
        record = {"base": "base", "on": "base", "below": below, "digests": digests}
        write_record(self.path("layers", key) / "record.json", record)
        return self.aged(f"layers/{key}", days)

    def replayable(self, days):
        """A recorded command with 1 MiB of output, in a store that was used just now."""
        contents, blob = ReuseStore(self, "demo").contents, os.urandom(1 << 20)
        name = hashlib.blake2b(blob, digest_size=20).hexdigest()
        items = f"\0B{name}\0".encode()
        seal = hashlib.blake2b(items, digest_size=20).hexdigest()
        record = contents / "records" / name[:2] / f"{name}-{seal}"
        for path, content in ((record, b"1\0" + items), (contents / "blobs" / name, blob)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self.aged(record, days)
        return contents / "blobs" / name

    def has(self, name):
        return (self.folder / name).exists()


@pytest.fixture
def cache(tmp_path):
    return Filled(tmp_path / "cache")


def test_sizes_count_a_hard_link_once(cache):
    name = cache.download(os.urandom(1 << 20))
    cache.path("builds", "key").mkdir(parents=True)
    os.link(cache.folder / name, cache.path("builds", "key") / "same")
    shown = cache.run()
    assert shown["areas"]["downloads"]["entries"] == 1
    assert 1 << 20 <= shown["bytes"] < 2 << 20


def test_prune_by_age_keeps_what_a_used_layer_stands_on(cache):
    bottom = cache.layer("bottom", days=90)
    kept = [bottom, cache.layer("top", [bottom], days=1), cache.download(b"new", days=29)]
    gone = [cache.layer("side", [bottom], days=40), cache.download(b"old", days=31)]
    assert cache.run("prune", "--dry-run")["removed"] == gone and all(map(cache.has, gone))
    assert cache.run("prune")["removed"] == gone
    assert all(map(cache.has, kept)) and not any(map(cache.has, gone))


def test_prune_by_size_takes_the_longest_unused(cache):
    names = [cache.download(os.urandom(1 << 20), days) for days in (3, 2, 1)]
    assert cache.run("prune", "--max-size", "1.5M")["removed"] == names[:2]


def test_prune_follows_no_link_and_leaves_what_is_not_its_own(cache, tmp_path):
    other = Filled(tmp_path / "other")
    theirs = other.layer("theirs")
    (cache.folder / "layers").symlink_to(other.folder / "layers")
    (cache.folder / "builds").mkdir()
    cache.path("builds", "link").symlink_to(other.folder / theirs)
    write_record(cache.folder / "prefixes/mine/record.json", {})
    ours = cache.download(b"ours")
    assert cache.run("prune", "--all")["linked"] == ["layers"]
    assert other.has(f"{theirs}/record.json") and cache.has("prefixes/mine/record.json")
    assert not cache.has(ours) and not cache.has("builds/link")


@pytest.mark.parametrize("arguments", [("prune", "--all"), ("verify", "--drop")])
def test_nothing_goes_while_a_build_runs(cache, arguments):
    name = cache.download(b"needed")
    (cache.folder / name).write_text("damaged")
    with cache.lock("in-use", shared=True):
        assert cache.run(*arguments, status=3)["error"]["kind"] == "busy"
    assert cache.has(name)


def test_prune_with_wait_removes_once_the_build_has_ended(cache):
    name = cache.download(b"needed")
    argv = [sys.executable, "-m", "rocstack", "cache", "prune", "--all", "--wait"]
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(cache.folder)}
    with cache.in_use():
        pruning = subprocess.Popen(argv, env=env, stderr=subprocess.PIPE, text=True)
        assert "waiting for other runs" in pruning.stderr.readline()
        assert cache.has(name)
    pruning.communicate()
    assert pruning.returncode == 0 and not cache.has(name)


def test_a_folder_that_exists_is_closed_to_others_unless_they_use_it_too(tmp_path):
    def mode(name):
        return stat.S_IMODE((tmp_path / name).stat().st_mode)

    for name in ("own/bases", "mixed/bases", "mixed/theirs"):
        (tmp_path / name).mkdir(parents=True)
        for folder in (tmp_path / name, (tmp_path / name).parent):
            folder.chmod(0o755)
    for name in ("own", "mixed"):
        Cache(tmp_path / name)
    assert (mode("own"), mode("mixed"), mode("mixed/theirs")) == (0o700, 0o755, 0o755)
    assert {mode(f"mixed/{area}") for area in ("bases", "layers", "builds", "scratch")} == {0o700}


def test_the_limit_takes_the_longest_unused_but_nothing_that_is_used_or_irreplaceable(cache):
    used, fetched, old, new = (cache.download(os.urandom(1 << 20), days) for days in (9, 8, 7, 1))
    write_record(cache.folder / "fetched/graph.json", {"entries": [fetched]})
    bottom = cache.layer("bottom", days=20)
    top, side = (cache.layer(name, [bottom], days=20) for name in ("top", "side"))
    write_record(cache.folder / "results/recipe/run.json", {})
    write_record(cache.folder / "failed/demo/unsaved.patch", {})
    precious = [cache.aged(name, 99) for name in ("results/recipe", "failed/demo")]
    running = Cache(cache.folder)
    with running.in_use():
        for name in (used, top):
            running.path(*name.split("/"))
        evict(cache.folder, Reporter(), 4 << 20, offline=True)
        assert cache.has(old) and not cache.has(side)
        assert evict(cache.folder, Reporter(), 4 << 20, offline=False) < 4 << 20
    assert all(map(cache.has, (used, fetched, new, top, bottom, *precious))) and not cache.has(old)
    evict(cache.folder, Reporter(), 0, offline=False)
    assert [name for name in (used, fetched, new, top, bottom) if cache.has(name)] == [fetched]


def test_the_limit_trims_a_reuse_store_in_use_of_what_the_run_has_not_used(cache):
    stale = cache.replayable(days=0.001)
    with cache.in_use():
        fresh = cache.replayable(days=0)
        evict(cache.folder, Reporter(), 0, offline=False)
    assert fresh.exists() and not stale.exists()


def test_verify_finds_and_drops_each_kind_of_damage(cache, tmp_path):
    (tmp_path / "tree").mkdir()
    for name in ("tree/file", "log"):
        (tmp_path / name).write_text("content")
    facts = {"inputs": {}, "epoch": 1}
    build = BuildStore(cache).add(
        key_of({}), tmp_path, list_tree(tmp_path / "tree"), tmp_path / "log", facts
    )
    package = cache.path("packages", "key")
    record = {"file": "a.deb", "control": "", "depends": "", "sonames": [], "stamp": []}
    write_record(package / "record.json", record | {"sha256": sha256_of(tmp_path / "log")})
    (package / "a.deb").write_text("content")
    download, bottom = cache.download(b"one"), cache.layer("bottom")
    top, good = cache.layer("top", [bottom]), [cache.download(b"two"), cache.layer("apart")]
    assert cache.run("verify")["damaged"] == []

    for path in (build.tree / "file", package / "a.deb", download, f"{bottom}/record.json"):
        (cache.folder / path).write_text("changed")
    bad = {f"builds/{build.key}", "packages/key", download, bottom, top}
    assert {f"{d['area']}/{d['key']}" for d in cache.run("verify", status=1)["damaged"]} == bad
    assert all(map(cache.has, bad))
    cache.run("verify", "--drop")
    assert all(map(cache.has, good)) and not any(map(cache.has, bad))


@pytest.mark.parametrize("limit", [("--older-than", "4d"), ("--max-size", "2.5M")])
def test_prune_takes_stale_work_out_of_a_reuse_store_that_is_in_use(cache, limit):
    stale, kept = (
        cache.replayable(days=10),
        [cache.replayable(0), cache.download(bytes(1 << 20), 2)],
    )
    assert cache.run("prune", *limit, "--dry-run")["trimmed"] == ["reuse/demo"] and stale.exists()
    assert cache.run("prune", *limit)["removed"] == []
    assert all(map(cache.has, kept)) and not stale.exists()


def test_verify_finds_a_damaged_output_in_a_reuse_store(cache):
    blob = cache.replayable(days=0)
    cache.run("verify")
    blob.write_text("changed")
    assert [d["area"] for d in cache.run("verify", status=1)["damaged"]] == ["reuse"]


@pytest.mark.parametrize("evidence", ["its digest", "its tarball", "its times"])
def test_verify_finds_a_damaged_source_by(cache, tmp_path, trixie, evidence):
    (tmp_path / "main.c").write_text("int main;")
    with tarfile.open(tarball := tmp_path / "demo.tar", "w") as tar:
        tar.add(tmp_path / "main.c", "main.c")
    source = Archive((tarball.as_uri(),), sha256_of(tarball))
    tree = Machine(Settings(cache_dir=cache.folder), Reporter()).sources(trixie).tree(source).path
    if evidence != "its digest":
        record = read_record(tree.parent / "record.json")
        del record["digest"]
        write_record(tree.parent / "record.json", record)
    if evidence != "its tarball":
        cache.discard("downloads", source.sha256)
    cache.run("verify")
    (tree / "main.c").write_text("int niam;")
    if evidence != "its times":
        os.utime(tree / "main.c", (0, 0))
    assert [d["area"] for d in cache.run("verify", "--drop")["damaged"]] == ["sources"]
    assert not tree.exists()


def test_a_layers_image_goes_with_it(cache, tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "image.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("file"))
    with private_engine(tmp_path / "engine") as address:
        monkeypatch.setenv("DOCKER_HOST", address)
        engine, images = Engine(cache), {f"{REPOSITORY}:old": 40, f"{REPOSITORY}:new": 1}
        with cache.scratch() as session, engine.asking("import") as client:
            labels = [f"LABEL {name}={value}" for name, value in engine.labels(session).items()]
            for image, days in images.items():
                client.import_image_from_file(str(tmp_path / "image.tar"), image, changes=labels)
                layer = cache.layer(image)
                engine.keep(image, cache.folder / layer)
                cache.aged(layer, days)
        cache.run("prune")
        assert [image for image in images if engine.image_id(image)] == [f"{REPOSITORY}:new"]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 5)), max_size=9), st.integers(0, 9))
def test_no_layer_loses_one_below_it(drawn, limit):
    entries = [CacheEntry("bases", "base", 1, 0)]
    for number, (parent, used) in enumerate(drawn):
        below = entries[parent % len(entries)]
        entries.append(CacheEntry("layers", str(number), 1, used, (*below.stands_on, below.name)))
    for policy in (Policy(size=limit), Policy(seconds=limit)):
        left = {entry.name: entry for entry in entries}
        for entry in choose(entries, policy, 9):
            del left[entry.name]
            assert all(name in left for kept in left.values() for name in kept.stands_on)
        assert policy.size is None or len(left) == min(limit, len(entries))


def test_a_cached_build_counts_as_used(project):
    project.component("demo", steps=['mkdir -p "$DESTDIR$PREFIX"', 'cp README "$DESTDIR$PREFIX"'])
    entry = project.cache / "builds" / project.components("build")["demo"]["key"]
    os.utime(entry, (0, 0))
    project.run("build")
    assert entry.stat().st_mtime > time.time() - DAY


def test_builds_keep_the_cache_under_its_limit_while_they_run(project):
    def component(name, *steps):
        fill = 'mkdir "$DESTDIR/usr" && head -c 4M /dev/urandom > "$DESTDIR/usr/data"'
        project.component(name, steps=[*steps, fill])

    def builds():
        return {path.name for path in (project.cache / "builds").iterdir()}

    component("first")
    first = project.components("build")["first"]["key"]
    # The second build would run for two minutes, but is stopped once the first has been evicted.
    component("second", "sleep 120")
    project.run("check")
    argv = [sys.executable, "-m", "rocstack", "-C", project.folder, "--graph", "test", "build"]
    env = {"ROCSTACK_CACHE_DIR": str(project.cache), "ROCSTACK_CACHE_LIMIT": "3M"}
    with subprocess.Popen([*argv, "second"], env=os.environ | env) as running:
        while first in builds():
            assert running.poll() is None
            time.sleep(0.1)
        running.terminate()

    component("second")
    done = project.run("build", "second", "--json", env=env)
    assert builds() == {done.json["components"]["second"]["key"]}
    assert "is over its limit of 3.0 MiB" in done.stderr
    # With nothing to do, the cache is not even measured.
    (memo,) = project.cache.glob("sizes/*")
    memo.unlink()
    project.run("build", "second", env=env)
    assert not memo.exists()
    assert (
        "50G, or none" in project.run("build", status=2, env={"ROCSTACK_CACHE_LIMIT": "x"}).stderr
    )
