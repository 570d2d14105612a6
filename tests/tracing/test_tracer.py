"""What a trace holds, and that a build runs under the tracer as it does without."""

import pytest

from rocstack.tracing import tracer
from rocstack.tracing.reuse import NO_REUSE
from rocstack.tracing.trace import Trace, read_trace


def labels_of(trace, path):
    bits = dict(trace.paths)[path]
    return {label for number, label in enumerate(trace.labels) if bits >> number & 1}


def test_the_trace_has_interpreters_links_and_what_was_missing(builds):
    builds.files = {"script": "#!/usr/bin/perl\n"}
    script = "./script; ln -s /etc/debian_version out; cat out; cd /usr; test ! -e no/such/file"
    paths = dict(builds.checked(script, policy=NO_REUSE).trace.paths)
    assert {"/usr/bin/perl", "/etc/debian_version", "/usr/no/such/file", "/bin"} <= paths.keys()
    assert any("/ld-linux" in path for path in paths)
    assert not any(path.startswith(("/build", "/tmp", "/.rocstack")) for path in paths)


def test_a_missing_program_is_looked_for_and_named(builds):
    run = builds.run(("no-such-program",))
    assert (run.status, run.trace.refused) == (127, False)
    assert "no-such-program: not found" in run.log
    assert "/usr/bin/no-such-program" in dict(run.trace.paths)


def test_labels_mark_phases_and_real_compiles_also_when_replayed(builds):
    builds.files = {
        "check": "#!/bin/sh\ngcc a.c -o own; ./own; cat /etc/debian_version\n",
        "a.c": "#include <math.h>\nint main(void) {}",
        "conftest.c": "#include <wchar.h>\n",
    }
    trace = builds.twice("gcc -c conftest.c; ./check", phases={"check": "tests"}).trace
    assert len(trace.replayed) == 2
    assert labels_of(trace, "/usr/include/math.h") == {"tests", "compile"}
    assert labels_of(trace, "/etc/debian_version") == {"tests"}
    assert labels_of(trace, "/usr/include/wchar.h") == set()
    assert {"/build/src/own", "/usr/bin/gcc", "/usr/bin/as"} <= set(trace.programs["tests"])


@pytest.mark.parametrize(
    "script, status",
    [("exit 3", 3), ("kill -9 $$", 137), ("setsid sleep 9999 &", 0), ("yes | head -1", 0)],
)
def test_a_step_ends_with_its_first_process_and_that_ones_status(builds, script, status):
    run = builds.run(script)
    assert (run.status, run.trace.refused) == (status, False)


def test_a_stopped_process_stays_stopped_until_it_is_continued(builds):
    script = "sh -c 'kill -STOP $$; echo second' & "
    script += "until grep -qi '^State:.t' /proc/$!/status; do :; done; sleep .3; echo first; "
    run = builds.run(script + "while kill -CONT $! 2> /dev/null; do sleep .05; done")
    assert (run.log, run.trace.noticed) == ("first\nsecond\n", True)


def test_a_thread_may_run_a_program(builds):
    builds.files = {
        "a.c": """
            #include <pthread.h>
            #include <unistd.h>
            void *run(void *no) { execl("/bin/cat", "cat", "/etc/debian_version", no); return no; }
            int main(void) { pthread_t t; pthread_create(&t, 0, run, 0); pause(); }
        """
    }
    assert "/etc/debian_version" in dict(builds.checked("gcc a.c; ./a.out; true").trace.paths)


def test_a_leak_sanitizer_refuses_the_tracer(builds):
    builds.files = {"a.c": "int main(void) {}"}
    assert builds.run("gcc -fsanitize=address a.c; ./a.out").trace.refused


def test_a_report_that_the_build_has_tampered_with_is_read_safely(tmp_path):
    (tmp_path / "1").write_bytes(b"S0 \0Fff /a\0F1 relative\0junk\0Fzz /b\0" + b"x" * 3_000_000)
    (tmp_path / "2").symlink_to(tmp_path / "1")
    trace = read_trace([tmp_path / "1"], ["compile"])
    assert (trace.paths, trace.refused) == ([("/a", 1)], False)
    assert read_trace([tmp_path / "2"], []) == Trace(refused=True)


def test_signals_never_make_a_call_fail_that_cannot_fail_without_the_tracer(builds):
    builds.files = {
        "a.c": """
            #include <errno.h>
            #include <fcntl.h>
            #include <signal.h>
            #include <unistd.h>
            void ignore(int number) {}
            int main(void) {
                sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, 0);
                int null = open("/dev/null", O_WRONLY);
                ualarm(300, 300);
                for (int i = 0; i < 3000; i++)
                    if (access("a.c", R_OK) || write(null, "", 1) < 0) return 1;
                return open("pipe", O_RDONLY) >= 0 || errno != EINTR;
            }
        """
    }
    assert builds.run("mkfifo pipe; gcc a.c; timeout 20 ./a.out").status == 0


def test_without_a_listener_every_call_stops_for_ptrace(builds, monkeypatch):
    monkeypatch.setattr(tracer, "AVOID_LISTENER", True)
    builds.files = {"a.c": "#include <math.h>\n#warning look\n"}
    run = builds.twice("gcc -c a.c; mv a.o b.o")
    assert (run.counts, run.trace.compiled) == ((1, 0), ["/build/src/a.c"])
    assert "/usr/include/math.h" in dict(run.trace.paths)


def test_a_failed_step_tells_which_processes_failed_and_what_they_missed(builds):
    builds.files = {"sub/a.c": "#include <no/such.h>\n", "Makefile": "a:\n\tcd sub; X=1 cc -c a.c"}
    cc1, driver, *_, step = builds.run("make").failed
    assert (driver.argv, driver.cwd, driver.status) == (["cc", "-c", "a.c"], "/build/src/sub", 1)
    assert (cc1.parent, cc1.env["X"], step.parent) == (driver.id, "1", 0)
    assert "/usr/include/no/such.h" in cc1.missed and "/build/src/sub/a.c" in cc1.read
    assert builds.run("make || true").failed == []


def test_where_tracing_is_not_allowed_the_step_runs_as_it_is(builds):
    # A process can have only one tracer.
    run = builds.run("/.rocstack/tracer/tracer /tmp/report /bin/echo ran; tr '\\0' . < /tmp/report")
    assert run.log == "ran\nS0 .U0 ."


@pytest.mark.parametrize(
    ("script", "source"),
    [
        ("mkdir out && cc -c a.c -o out/a.o && ar rc out/a.a out/a.o", None),
        ("make", None),
        ("dpkg --print-architecture", None),
        ("make piped", "/bin/sh"),
        ("make listed", "/usr/bin/ls"),
        ("cp /bin/true cc && ./cc", "./cc"),
        ("cc -wrapper ./around -c a.c", "./around"),
    ],
)
def test_it_names_the_first_program_that_may_leave_something_to_chance(builds, script, source):
    builds.files = {
        "a.c": "int a;\n",
        "around": '#!/bin/sh\nexec "$@"\n',
        "Makefile": "all:\n\tcd . && cc -c a.c\npiped:\n\techo a > b & echo c > b\nlisted:\n\tls\n",
    }
    assert builds.run(("sh", "-c", script)).trace.chance == ([source] if source else [])


def test_it_tells_which_program_made_a_file(builds):
    builds.files = {"a.c": "int a;\n"}
    script = "mkdir é && cp a.c é/b.c && touch a.c /tmp/c && cc -c a.c"
    made = builds.run(("sh", "-c", script)).trace.made
    assert made == {"/usr/bin/mkdir": ["/build/src/é"], "/usr/bin/cp": ["/build/src/é/b.c"]}
