"""Honest builds that go by how and when a command writes its outputs."""


def test_a_folder_as_a_prerequisite_of_what_is_in_it(builds):
    """An object that is older than its folder is made again, with the flags of the second make."""
    builds.files = {
        "x.c": "int x = N;\n",
        "Makefile": "obj/x.o: x.c obj\n\tgcc -DN=$(N) -c x.c -o $@\nobj:\n\tmkdir obj\n",
    }
    run = builds.twice("for i in 1 2 3 4 5 6; do rm -rf obj; make N=1; make N=2; done")
    assert run.trace.replayed


def test_an_output_that_the_build_holds_open_and_adds_to(builds):
    # The record takes a while, since it has a large source to hash first.
    builds.files = {"x.c": "// a long comment\n" * 200_000 + "int x;\n"}
    script = "for n in 1 2 3; do exec 3>>$n.s; gcc -S x.c -o $n.s 3>&-; echo '# end' >&3; done"
    assert builds.twice(script).trace.replayed


def test_parallel_compiles_that_append_to_one_file(builds):
    builds.files = {f"{name}.c": "int x;\n" for name in "abcdef"}
    each = "export DEPENDENCIES_OUTPUT=deps; for c in *.c; do {} done; wait"
    # Each is recorded as the first, as happens over several builds.
    assert len(builds.run(each.format("rm -f deps; gcc -S $c & wait;")).trace.recorded) == 6
    run = builds.checked(each.format("gcc -S $c &") + "; sort -o deps deps")
    assert run.trace.replayed


def test_an_output_that_is_replaced_in_one_step_while_another_job_uses_it(builds):
    builds.packages = ["clang-17", "lld-17"]
    builds.files = {"x.c": "char x[1 << 20] = {1};\n"}
    script = """
        clang-17 -c x.c
        { clang-17 -c x.c; clang-17 -c x.c; clang-17 -c x.c; touch done; } &
        while [ ! -e done ]; do [ -s x.o ] || gap=yes; done; wait; echo "gap: $gap"
    """
    assert builds.twice(script).trace.replayed


def test_a_log_that_is_opened_twice(builds):
    builds.files = {"x.c": "#warning old\nint x;\n"}
    first = builds.run("gcc -E x.c >log 2>&1")
    assert first.trace.recorded
    assert builds.checked("gcc -E x.c >log 2>log").text("log") != first.text("log")


def test_a_reader_that_leaves_early(builds):
    builds.files = {"x.c": "int some_name;\n" * 30000}
    script = "{{ gcc -E -MD x.c 2>/dev/null && echo 0 >status || echo $? >status; }} | {} -n 1"
    first = builds.run(script.format("tail"))
    assert first.trace.recorded
    assert builds.checked(script.format("head")).text("status") != first.text("status")
