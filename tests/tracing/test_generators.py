"""Programs other than compilers: what is replayed, and what has to run."""

import pytest
from support.traced import EPOCH

pytestmark = pytest.mark.usefixtures("every_generator")


def perl(builds, code, before="true", after="true"):
    builds.files["g.pl"] = f"#!/usr/bin/perl\n{code}\n"
    return f"{before}; ./g.pl; {after}"


@pytest.mark.parametrize(("mebibytes", "replayed"), [(1, 1), (33, 0)])
def test_a_flood_of_text_is_not_kept_for_a_record(builds, mebibytes, replayed):
    run = builds.twice(perl(builds, f"print 'x' x ({mebibytes} << 20)"))
    assert (len(run.log), run.counts[0]) == (mebibytes << 20, replayed)


def test_every_sort_of_output_is_restored(builds):
    builds.files = {"old": "old", "gone": "gone", "renewed": "old"}
    code = """
        sub put { open my $f, '>', $_[0] or die; print $f $_[1] }
        mkdir 'd'; mkdir 'd/e'; put 'd/e/draft', 'text'; rename 'd/e/draft', 'd/e/file';
        chmod 0500, 'd/e/file'; chmod 0750, 'd/e'; symlink 'd/e/file', 'link';
        put 'dated', ''; utime 5, 5, 'dated'; unlink 'gone'; put 'old', `cat old` . '!';
        put 'draft', 'new'; rename 'draft', 'renewed';
        $| = 1; print "out\\n"; warn "err\\n"; print "out again\\n";
    """
    run = builds.twice(perl(builds, code))
    assert run.counts == (1, 0)
    assert (run.text("old"), run.files["dated"][2]) == ("old!", 5)
    builds.files["old"] = "odd"
    assert builds.checked(perl(builds, code)).counts == (0, 1)


def test_a_listing_is_an_input_but_for_the_commands_own_files(builds):
    builds.files = {"d/a": "", "d/b": ""}
    script = perl(builds, "open F, '>d/list'; opendir D, 'd'; print F sort readdir D")
    assert builds.twice(script).counts == (1, 0)
    builds.files["d/a"] = "not read"
    assert builds.checked(script).counts == (1, 0)
    builds.files["d/c"] = ""
    assert builds.checked(script).counts == (0, 1)


def test_the_time_of_a_source_file_is_an_input(builds):
    builds.files = {"a": ""}
    code = "print((stat 'a')[9])"
    assert builds.twice(perl(builds, code)).counts == (1, 0)
    for time in (EPOCH - 1, EPOCH + 1):
        assert builds.checked(perl(builds, code, f"touch -d @{time} a")).log == str(time)


def test_the_job_count_is_in_a_generators_key(builds):
    script = perl(builds, "print $ENV{JOBS}")
    builds.run(script, env={"JOBS": "1"})
    assert builds.checked(script, env={"JOBS": "2"}).log == "2"


@pytest.mark.parametrize(
    "code, obstacle",
    [
        ("open F, '>>log'; print F 1", "alters a file that was there before"),
        ("chmod 0600, 'log'", "alters a file that was there before"),
        ("rename 'log', 'moved'", "alters a file that was there before"),
        ("open F, '>a'; link 'a', 'b'", "leaves a hard link"),
        ("mkdir 'a'; rename 'a', 'b'", "moves a folder"),
        ("open F, '/dev/urandom'", "opens a device"),
        ("open F, '/proc/uptime'", "reads /proc"),
        ("open F, '>>/dev/stdout'; print F 1", "through /proc"),
        ("socket S, 2, 1, 0", "uses a socket"),
        ("`date`", "acts on times"),
        ("print time", "writes the time"),
        ("open F, '>a'; print F scalar gmtime", "writes the time"),
        ("open F, '>a'; utime time - 99, time - 99, 'a'", "writes the time"),
        ("fork or select undef, undef, undef, 9", "leaves a process behind"),
        ("fork or kill 9, $$; wait", "is killed"),
    ],
)
def test_what_cannot_be_shown_to_repeat_leaves_no_record(builds, code, obstacle):
    builds.files = {"log": "start"}
    run = builds.run(perl(builds, code))
    assert (run.status, run.trace.recorded) == (0, set())
    assert obstacle in " ".join(run.trace.obstacles)


def test_output_that_is_not_written_in_order_leaves_no_record(builds):
    builds.files["g.pl"] = "syswrite STDOUT, 'abc'; sysseek STDOUT, 0, 0; syswrite STDOUT, 'x'"
    run = builds.twice("perl g.pl > out; true")
    assert (run.text("out"), run.counts) == ("xbc", (0, 1))


def test_an_input_that_changes_while_it_runs_leaves_no_record(builds):
    builds.files = {"in": "1"}
    code = (
        "open F, 'in'; print <F>; open G, '>ready'; select undef, undef, undef, .01 until -e 'go'"
    )
    other = "(until [ -e ready ]; do sleep .01; done; echo 2 > in; : > go) & true"
    run = builds.run(perl(builds, code, other))
    assert (run.log, run.trace.recorded) == ("1", set())


def test_one_record_never_serves_two_runs_of_a_generator_in_one_build(builds):
    builds.files["g.pl"] = "print $$, qq(\\n)"
    for _ in range(2):
        one, other = builds.run("perl g.pl | cat; perl g.pl | cat").log.split()
        assert one != other


def test_a_generator_takes_over_the_inputs_of_a_compile_that_is_replayed_in_it(builds):
    builds.files = {"a.c": '#include "a.h"\n', "a.h": "int one;"}
    builds.run(perl(builds, "system qw(gcc -c a.c)"))
    script = perl(builds, "system qw(gcc -c a.c); print 1")
    assert builds.checked(script).counts == (1, 1)
    whole = builds.checked(script)
    assert whole.counts == (1, 0)
    assert dict(whole.trace.paths)["/usr/include/stdc-predef.h"] == 1
    builds.files["a.h"] = "int two;"
    assert builds.checked(script).counts == (0, 2)


def test_python_with_threads_and_a_pool_is_replayed(builds):
    builds.packages = ["python3"]
    builds.files = {
        "square.py": "def square(n): return n * n",
        "g.py": """
            import multiprocessing, subprocess, tempfile
            from square import square
            with multiprocessing.Pool(2) as pool, tempfile.TemporaryDirectory() as folder:
                print(pool.map(square, range(4)), subprocess.check_output(["echo", "hi"]))
        """,
    }
    run = builds.twice("python3 g.py; rm -r __pycache__")
    assert run.counts == (1, 0), run.trace.obstacles


def test_a_quick_generator_is_not_worth_a_record(builds, monkeypatch):
    monkeypatch.setenv("ROCSTACK_REUSE_FLOOR_MS", "60000")
    assert builds.twice(perl(builds, "print 1")).counts == (0, 0)


def test_the_program_of_a_step_always_runs(builds):
    assert builds.twice(("perl", "-e", "print 1")).counts == (0, 0)
