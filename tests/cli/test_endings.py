"""Closed pipes, interrupts, kills, a read-only cache and huge logs all end cleanly."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support.cli import write_files
from support.processes import running, start, wait_until

pytestmark = pytest.mark.tools
ROCSTACK = (sys.executable, "-m", "rocstack")
COMMAND = "rocstack.cli.commands.ordering.order"
INSTALL = "install -Dm644 README $DESTDIR$PREFIX/share/{}"


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def in_project(project, *arguments, wrapper=(), **streams):
    project.run("order")
    command = [*wrapper, *ROCSTACK, "-C", project.folder, "--graph", "test", *arguments]
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)}
    return subprocess.run(command, env=env, text=True, timeout=300, **streams)


@pytest.mark.parametrize("arguments", [["order"], ["--help"], ["biuld", "--json"]], ids=" ".join)
def test_a_closed_standard_output_is_status_141(arguments):
    with closed_pipe() as pipe:
        done = subprocess.run([*ROCSTACK, *arguments], stdout=pipe, stderr=subprocess.PIPE)
    assert done.returncode == 141
    assert b"Error" not in done.stderr


@pytest.mark.parametrize(
    ("line", "status"), [("order >&-", 0), ("biuld 2>&-", 2), ("order >/dev/full", 3)]
)
def test_a_stream_that_takes_nothing_gives_no_traceback(line, status):
    done = subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *ROCSTACK], capture_output=True)
    assert (done.returncode, b"Error" in done.stderr) == (status, False)


def test_a_build_goes_on_without_its_progress_but_not_without_any_reader(project):
    project.component("demo", steps=["sleep 1000"])
    with closed_pipe() as pipe:
        assert in_project(project, "build", stdout=pipe, stderr=pipe).returncode == 141
        project.component("demo", steps=[INSTALL.format("demo")])
        done = in_project(project, "build", "--json", stdout=subprocess.PIPE, stderr=pipe)
    assert done.returncode == 0
    assert json.loads(done.stdout)["components"]["demo"]["status"] == "built"


@pytest.mark.parametrize(
    ("module", "how"),
    [
        ("click", "stop()"),
        (COMMAND, "stop()"),
        (COMMAND, "class C: x = Named()"),
        (COMMAND, "Doomed(); [time.sleep(0.1) for _ in range(600)]"),
    ],
    ids=["at the start", "in a command's import", "in a class body", "in a finalizer"],
)
def test_ctrl_c_during_an_import_is_status_130(tmp_path, module, how):
    hook = f"""
        import os, signal, sys, time
        def stop(*_):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.01)
        class Named: __set_name__ = stop
        class Doomed: __del__ = stop
        class Finder:
            def find_spec(name, *_):
                if name == {module!r}:
                    {how}
        sys.meta_path.insert(0, Finder)
        from rocstack.__main__ import main
        main()
    """
    write_files(tmp_path, {"start.py": hook})
    command = [sys.executable, tmp_path / "start.py", "order", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False), done.stderr
    assert json.loads(done.stdout)["error"]["kind"] == "interrupted"


def test_a_read_only_cache_is_status_3_with_the_remedy(project):
    project.component("demo", steps=["true"])
    project.run("build", "--dry-run")
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, project.cache]
    done = in_project(project, "build", wrapper=wrapper, capture_output=True)
    assert done.returncode == 3
    assert "ROCSTACK_CACHE_DIR" in done.stderr


def test_a_killed_package_leaves_nothing_in_its_output_folder(project, tmp_path):
    project.component("demo", steps=["sleep 1001"])
    with start(project, "package", "--output", tmp_path / "out") as process:
        wait_until(lambda: running("sleep", "1001"))
        process.send_signal(signal.SIGKILL)
    assert os.listdir(tmp_path / "out") == []


@pytest.mark.parametrize("command", [["build", "--test"], ["derive"]], ids=" ".join)
def test_a_huge_log_is_never_held_in_memory(project, tmp_path, command):
    """One line of 150 MB, in a build's step and in a test that fails."""
    flood = "head -c 150000000 /dev/zero | tr '\\0' x"
    steps = ["true" if "--test" in command else flood, INSTALL.format("demo")]
    project.component("demo", steps=steps, test=[f"{flood}; exit 1"])
    project.run("order")
    # getrusage would count the memory of pytest too, from which the process was forked.
    script = (
        "import atexit; from rocstack.__main__ import main;"
        "atexit.register(lambda: print(open('/proc/self/status').read())); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "-C", project.folder, "--graph", "test", *command],
        env=os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == ("--test" in command), done.stderr
    assert int(done.stdout.partition("VmHWM:")[2].split()[0]) < 120_000
