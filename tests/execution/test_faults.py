"""Nothing finished is lost, nothing half-done is trusted, and nothing stays behind."""

import json
import secrets
import signal
from pathlib import Path

import pytest
from support.processes import running, start, wait_until


@pytest.fixture
def forever():
    """A number of seconds that tells this test's `sleep` from all others."""
    return str(10**6 + secrets.randbelow(10**6))


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_an_interrupted_run_keeps_what_was_finished(project, forever, ending, status):
    project.component("quick", steps=['touch "$DESTDIR/quick"'])
    project.component("slow", needs=["quick"], steps=[f'touch "$DESTDIR/half"; sleep {forever}'])
    process = start(project, "build", "--json")
    wait_until(lambda: running("sleep", forever))
    process.send_signal(ending)
    stdout, stderr = process.communicate()
    wait_until(lambda: not running("sleep", forever), 30)
    assert process.returncode == status
    assert "Traceback" not in stderr
    assert ending == signal.SIGKILL or json.loads(stdout)["error"]["kind"] == "interrupted"
    assert str(project.cache) not in Path("/proc/mounts").read_text()
    results = project.components("build", "--dry-run")
    assert (results["quick"]["status"], results["slow"]["status"]) == ("cached", "skipped")
    assert not list((project.cache / "scratch").iterdir())


@pytest.mark.parametrize(("resume", "runs_of_first_step"), [(True, 1), (False, 0)])
def test_a_build_goes_on_where_it_stopped_only_if_its_manifest_allows(
    project, forever, resume, runs_of_first_step
):
    steps = [
        "echo x >> count",
        f"test -e begun || {{ touch begun; sleep {forever}; }}",
        'cp count "$DESTDIR"',
    ]
    project.component("long", steps=steps, resume=resume)
    process = start(project, "build")
    wait_until(lambda: running("sleep", forever))
    process.kill()
    process.communicate()
    result = project.components("build", "--timeout", "2s", status=None)["long"]
    counts = [path.read_text() for path in project.cache.glob("builds/*/tree/count")]
    assert counts == ["x\n"] * runs_of_first_step
    assert resume or result["failure"]["kind"] == "timeout"
    assert not running("sleep", forever)


@pytest.mark.parametrize("command", ["build", "derive"])
def test_a_daemon_neither_holds_a_build_up_nor_outlives_it(project, forever, command):
    project.component("demo", steps=[f"setsid nohup sleep {forever} > /dev/null 2>&1 &", "true"])
    project.run(command)
    assert not running("sleep", forever)


def test_four_processes_on_one_cache_build_each_component_once(project):
    project.component("first", steps=['sleep 1; date +%N > "$DESTDIR/first"'])
    project.component("second", needs=["first"], steps=['sleep 1; date +%N > "$DESTDIR/second"'])
    processes = [start(project, "build", "--json") for _ in range(4)]
    runs = [json.loads(process.communicate()[0])["components"] for process in processes]
    for name in ("first", "second"):
        assert sorted(run[name]["status"] for run in runs) == [
            "built",
            "cached",
            "cached",
            "cached",
        ]
        assert len({run[name]["digest"] for run in runs}) == 1


@pytest.mark.parametrize(
    ("damaged", "status"),
    [
        (["packages/*/*.deb"], "cached"),
        (["packages/*/record.json"], "cached"),
        (["builds/*/record.json"], "built"),
        (["builds/*/tree/data", "packages/*/*.deb"], "built"),
        (["results/*/*.json", "latest/*.json", "sources/*/record.json"], "cached"),
    ],
)
def test_a_damaged_entry_is_made_again(project, damaged, status):
    project.component("demo", steps=['echo content > "$DESTDIR/data"'])
    first = project.components("build")["demo"]
    package = Path(first["artifacts"][0]).read_bytes()
    for pattern in damaged:
        [path] = project.cache.glob(pattern)
        # A record stays valid JSON, so only its seal gives the damage away.
        path.write_bytes(
            path.read_bytes().replace(b'e"', b'E"').replace(b"o", b"O", path.suffix != ".json")
        )
    again = project.components("build")["demo"]
    assert (again["status"], again["digest"]) == (status, first["digest"])
    assert Path(again["artifacts"][0]).read_bytes() == package


def on_a_small_disk(project, command, listed):
    """The failure, and what the pattern `listed` then matches in the cache."""
    # The shared areas are links to the large disk, into which nothing can be renamed from the
    # small one. So this run makes the roots and the tracer, in a cache that is then emptied.
    project.run("derive", "warm", status=None)
    script = f"""
        links=$(mktemp -d); find "$0" -maxdepth 1 -type l -exec cp -a -t "$links" {{}} +
        mount -t tmpfs -o size=64m,mode=700 none "$0"
        cp -a "$links/." "$0"; rm -r "$links"; "$@"; status=$?
        for path in "$0"/{listed}; do test -e "$path" && echo "left $path" >&2; done; exit $status
    """
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, project.cache]
    process = start(project, command, "big", "--json", wrapper=wrapper)
    stdout, stderr = process.communicate()
    assert process.returncode == 1, stderr + stdout
    left = [line for line in stderr.splitlines() if line.startswith("left ")]
    return json.loads(stdout)["components"]["big"]["failure"]["kind"], left


# It passes, leaves no word in the log, and has made room again a moment later.
HIDDEN_FILL = "{ head -c 99M /dev/zero > /build/fill 2> /dev/null || true; rm /build/fill; }"


def test_nothing_is_stored_of_a_step_that_met_a_full_disk_and_passed(project):
    project.component("warm", steps=["true"])
    compile = "cc -c a.c -o $DESTDIR/a.o"
    project.component("big", {"a.c": "int a;"}, steps=[f"{HIDDEN_FILL}; {compile}"], resume=True)
    stored = 'builds/* "$0"/work/*/state.json "$0"/reuse/*/*/records/*'
    assert on_a_small_disk(project, "build", stored) == ("disk-full", [])


def test_a_full_disk_in_a_trial_is_no_witness(project):
    project.component("warm", build_depends=["xxd"], steps=["xxd -v"])
    steps = [f'if xxd -v; then touch "$DESTDIR/hex"; else {HIDDEN_FILL}; fi']
    project.component("big", build_depends=["xxd"], steps=steps)
    assert on_a_small_disk(project, "derive", "references/*/trials/*.json") == ("disk-full", [])


def test_a_word_of_a_full_disk_is_not_enough_where_there_is_room(project):
    project.component("demo", steps=["head -c 1 /dev/zero > /dev/full || true"])
    assert "No space left" in Path(project.components("build")["demo"]["log"]).read_text()


def test_a_finished_build_is_installed_while_its_trials_run(project, forever, tmp_path):
    steps = [f'xxd -v || sleep {forever}; mkdir "$DESTDIR/usr"; touch "$DESTDIR/usr/file"']
    project.component("demo", build_depends=["xxd"], steps=steps)
    with start(project, "derive") as derive:
        try:
            wait_until(lambda: running("sleep", forever))
            project.run("prefix", "install", "demo")
            project.run("package", "demo", "--format", "tar", "-o", str(tmp_path / "packages"))
            assert derive.poll() is None
        finally:
            derive.terminate()
    assert list(tmp_path.glob("packages/*.tar*"))


def test_ctrl_c_ends_a_run_that_waits_for_another(project, forever):
    project.component("slow", steps=[f"sleep {forever}"])
    with start(project, "build") as first:
        wait_until(lambda: running("sleep", forever))
        assert project.components("status") == {"slow": "not built"}
        second = start(project, "build")
        assert "waiting for another run" in second.stderr.readline()
        second.send_signal(signal.SIGINT)
        second.communicate()
        assert (second.returncode, first.poll()) == (130, None)
        first.terminate()
