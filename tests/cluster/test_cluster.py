import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from support.cli import rocstack, write_files
from support.cluster import cluster
from support.nginx import wait_until

from rocstack.cluster.placement import Load, best_worker

pytestmark = pytest.mark.tools

GIB = 1 << 30
SHARE = 'mkdir -p "$DESTDIR$PREFIX/share"'
PATCH = "--- a/note\n+++ b/note\n@@ -1 +1 @@\n-plain\n+patched\n"
# The test takes the marker away to let the build go on.
PAUSE = "touch /build/paused; while [ -e /build/paused ]; do sleep 0.1; done"


@pytest.fixture
def workers(tmp_path, new_cache):
    caches = {"one": new_cache(), "two": new_cache()}
    with cluster(tmp_path, caches) as running:
        running.caches = caches
        shared = tmp_path / "shared"
        running.options = ("--scheduler", running.address, "--shared-cache", shared, "--push")
        yield running


def paused(caches):
    """The name of the cache in which a build stands at PAUSE, and the marker."""
    found = ((name, m) for name, cache in caches.items() for m in cache.glob("work/*/build/paused"))
    return next(found, None)


def test_a_killed_worker_changes_no_digest(project, workers, new_cache):
    write_files(project.folder, {"components/note.patch": PATCH})
    install = 'cp note "$DESTDIR$PREFIX/share/{}"'
    steps = [SHARE, install.format("lower")]
    project.component("lower", {"note": "plain\n"}, steps=steps, patches=["note.patch"])
    steps = [PAUSE, SHARE, "cat $PREFIX/share/lower README > note", install.format("upper")]
    project.component("upper", steps=steps, needs=["lower"])

    with ThreadPoolExecutor() as pool:

        def pause_of(run, caches):
            found = wait_until(lambda: paused(caches) or run.done(), 900)
            assert not run.done(), run.result()
            return found

        remote = pool.submit(project.components, "build", *workers.options)
        victim, _ = pause_of(remote, workers.caches)
        workers.processes[victim].kill()
        del workers.caches[victim]
        pause_of(remote, workers.caches)[1].unlink()
        built = remote.result()
        assert not list(project.cache.glob("work/*"))

        project.cache = new_cache()
        alone = pool.submit(project.components, "build")
        pause_of(alone, {"here": project.cache})[1].unlink()
    for name, entry in alone.result().items():
        assert [built[name][field] for field in ("status", "key", "digest")] == [
            entry[field] for field in ("status", "key", "digest")
        ]


def test_derive_failures_and_interruptions(project, workers):
    steps = [SHARE, 'xxd README > "$DESTDIR$PREFIX/share/hex"']
    project.component("demo", steps=steps, build_depends=["xxd", "bc"])
    project.run("lock")
    done = project.run("derive", "--json", *workers.options)
    derived = done.json["components"]["demo"]
    assert (derived["build_depends"], derived["unused"]) == (["xxd"], ["bc"])
    assert "xxd" in Path(derived["witnesses"]["xxd"]["log"]).read_text()
    assert "left on " in done.stderr and "reference build on " in done.stderr

    project.component("demo", steps=["echo on the worker; false"])
    failed = project.components("build", *workers.options, status=1)["demo"]
    log = Path(failed["log"])
    assert log.is_relative_to(project.cache) and "on the worker" in log.read_text()
    log.unlink()
    assert str(log) in project.run("derive", *workers.options, status=1).stderr
    assert "on the worker" in log.read_text()

    project.component("demo", steps=[SHARE], test=["true"])
    statuses = [project.components("build", "--test", *workers.options) for _ in range(2)]
    assert [result["demo"]["status"] for result in statuses] == ["built", "cached"]

    project.component("demo", steps=[PAUSE])
    command = [sys.executable, "-m", "rocstack", "-C", project.folder, "--graph", "test", "build"]
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)}
    with subprocess.Popen([*command, *workers.options], env=env) as client:
        name, _ = wait_until(lambda: paused(workers.caches) or client.poll(), 900)
        client.send_signal(signal.SIGTERM)
    assert client.returncode == 130
    wait_until(lambda: not os.listdir(workers.caches[name] / "scratch"))
    assert workers.processes[name].poll() is None


def test_a_scheduler_without_dask_names_the_extra_to_install(tmp_path):
    write_files(tmp_path, {"distributed.py": "raise ModuleNotFoundError(name='distributed')"})
    options = ("--scheduler", "tcp://127.0.0.1:1", "--shared-cache", tmp_path, "--push")
    done = rocstack("build", *options, env={"PYTHONPATH": tmp_path}, status=3)
    assert "pip install 'rocstack[dask]'" in done.stderr


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "127.0.0.1:99999", "tls://127.0.0.1:1"])
def test_a_malformed_scheduler_address_is_bad_usage(tmp_path, address):
    rocstack("build", "--scheduler", address, "--shared-cache", tmp_path, "--push", status=2)


def test_a_job_goes_to_the_worker_that_would_finish_it_soonest():
    small, large = Load(8, 64 * GIB), Load(64, 32 * GIB)

    def best(large, memory_per_job=0):
        return best_worker({"small": small, "large": large}, 100, memory_per_job)

    assert best(large) == "large"
    assert best(replace(large, jobs=1, core_seconds=1000)) == "small"
    assert best(replace(large, jobs=64)) == "small"
    assert (best(large, 2 * GIB), best(large, 8 * GIB), best(large, 40 * GIB)) == (
        "large",
        "small",
        "small",
    )
