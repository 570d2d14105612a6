"""Real derivations in which reuse, chance or the clock could make a result claim too much."""

import re
import subprocess
from pathlib import Path

import pytest

PRINT_BLOB = r"""
    #include <stdio.h>
    __asm__(".section .rodata\n.globl text\ntext: .incbin \"payload\"\n.byte 0\n.text");
    extern const char text[];
    int main(void) { return fputs(text, stdout) < 0; }
"""
COIN = '[ "$(od -An -N1 -tu1 /dev/urandom)" -lt 128 ]'


def derive(project, build_depends, steps, files=None, *options, **keys):
    project.component("demo", files, build_depends=build_depends, steps=steps, **keys)
    return project.components("derive", "demo", *options)["demo"]


def test_derive_stores_and_ships_what_a_plain_build_gives(project, tmp_path):
    one = 'echo $n > payload; cc -MD -c show.c; cc show.o -o "$DESTDIR/show-$n"'
    derive(project, [], [f"for n in one two; do {one}; done"], {"show.c": PRINT_BLOB})
    packaged = project.run("package", "--format", "tar", "-o", tmp_path / "out", "--json")
    (tmp_path / "files").mkdir()
    subprocess.run(["tar", "-xf", packaged.json["packages"][0]], cwd=tmp_path / "files", check=True)
    said = {p.name: subprocess.check_output([p]) for p in (tmp_path / "files").rglob("show-*")}
    assert said == {"show-one": b"one\n", "show-two": b"two\n"}


def test_a_tool_that_only_changes_an_embedded_file_is_needed(project):
    steps = [
        "echo 6*7 | bc > payload || echo 40 > payload",
        'cc -MD -c show.c; cc show.o -o "$DESTDIR/show"',
    ]
    result = derive(project, ["bc"], steps, {"show.c": PRINT_BLOB})
    assert result["witnesses"]["bc"]["kind"] == "changes-output"
    assert result["witnesses"]["bc"]["cause"] == "repeated"


@pytest.mark.parametrize(
    ("step", "kind", "cause"),
    [
        ('$DUMP in "$DESTDIR/in.hex" || true', "changes-output", "named"),
        ('$DUMP in "$DESTDIR/in.hex" && gzip -n "$DESTDIR/in.hex" || :', "changes-output", "named"),
        ('$DUMP in "$DESTDIR/in.hex" || cp in "$DESTDIR/in.hex"', "changes-output", "repeated"),
        ('$DUMP in "$DESTDIR/in.hex" || cp in "$DESTDIR/in.txt"', "changes-output", "repeated"),
        ("$DUMP in in.hex || true; make", "fails", "named"),
    ],
)
def test_the_loss_of_a_file_that_only_the_entry_makes_needs_no_repeats(project, step, kind, cause):
    files = {"in": "text", "Makefile": 'all: in.hex\n\tcp in.hex "$(DESTDIR)"\n'}
    steps = [f"DUMP=$(command -v xxd || echo false); {step}"]
    witness = derive(project, ["xxd"], steps, files)["witnesses"]["xxd"]
    assert (witness["kind"], witness["cause"]) == (kind, cause)


def test_a_package_that_only_a_precompiled_header_looks_for_is_needed(project):
    files = {
        "pre.h": "#if __has_include(<numa.h>)\n#define NODES 8\n#else\n#define NODES 1\n#endif\n",
        "main.c": '#include "pre.h"\nint main(void) { return NODES; }',
    }
    steps = [
        "cc -x c-header -c pre.h -o pre.h.gch",
        'cc -MD -c main.c; cc main.o -o "$DESTDIR/app"',
    ]
    result = derive(project, ["libnuma-dev"], steps, files)
    assert result["witnesses"]["libnuma-dev"]["kind"] == "changes-output"


def test_a_single_build_confirms_nothing_and_says_so(project):
    result = derive(project, [], ['date +%s%N > "$DESTDIR/when"'])
    assert (result["confirmation"], result["comparison"]) == ("none", "none")
    table = project.run("derive").stdout
    assert "no second build was compared" in table
    assert "Confirmed" not in table and "bit for bit" not in table
    again = project.components("derive", "--confirm", "rebuild")["demo"]
    assert (again["confirmation"], again["unreproducible"]) == ("rebuilt", ["/when"])


def test_the_confirmation_says_whether_it_replayed_anything(project):
    files = {"main.c": "int main(void) { return 0; }"}
    result = derive(project, ["xxd"], ['cc main.c -o "$DESTDIR/app"'], files)
    assert (result["unused"], result["confirmation"]) == (["xxd"], "replayed")
    rebuilt = project.components("derive", "--confirm", "rebuild")["demo"]
    assert (rebuilt["confirmation"], rebuilt["comparison"]) == ("rebuilt", "bit-for-bit")


def test_a_stamp_hides_neither_an_archives_contents_nor_a_neighbour_nor_a_folders_mode(project):
    steps = [
        'cd "$DESTDIR"; touch "log-$(date +%s%N)"; mkdir /tmp/pages private',
        "echo page | m4 > /tmp/pages/one || true; date +%N > /tmp/pages/built",
        'tar -czf "$DESTDIR/pages.tar.gz" -C /tmp pages',
        'if echo 1 | bc; then echo 1 > "$DESTDIR/numbers"; fi',
        'if xxd -v; then chmod 555 "$DESTDIR/private"; fi; ed --version || true',
    ]
    result = derive(project, ["bc", "ed", "m4", "xxd"], steps)
    assert (result["build_depends"], result["unused"]) == (["bc", "m4", "xxd"], ["ed"])
    assert "/numbers" in result["witnesses"]["bc"]["evidence"]
    assert "/private" in result["witnesses"]["xxd"]["evidence"]


def test_an_output_of_random_bytes_leaves_a_used_entry_undecided(project):
    steps = ['bc --version || true; head -c 4096 /dev/urandom > "$DESTDIR/noise"']
    result = derive(project, ["bc"], steps)
    assert (result["undecided"], result["build_depends"]) == (["bc"], ["bc"])
    assert (result["witnesses"], result["unused"]) == ({}, [])
    manifest = (project.folder / "components/demo.yaml").read_text()
    assert "undecided" in project.run("derive", "--write").stdout
    assert (project.folder / "components/demo.yaml").read_text() == manifest
    project.run("verify")


@pytest.mark.parametrize(
    "chance",
    [
        f"if {COIN} && {COIN}; then echo 'it lost a race' >&2; exit 2; fi; echo same",
        f"if {COIN}; then echo left; else echo right; fi",
    ],
    ids=["flaky", "race"],
)
def test_chance_is_no_witness(project, chance):
    steps = [f'command -v bc || true; command -v m4 || true; ({chance}) > "$DESTDIR/out"']
    result = derive(project, ["bc", "m4"], steps)
    # Once in a few hundred runs, twenty controls pass by chance, and an entry is undecided.
    assert result["witnesses"] == {} and sorted(result["unused"] + result["undecided"]) == [
        "bc",
        "m4",
    ]


def test_entries_that_only_link_sort_or_scale_the_output_stay(project, tmp_path):
    steps = [
        'cd "$DESTDIR"; echo same > a; if xxd -v; then ln a b; else cp a b; fi',
        """perl -e '%h = map {$_, 1} a..c; print "$_\\n" for keys %h' > "$DESTDIR/names\"""",
        'if command -v bc; then sort -o "$DESTDIR/names" "$DESTDIR/names"; fi',
        "command -v m4 && n=100000 || n=100; r=$(od -An -N1 -tu1 /dev/urandom)\n"
        'echo "#define SIZE $((n + r))" > "$DESTDIR/size.h"',
    ]
    result = derive(project, ["bc", "m4", "xxd"], steps)
    assert (result["build_depends"], result["unused"]) == (["bc", "m4", "xxd"], [])
    assert "/b, hard link: /a becomes nothing" in result["witnesses"]["xxd"]["evidence"]
    packaged = project.run("package", "--format", "tar", "-o", tmp_path / "out", "--json")
    assert b"b link to a" in subprocess.check_output(["tar", "-tvf", packaged.json["packages"][0]])


def test_a_header_for_which_a_script_tests_before_it_sorts_stays(project):
    # Without it, two builds in three give the same output by chance.
    chance = 'test "$(od -An -N1 -tu1 /dev/urandom)" -lt 170'
    steps = [f'(test -e /usr/include/zlib.h || {chance} && echo a b || echo b a) > "$DESTDIR/l"']
    project.component("demo", build_depends=["zlib1g-dev"], steps=steps)
    done = project.run("derive", "--json", "-v")
    # Twelve may agree too, once in 130 runs.
    repeats = done.stderr.count("chance is not ruled out, so a trial follows")
    assert done.json["components"]["demo"]["unused"] == [] or repeats >= 11


def derive_cmake(project, code, files=None):
    """A program, and `code` that can use bc. Gives the result, and how often it was repeated."""
    head = "cmake_minimum_required(VERSION 3.20)\nproject(demo C)\nfind_program(BC bc)\n"
    tail = "\nadd_library(demo STATIC demo.c)\ninstall(TARGETS demo)\n"
    files = {"CMakeLists.txt": head + code + tail, "demo.c": "int demo;\n", **(files or {})}
    project.component("demo", files, build_depends=["bc", "cmake"], cmake={})
    done = project.run("derive", "--json", "-v")
    return done.json["components"]["demo"], done.stderr.count("so a trial follows")


def test_one_agreeing_build_is_enough_where_only_cmake_and_the_toolchain_ran(project):
    result, repeats = derive_cmake(project, "execute_process(COMMAND bc --version)")
    assert (result["unused"], result["confirmation"], repeats) == (["bc"], "replayed", 0)


@pytest.mark.parametrize(
    "draw",
    [
        "string(RANDOM LENGTH 1 ALPHABET ab word)",
        'execute_process(COMMAND perl -e "print rand() < .5 ? q(a) : q(b)" OUTPUT_VARIABLE word)',
    ],
)
def test_a_tool_that_steadies_what_cmake_leaves_to_chance_stays(project, draw):
    keep = 'file(WRITE word "${word}")\ninstall(FILES word DESTINATION share)'
    result, _ = derive_cmake(project, f"{draw}\nif(BC)\nset(word a)\nendif()\n{keep}")
    assert result["unused"] == []


def test_a_flaky_build_gets_a_warning(project):
    # Two runs in five fail, so some derivation soon meets a failure.
    steps = ["command -v bc || true", 'test "$(od -An -N1 -tu1 /dev/urandom)" -ge 100']
    project.component("demo", build_depends=["bc"], steps=steps)
    for _ in range(25):
        done = project.run("derive", "--redo", "--json", status=None)
        result = done.json["components"]["demo"]
        assert not result.get("witnesses")
        if any(check["check"] == "flaky" for check in result.get("checks", ())):
            break
    assert "the build is flaky" in done.stderr


def test_redo_makes_stored_verdicts_again(project):
    log = Path(derive(project, ["xxd"], ["xxd -v"])["witnesses"]["xxd"]["log"])
    log.write_text("an old verdict")
    assert "trial 1 of 1" not in project.run("derive").stderr
    assert "demo without xxd: trial 1 of 1" in project.run("derive", "--redo").stderr
    assert "xxd: not found" in log.read_text()


def test_the_base_hides_neither_tzdata_nor_passwd_nor_mount(project):
    steps = [
        "test -e /usr/share/zoneinfo/UTC || ls /usr/share/zoneinfo/UTC",
        "useradd --help",
        "mount --version",
    ]
    names = ["mount", "passwd", "tzdata"]
    assert derive(project, names, steps)["build_depends"] == names


def test_an_entry_that_only_tests_use_is_told_from_an_unused_one(project):
    result = derive(project, ["bc", "m4"], ["true"], test=["echo 1 | bc"])
    assert (result["unused"], result["test_only"]) == (["bc", "m4"], ["bc"])


def test_tests_that_have_to_be_built_are_tried_only_before_an_entry_is_dropped(project):
    tests = {"test_build": ["echo 1 | bc > /build/made"], "test": ["grep 1 /build/made"]}
    result = derive(project, ["bc", "m4"], ["true"], **tests)
    assert (result["untested"], result["test_only"]) == (["bc", "m4"], [])
    assert "only --write tries the tests" in project.run("derive").stdout
    result = project.components("derive", "--write")["demo"]
    assert (result["untested"], result["test_only"]) == ([], ["bc"])
    assert project.components("build", "--test")["demo"]["status"] in ("built", "cached")


def test_a_build_that_refuses_the_tracer_is_built_and_derived_without_it(project):
    files = {"main.c": "#include <libelf.h>\n#include <zlib.h>\nint main(void) { return 0; }"}
    steps = ['cc -fsanitize=leak main.c -o check && ./check && cp main.c "$DESTDIR"']
    entries = ["bc", "libelf-dev", "make", "zlib1g-dev"]
    project.component("demo", files, build_depends=entries, steps=steps)
    assert project.components("build")["demo"]["status"] == "built"
    result = project.components("derive")["demo"]
    assert (list(result["witnesses"]), result["undecided"]) == (["libelf-dev"], ["zlib1g-dev"])
    assert result["unused"] == ["bc", "make"]
    assert "untraced" in [check["check"] for check in result["checks"]]


def test_a_result_check_that_the_loader_gives_up_on_is_a_finding(project):
    files = {"main.c": "int main(void) { return 0; }"}
    # With its last pages cut off, the library kills the loader that maps it.
    library = "echo 'char big[99999] = {1};' | cc -shared -xc - -o libcut.so"
    link = "cc main.c -Wl,--no-as-needed -L. -lcut -Wl,-rpath,/usr/lib/cut -o app"
    install = 'install -D app "$DESTDIR/usr/bin/app"; mkdir -p "$DESTDIR/usr/lib/cut"'
    steps = [library, link, install, 'head -c 9000 libcut.so > "$DESTDIR/usr/lib/cut/libcut.so"']
    assert "crashed" in [check["check"] for check in derive(project, [], steps, files)["checks"]]


def test_verbose_says_why_the_search_did_what_it_did(project):
    project.component("demo", build_depends=["bc", "xxd"], steps=["xxd -v"])
    said = project.run("derive", "--verbose").stderr
    assert "demo: never touched: bc" in said
    assert re.search(r"demo without xxd \(\w+ root\): fails \(named\)", said)
