"""Programs other than compilers run every time, unless the manifest declares them pure."""

import pytest


@pytest.fixture(autouse=True)
def declared(builds):
    builds.pure = ["g.pl", "g.py"]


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


def test_one_that_is_not_declared_runs_and_its_compiles_are_replayed(builds):
    builds.files, builds.pure = {"a.c": "int a;"}, []
    script = perl(builds, "system qw(gcc -c a.c); print rand")
    first, second = builds.run(script), builds.run(script)
    assert (second.counts, first.log != second.log) == ((1, 0), True)


def test_outputs_keep_the_order_of_their_times(builds):
    code = "for (qw(b c a)) { select undef, undef, undef, .02; open F, '>', $_; close F }"
    script = perl(builds, code, ": > first", ": > last; ls -t a b c first; test ! a -nt last")
    run = builds.twice(script)
    assert (run.counts, run.log.split()) == ((1, 0), ["a", "c", "b", "first"])


@pytest.mark.parametrize(
    "code, obstacle",
    [
        ("open F, '>>log'; print F 1", "alters a file that was there before"),
        ("chmod 0600, 'log'", "alters a file that was there before"),
        ("rename 'log', 'moved'", "alters a file that was there before"),
        ("open F, '>a'; link 'a', 'b'", "leaves a hard link"),
        ("mkdir 'a'; rename 'a', 'b'", "moves a folder"),
        ("open F, '/proc/uptime'", "reads /proc"),
        ("open F, '>>/dev/stdout'; print F 1", "through /proc"),
        ("socket S, 2, 1, 0", "makes a call"),
        ("syscall 999", "makes a call"),
        ("my $name = 'log'; syscall 466, -100, $name, 0, 0", "makes a call"),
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


def test_a_path_that_comes_with_the_flag_for_none_is_an_input(builds):
    script = perl(
        builds, "my ($n, $s) = ('in', 'x' x 256); print syscall 262, -100, $n, $s, 0x1000"
    )
    assert builds.twice(script).counts == (1, 0)
    builds.files["in"] = ""
    assert builds.checked(script).log == "0"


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
