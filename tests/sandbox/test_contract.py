"""What sandbox/protocol.py promises, on every back end."""

import fcntl
import os
import pty
import select
import signal
import stat
import struct
import subprocess
import sys
import termios
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest
from support.cli import write_files
from support.http import serving
from support.needs import require

from rocstack.sandbox import host
from rocstack.sandbox.protocol import BASE_ENV, HOSTNAME, Job, Limits, Mount, Root

# A program of its own, for what takes a terminal or a kill: CACHE BACKEND LAYER FOLDER SCRIPT.
CLIENT = """
import sys
from pathlib import Path
from rocstack.sandbox.protocol import Job, Mount, Root
from rocstack.execution.workspace import Settings, workspace
cache, backend, layer, folder, script = sys.argv[1:]
mounts = [Mount(Path(folder), "/work", writable=True)]
with workspace(Settings(cache_dir=Path(cache), backend=backend)) as opened:
    with opened.sandbox.open(Root((Path(layer),)), mounts) as session:
        job = Job(["bash", "-c", script], interactive="sleep" not in script)
        sys.exit(session.run(job).status)
"""
HOLD_MEMORY = ["perl", "-e", "vec($x, 200 << 20, 8) = 1; sleep 1 until -e '/work/seen'"]


def sh(script, **options):
    return Job(["sh", "-ec", script], **options)


def processes_with(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] if word.encode() in path.read_bytes() else []
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def nap():
    """A long sleep that no other process has on its command line."""
    return f"sleep 600.{uuid.uuid4().int % 10**12}"


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def session(sandbox, root, work):
    with sandbox.open(root, [Mount(work, "/work", writable=True)]) as opened:
        yield opened


@pytest.fixture
def client(workspace, backend, root, work):
    return [sys.executable, "-c", CLIENT, workspace.cache.folder, backend, root.layers[0], work]


def test_status_and_output_come_back_apart(session):
    outcome = session.run(sh(r"printf 'out\377'; echo err > /dev/stderr; cat; exit 7"))
    assert (outcome.status, outcome.stdout, outcome.stderr) == (7, "out\udcff", "err\n")
    assert session.run(Job(["no-such-program"])).status == 127
    assert session.run(sh("kill -SEGV $$")).status == 128 + signal.SIGSEGV


def test_a_log_is_appended_to_in_order(session, tmp_path):
    log = tmp_path / "log"
    log.write_text("before\n")
    outcome = session.run(sh("echo one; echo two >&2; echo three", log=log))
    assert (outcome.stdout, log.read_text()) == ("", "before\none\ntwo\nthree\n")
    assert log.stat().st_uid == os.getuid()


def test_arguments_and_environment_arrive_untouched_and_alone(session, monkeypatch):
    monkeypatch.setenv("FROM_THE_HOST", "1")
    odd = "a b\n'$(x)' \"*\" \\"
    outcome = session.run(Job(["env", "-0", f"ARGUMENT={odd}"], {"ODD": odd}, "/usr"))
    seen = dict(entry.split("=", 1) for entry in outcome.stdout.split("\0") if entry)
    assert seen == BASE_ENV | {"ODD": odd, "ARGUMENT": odd, "PWD": "/usr"}


def test_a_job_is_the_builder_on_a_host_of_a_fixed_name(session):
    script = "id -un; uname -n; umask; getent hosts rocstack > /dev/null;"
    script += "grep -e SigIgn -e CapEff /proc/self/status"
    nothing = "0" * 16
    expected = ["builder", HOSTNAME, "0022", "SigIgn:", nothing, "CapEff:", nothing]
    assert session.run(sh(script)).stdout.split() == expected


def test_only_an_admin_job_changes_the_root_and_only_for_its_session(sandbox, root):
    with sandbox.open(root) as session:
        tried = session.run(
            sh("for d in / /etc /sys /sys/fs/cgroup /var/tmp /tmp; do touch $d/x && echo $d; done")
        )
        assert tried.stdout == "/var/tmp\n/tmp\n"
        assert session.run(sh("test $(id -u) = 0; touch /etc/x; chown man /etc/x", admin=True)).ok
        assert session.run(sh("test -e /etc/x -a -e /tmp/x -a -e /var/tmp/x")).ok
    with sandbox.open(root) as session:
        assert session.run(sh("test ! -e /etc/x -a ! -e /tmp/x -a ! -e /var/tmp/x")).ok


def test_sys_tells_of_the_processors_and_of_nothing_else(session):
    assert session.run(sh("lscpu --parse=cpu | grep -vc '#'")).stdout == f"{os.cpu_count()}\n"
    others = "find /sys -path /sys/devices/system -prune -o -path /sys/kernel/mm -prune"
    listed = session.run(sh(f"{others} -o ! -type d -print"))
    assert (listed.ok, listed.stdout) == (True, "")


def test_a_layer_holds_the_changes_and_no_mount_point(sandbox, root, work, tmp_path):
    (work / "file").write_text("mounted")
    layer = tmp_path / "layer"
    layer.mkdir()
    assert not sandbox.holds(layer)
    points = {"/srv/a/b": work, "/etc/ld.so.absent": work / "file", "/.rocstack/debs": work}
    with sandbox.open(root, [Mount(source, target) for target, source in points.items()]) as s:
        assert s.run(sh("cp /srv/a/b/file /opt/new; rm /usr/bin/tac; : > /tmp/x", admin=True)).ok
        s.commit(layer)
    assert sandbox.holds(layer)
    gone = "/usr/bin/tac /tmp/x /srv/a /etc/ld.so.absent /.rocstack/debs"
    with sandbox.open(Root((*root.layers, layer))) as session:
        assert session.run(Job(["ls", "-d", "/srv", "/opt/new", *gone.split()])).stdout.split() == [
            "/opt/new",
            "/srv",
        ]


def test_what_a_job_writes_belongs_to_the_user(session, work):
    (work / "given").write_text("")
    script = "cd /work; chmod 600 given; mkdir -p a/b; ln -s /x a/link; : > a/s; chmod 4755 a/s"
    assert session.run(sh(script)).ok
    assert session.run(sh("mkdir /work/admin", admin=True)).ok
    owners = {(path.lstat().st_uid, path.lstat().st_gid) for path in (work, *work.rglob("*"))}
    assert owners == {(os.getuid(), os.getgid())}
    assert stat.S_IMODE((work / "a/s").stat().st_mode) == 0o4755


def test_a_read_only_mount_can_be_read_in_full_and_not_written(sandbox, root, work):
    write_files(work, {"private": "mine"})
    (work / "private").chmod(0o600)
    with sandbox.open(root, [Mount(work, "/work")]) as session:
        outcome = session.run(sh("cat /work/private; echo > /work/private"))
        assert (outcome.stdout, outcome.ok) == ("mine", False)
        assert not session.run(sh("echo > /work/private", admin=True)).ok
    assert (work / "private").read_text() == "mine"


def test_changes_spare_the_source_and_carry_over(sandbox, root, work, tmp_path):
    source = write_files(tmp_path / "source", {"kept": "k", "edited": "e", "sub/removed": "r"})
    os.utime(source / "kept", (1234, 1234))
    mounts = [Mount(work, "/b", True), Mount(source, "/b/in/src", changes=tmp_path / "changes")]
    with sandbox.open(root, mounts) as session:
        assert session.run(sh("printf 2 >> edited; rm sub/removed; : > new", cwd="/b/in/src")).ok
    with sandbox.open(root, mounts) as session:
        outcome = session.run(sh("ls . sub; cat edited; stat -c :%Y kept", cwd="/b/in/src"))
    assert outcome.stdout.split() == [".:", "edited", "kept", "new", "sub", "sub:", "e2:1234"]
    left = {path.name: path.read_text() for path in source.rglob("*") if path.is_file()}
    assert left == {"kept": "k", "edited": "e", "removed": "r"}


def test_the_network_is_off_unless_asked_for(sandbox, root):
    with serving() as server:
        job = Job(["bash", "-c", f": < /dev/tcp/127.0.0.1/{server.server_port}"])
        for network in (False, True):
            with sandbox.open(root, network=network) as session:
                assert session.run(job).ok == network


def test_no_process_outlives_its_job(session, nap):
    script = f"setsid {nap} & until grep -qs ^sleep /proc/$!/comm; do :; done"
    assert session.run(sh(script)).ok
    assert not processes_with(nap.split()[1])


def test_a_timeout_ends_the_job_and_keeps_its_output(session, nap):
    outcome = session.run(sh(f"echo begun; {nap}", limits=Limits(seconds=2)))
    assert (outcome.stopped, outcome.ok, outcome.stdout) == ("timeout", False, "begun\n")
    assert not processes_with(nap.split()[1])


def test_cpu_time_counts_children_and_cores_are_limited(session):
    burn = "perl -e '1 until (times)[0] + (times)[1] >= 0.4'"
    outcome = session.run(sh(f"({burn}); nproc", limits=Limits(cores=(0,))))
    assert outcome.stdout == "1\n"
    # The child ends by its own count of CPU time, however busy the machine is.
    assert outcome.cpu_seconds >= 0.35


def test_tick_is_called_while_the_job_runs(session, work):
    waiting = "until [ -e /work/seen ]; do sleep 0.05; done"
    assert session.run(sh(waiting, tick=lambda _: (work / "seen").touch())).ok


def test_a_tick_can_measure_the_job_and_stop_it(session):
    sizes = []

    def tick(measure):
        sizes.append(measure())
        return "out-of-memory" if sizes[-1] > 100 << 20 else None

    assert session.run(Job(HOLD_MEMORY, tick=tick)).stopped == "out-of-memory"
    assert sizes[-1] < 250 << 20


def test_abort_ends_running_and_later_jobs(sandbox, session, work, nap):
    def abort_once_begun():
        eventually((work / "begun").exists)
        sandbox.abort()

    threading.Thread(target=abort_once_begun).start()
    for script in (f": > /work/begun; {nap}", "true"):
        with pytest.raises(KeyboardInterrupt):
            session.run(sh(script))
    assert not processes_with(nap.split()[1])
    assert (work / "begun").stat().st_uid == os.getuid()


def test_nothing_runs_on_after_a_kill(client, work, nap):
    with subprocess.Popen([*client, f"setsid {nap} & : > /work/begun; {nap}"]) as running:
        eventually((work / "begun").exists)
        running.kill()
    eventually(lambda: not processes_with(nap.split()[1]))
    eventually(lambda: (work / "begun").stat().st_uid == os.getuid())


def test_an_interactive_job_reads_a_pipe(client):
    lines = "line\n" * 200_000
    done = subprocess.run(
        [*client, "cat; echo err >&2; exit 5"], input=lines, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr, done.stdout == lines) == (5, "err\n", True)


def test_an_interactive_job_gets_the_terminal(client):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 33, 111, 0, 0))
    before, screen = termios.tcgetattr(theirs), b""

    def wait_for(text):
        nonlocal screen
        while text not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)

    script = 'stty size; read word; echo "<$word>"; exit 3'
    with subprocess.Popen([*client, script], stdin=theirs, stdout=theirs) as running:
        try:
            wait_for(b"33 111")
            os.write(ours, b"typed\r")
            wait_for(b"<typed>")
            assert running.wait(60) == 3
        finally:
            running.kill()
    assert termios.tcgetattr(theirs) == before


def test_gpu_devices_are_there_only_on_request(sandbox, root, tmp_path, monkeypatch):
    """A node of /dev/zero, open only to its owner and group, stands in for the GPU's."""
    require(os.geteuid() == 0, "root, to make a device node")
    folder = Path("/dev") / f"rocstack-test-{uuid.uuid4().hex[:8]}"
    folder.mkdir()
    try:
        os.mknod(folder / "renderD128", stat.S_IFCHR, os.stat("/dev/zero").st_rdev)
        os.chown(folder / "renderD128", 0, 4321)
        os.chmod(folder / "renderD128", 0o660)
        monkeypatch.setattr(host, "GPU_DEVICES", (str(tmp_path / "absent"), str(folder)))
        for gpu in (False, True):
            with sandbox.open(root, gpu=gpu) as session:
                assert session.run(sh(f"head -c 1 <> {folder}/renderD128")).ok == gpu
                assert session.run(sh("test -d /sys/class/mem")).ok == gpu
    finally:
        (folder / "renderD128").unlink(missing_ok=True)
        folder.rmdir()


def test_a_derivation_traces_purges_and_packages(project, backend):
    project.component(
        "tiny",
        {"tiny.c": "int main(void) { return 0; }\n"},
        build_depends=["bc", "xxd"],
        steps=['mkdir "$DESTDIR/usr"', 'cc tiny.c -o tiny && xxd tiny > "$DESTDIR/usr/tiny.hex"'],
    )
    derived = project.components("derive", "--backend", backend)["tiny"]
    assert (derived["build_depends"], derived["unused"]) == (["xxd"], ["bc"])
    assert "xxd: not found" in derived["witnesses"]["xxd"]["evidence"]
