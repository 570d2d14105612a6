from hypothesis import given
from hypothesis import strategies as st

from rocstack.distro.inventory import Inventory, Usage
from rocstack.tracing.strace import Trace

MARK = "/.rocstack/control/compile/"


def read(text, phases=None):
    trace = Trace(phases or {})
    trace.read([f"{line.strip()}\n".encode() for line in text.strip().splitlines()], "/build/src")
    return trace


def test_relative_paths_follow_the_working_directory_across_forks():
    trace = read(r"""
        1 chdir("/usr/share") = 0
        1 chdir("nowhere") = -1 ENOENT (No such file or directory)
        1 clone(child_stack=NULL, flags=SIGCHLD) = 2
        2 access("misc/magic", R_OK) = 0
        2 openat(4</usr/include>, "caf\303\251 \"x\".h", O_RDONLY) = -1 ENOENT (No such file)
        2 newfstatat(3</etc/passwd>, "", 0x7ffd, AT_EMPTY_PATH) = 0
        2 openat(AT_FDCWD</build/src>, "linked.m4", O_RDONLY) = 3</usr/share/aclocal/pkg.m4>
        2 stat("main.c", 0x7ffd) = 0
    """)
    assert dict(trace.paths()).keys() == {
        "/usr/share",
        "/usr/share/nowhere",
        "/usr/share/misc/magic",
        '/usr/include/café "x".h',
        "/usr/share/aclocal/pkg.m4",
    }


def test_a_child_that_ends_before_its_parent_knows_it_still_counts_for_the_compile():
    trace = read(f"""
        1 vfork() = 2
        2 access("{MARK}00000000000000aa", F_OK) = -1 ENOENT (No such file or directory)
        2 vfork( <unfinished ...>
        3 openat(AT_FDCWD</build>, "/usr/include/zlib.h", O_RDONLY) = 3</usr/include/zlib.h>
        3 exit_group(0) = ?
        2 <... vfork resumed>) = 3
        1 access("/usr/bin/xxd", X_OK) = 0
    """)
    assert dict(trace.paths()) == {"/usr/include/zlib.h": 1, "/usr/bin/xxd": 0}
    assert list(trace.labels) == ["compile 00000000000000aa"]


def test_so_does_a_grandchild_that_ends_before_its_parent_is_known():
    trace = read(f"""
        1 vfork() = 2
        2 access("{MARK}00000000000000aa", F_OK) = -1 ENOENT (No such file or directory)
        2 vfork( <unfinished ...>
        3 vfork() = 4
        4 access("/usr/include/zlib.h", R_OK) = 0
        4 exit_group(0) = ?
        2 <... vfork resumed>) = 3
        5 vfork() = 6
        6 access("/usr/bin/xxd", X_OK) = 0
        6 exit_group(0) = ?
    """)
    assert dict(trace.paths()) == {"/usr/include/zlib.h": 1, "/usr/bin/xxd": 0}


def test_a_phase_covers_the_descendants_of_its_program():
    trace = read(
        """
        1 fork() = 2
        2 execve("/usr/bin/dh_auto_test", 0x1, 0x2) = 0
        2 fork() = 3
        3 execve("./check", 0x1, 0x2) = 0
        1 execve("/usr/bin/make", 0x1, 0x2) = 0
    """,
        {"dh_auto_test": "test"},
    )
    assert trace.programs("test") == {"/usr/bin/dh_auto_test", "/build/src/./check"}


PIECES = [
    b"1 ",
    b"2 ",
    b"vfork(",
    b"execve(",
    b"chdir(",
    b"exit(",
    b"<... fork resumed>",
    b'"',
    b"\\",
    b"\\777",
    b"/x",
    b"AT_FDCWD<",
    b">",
    b") = 1",
    b") = 2",
    b"\xff",
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=7).map(b"".join))
)
def test_any_bytes_give_absolute_paths_and_no_error(lines):
    trace = Trace({"x": "test"})
    trace.read(lines, "/usr")
    assert all(path.startswith("/") for path, _ in trace.paths())


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4), st.booleans())))
def test_no_order_of_forks_and_exits_loses_a_path(events):
    lines = []
    for number, (pid, child, exits) in enumerate(events):
        lines += [f'{pid} access("/usr/{number}", F_OK) = 0', f"{pid} fork() = {child}"]
        lines += [f"{pid} exit_group(0) = ?"] * exits
    assert len(dict(read("\n".join(lines)).paths())) == len(events)


def test_every_link_on_the_way_counts_for_its_package():
    inventory = Inventory.parse(
        [
            "link\t/bin\tusr/bin",
            "link\t/usr/bin/cc\t/etc/alternatives/cc",
            "link\t/etc/alternatives/cc\t/usr/bin/gcc",
            "link\t/usr/bin/gcc\t../lib/gcc-14",
            "link\t/loop\tloop",
            "file\tgcc.list\t/bin/gcc",
            "file\tgcc.list\t/usr/lib",
            "file\tgcc-14:amd64.list\t/usr/lib",
            "file\tgcc-14:amd64.list\t/usr/lib/gcc-14",
        ]
    )
    usage = Usage.of([("/bin/cc", 1), ("/usr/lib", 0), ("/loop/x", 0)], ["compile 01"], inventory)
    assert usage.files == {"gcc": ["/usr/bin/gcc"], "gcc-14": ["/usr/lib/gcc-14"]}
    assert usage.compiles_using(["gcc"]) == ["01"]
    assert usage.missed == ["/loop/x"]
