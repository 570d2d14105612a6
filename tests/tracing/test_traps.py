"""Honest builds whose commands go by more than their arguments and the contents of their files."""

CLANG = ["clang-17", "lld-17"]
MAIN = "int main(void) { return 0; }\n"


def sprung(builds, script, before, after):
    """The build leaves records after the commands `before`, and is then checked after `after`.

    The two have to give different results in `out`, or a stale replay would do no harm.
    """
    first = builds.run(f"{before}\n{script}")
    assert first.status == 0, first.log
    assert first.trace.recorded, first.trace.obstacles
    second = builds.checked(f"{after}\n{script}")
    assert second.files["out"] != first.files["out"]


def test_twin_headers_that_get_pragma_once_from_a_macro(builds):
    header = "ONCE\nitem\n"
    builds.files = {
        "config.h": '#define ONCE _Pragma("once")\n',
        "a.h": header,
        "b.h": header,
        "x.c": '#include "config.h"\n#include "a.h"\n#include "b.h"\n',
    }
    sprung(builds, "gcc -E -P x.c -o out", "", "touch -d @1000 b.h")


def test_headers_that_are_one_file_or_two(builds):
    builds.packages = CLANG
    builds.files = {
        "a.h": "#ifndef A\n#define A\nint a;\n#endif\n",
        "x.c": '#include "a.h"\n#include "b.h"\n',
    }
    sprung(builds, "clang-17 -E x.c -o out", "cp -p a.h b.h", "ln a.h b.h")


def test_other_spellings_of_a_pragma_that_compares_times(builds):
    builds.packages = CLANG
    builds.files = {
        "x.y": "",
        "a.c": '#pragma GCC\tdependency "x.y"\n',
        "b.c": '#pragma clang dependency "x.y"\n',
    }
    script = "for c in a.c b.c; do clang-17 -fsyntax-only $c 2>>out; done"
    sprung(builds, script, "", "touch x.y")


def test_a_timestamp_from_a_flag_with_no_time_zone_to_look_up(builds):
    builds.files = {"x.c": "STAMP\n"}
    sprung(builds, "TZ=: gcc -E -P -DSTAMP=__TIMESTAMP__ x.c -o out", "", "touch -d @1000 x.c")


def test_a_precompiled_header_inside_an_object(builds):
    builds.packages = CLANG
    builds.files = {"x.h": "struct s { int a; };\n", "x.c": "struct s one;\n"}
    script = "clang-17 -g -gmodules -x c-header x.h -o out"
    sprung(builds, script, "", "touch -d @1000 x.h")


def test_the_order_of_a_folder_of_precompiled_headers(builds):
    builds.files = {"a.h": "int a;\n", "b.h": "int b;\n", "x.c": '#include "x.h"\n'}
    # In memory, a folder is listed by the age of its names.
    script = """
        mkdir /dev/shm/x.h.gch; for n in $order; do gcc $n.h -o /dev/shm/x.h.gch/$n; done
        gcc -I/dev/shm -S x.c -o out
    """
    sprung(builds, script, "order='a b'", "order='b a'")


def test_a_hard_limit_on_the_stack(builds):
    """GCC raises its own limit as far as it may."""
    builds.files = {"x.c": f"int x = {'(' * 7000}1{')' * 7000};\n"}
    script = "ulimit -c 0; gcc -fsyntax-only x.c 2>/dev/null && echo passes >out || echo fails >out"
    sprung(builds, script, "", "ulimit -s $(ulimit -s)")


def test_a_parent_that_ignores_the_ends_of_children(builds):
    builds.packages = CLANG
    builds.files = {"x.c": "int x;\n"}
    command = "env $how clang-17 -fno-integrated-cc1 -fno-crash-diagnostics -fsyntax-only x.c"
    script = f"{command} 2>/dev/null && echo passes >out || echo fails >out"
    sprung(builds, script, "how=", "how=--ignore-signal=CHLD")


def test_a_link_that_looks_for_the_job_server(builds):
    builds.files = {
        "x.c": "int f(void) { return 0; } int main(void) { return f(); }\n",
        "Makefile": "x:\n\t+@gcc -flto=jobserver -flto-partition=max x.o -o x 2>out\n",
    }
    sprung(builds, "gcc -flto -frandom-seed=1 -c x.c; make -j$n; rm x", "n=1", "n=2")


def test_a_probe_that_copies_its_own_name(builds):
    """The compiler cuts such a string into pieces, in which no name can be found."""
    builds.files = {
        "x.c": """
            int puts(const char *);
            int main(void) { char name[] = __FILE__; return puts(name) < 0; }
        """
    }
    script = """
        mkdir TryCompile-$name; cd TryCompile-$name; cp ../x.c .
        gcc -fsyntax-only -xc /dev/null
        gcc -c $PWD/x.c -o x.o; gcc x.o -o x; ./x >../out; rm x x.o
    """
    sprung(builds, script, "name=aaaaaa", "name=bbbbbb")


def test_a_header_that_is_edited_through_another_name_and_keeps_its_time(builds):
    builds.files = {"real/x.h": "int a;\n", "x.c": "#include <x.h>\n"}
    script = """
        ln real/x.h alias; gcc -Ireal -S x.c; mv x.s first; gcc -Ireal -S x.c; mv x.s second
        printf 'int b;' 1<>alias; touch -r x.c alias; gcc -Ireal -S x.c; mv x.s third
        mv real old; mkdir real; echo 'int c;' >real/x.h; touch -r x.c real/x.h; gcc -Ireal -S x.c
    """
    run = builds.twice(script)
    assert run.trace.replayed
    assert len({run.text(name) for name in ("second", "third", "x.s")}) == 3


def test_a_member_of_a_thin_archive_that_a_linker_script_names(builds):
    builds.files = {"x.c": "int f(void); int main(void) { return f(); }\n"}
    builds.files |= {"f.c": "int f(void) { return N; }\n", "libf.so": "INPUT(thin.a)\n"}
    script = """
        gcc -c x.c; gcc -c -DN=1 f.c; ar rcT thin.a f.o; gcc -c -DN=$n f.c
        gcc x.o -L. -lf -o out
    """
    sprung(builds, script, "n=1", "n=2")


def varies(builds, command, control, name):
    """A plain build gives another `name` each time, and `control` shows what can be replayed."""
    plain, first, second = (
        builds.run(f"{control}; {command}", **options) for options in ({"policy": None}, {}, {})
    )
    assert (plain.status, first.status, second.status) == (0, 0, 0), first.log
    assert second.trace.replayed
    assert len({run.files[name] for run in (plain, first, second)}) == 3


def test_a_flag_for_the_clock_in_a_response_file(builds):
    builds.packages = CLANG
    builds.files = {"x.c": MAIN, "plain": "-O1\n", "outer": "@inner\n", "inner": '"-ftime-trace"\n'}
    varies(builds, "clang-17 @outer -c x.c", "clang-17 @plain -c x.c -o y.o", "x.json")


def test_a_flag_for_the_clock_with_one_dash(builds):
    builds.files = {"x.c": MAIN}
    varies(builds, "gcc x.o -o x -Wl,-stats 2>times", "gcc -c x.c", "times")
