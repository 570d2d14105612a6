"""Names, modes, links and text, as a shell's tools make them."""

import pytest

from rocstack.compare import Output, compare

pytestmark = pytest.mark.tools

STAMPS = [
    "date +%s%N",
    "date +%s.%N",
    "date -d $WHEN",
    "date -d $WHEN -R",
    "date -d $WHEN -Iseconds",
    "date -d $WHEN +%Y%m%d-%H%M%S",
    "echo $$",
    "basename $(mktemp -u)",
    "od -An -N6 -tx1 /dev/urandom | tr -d ' '",
    "cat /proc/sys/kernel/random/uuid",
]


@pytest.mark.parametrize("stamp", STAMPS)
def test_a_stamp_in_a_line_is_let_off_and_hides_no_word_or_line(build, stamp):
    script = f'echo "built $({stamp}) with ${{WORD-numa}}" > $OUT/f; ${{LINE-echo end}} >> $OUT/f'
    reference, control = build(script), build(script)
    same = compare(reference, build(script), [control])
    assert (same.result, same.varying, same.evidence) == ("same-but-varying", ("/f",), ())
    for change in ({"WORD": "none"}, {"LINE": "true"}, {"LINE": "echo end; echo more"}):
        found = compare(reference, build(script, **change), [control])
        assert (found.result, found.evidence[0]) == ("different", "differs: /f")


@pytest.mark.parametrize("stamp", [each for each in STAMPS if not each.endswith(("WHEN", "-R"))])
def test_a_name_that_varies_hides_no_file_in_its_folder(build, stamp):
    script = f"""mkdir $OUT/d; cd $OUT/d; s=$({stamp})
        [ "$NO_STAMP" ] || echo ${{TEXT-built}} > "build-$s.stamp"
        [ "$NO_TABLE" ] || echo 1 > table.txt
        mkdir "run.$s"; echo ${{INNER-a}} > "run.$s/log"; ln -s "run.$s" latest"""
    reference, control = build(script), build(script)
    same = compare(reference, build(script), [control])
    assert (same.result, same.varying) == ("same-but-varying", ("/d/", "/d/latest"))
    lost = compare(reference, build(script, NO_TABLE="1"), [control])
    assert lost.evidence == ("not installed: /d/table.txt",)
    for change in ({"NO_STAMP": "1"}, {"TEXT": "other"}, {"INNER": "b"}):
        assert compare(reference, build(script, **change), [control]).result == "different"


def test_files_with_random_names_are_paired_by_their_contents(build):
    script = """for n in ${ALL-ant bee cat dog}; do
        echo "$n $(date +%s%N)" > $(mktemp $OUT/part.XXXXXXXX); done"""
    reference, control = build(script), build(script)
    assert compare(reference, build(script), [control]).result == "same-but-varying"
    for animals in ("ant bee cat", "ant bee cat cow", "ant bee cat dog dog"):
        assert compare(reference, build(script, ALL=animals), [control]).result == "different"


@pytest.mark.parametrize(
    ("first", "second", "third", "result"),
    [
        ("Fri Dec 25 13:59:01 UTC 2026", "Fri Dec 25 13:59:58 UTC 2026",
         "Fri Jan  1 00:00:00 UTC 2027", "same-but-varying"),
        ("took 0.52 s", "took 0.61 s", "took 12.07 s", "same-but-varying"),
        ("pid   998", "pid   999", "pid  1000", "same-but-varying"),
        ("id 123456", "id 654321", "id 3fa9c2", "same-but-varying"),
        ("a\nb\nc", "b\na\nc", "c\nb\na", "same-but-varying"),
        ("a b c", "b a c", "c b a", "same-but-varying"),
        ("a\nat 10:01\nb", "b\na\nat 10:02", "at 10:03\nb\na", "same-but-varying"),
        ("a\nb\nc", "b\na\nc", "a\na\nc", "different"),
        ("a b c", "b a c", "a a c", "different"),
        ("1\n2\nat 10:01", "2\n1\nat 10:02", "3\n1\nat 10:03", "different"),
        ("a\nb\nat 10:01", "a\nb\nat 10:02", "b\na\nat 10:03", "different"),
        ("at 1766669427123", "at 1766669428456", "at 0", "different"),
        ("at 1766669427123", "at 1766669428456", "at ", "different"),
        ("at 1766669427123", "at 1766669428456", "at unknown", "different"),
        ("v1.2.1766669427", "v1.2.1766669428", "v1.3.1766669429", "different"),
        ("fast_AbCdEf", "fast_GhIjKl", "slow_MnOpQr", "different"),
        ("gfx900x123", "gfx900x456", "gfx906x789", "different"),
        ("top\nx", "top\nx\ny z", "top\ny z\nw", "different"),
        ("top\nx", "top\ny z\nw", "top\nw\nw", "unknown"),
    ],
)  # fmt: skip
def test_what_a_varying_text_may_become(build, first, second, third, result):
    reference, control, trial = (
        build('echo "$TEXT" > $OUT/f', TEXT=text) for text in (first, second, third)
    )
    assert compare(reference, trial, [control]).result == result


@pytest.mark.parametrize(
    ("samples", "trial", "hides"),
    [
        (["size 130", "size 300"], "size 350", False),
        (["size 130", "size 300"], "size 100200", True),
        (["took 0.52 s", "took 0.61 s"], "took 12.07 s", True),
        (["at 10:01", "at 10:02"], "at 23:59", False),
        (["in tmp.aB3dEf", "in tmp.Zz9yXw"], "in tmp.q1R2s3", False),
        (["id 3fa9c2d1e0", "id b7d01e55ac"], "id 0c4e9a7bf2", True),
        (["sum 3904355907", "sum 1290435590"], "sum 2904355907", True),
        (["mode left", "mode right"], "mode other", True),
        (["a\nb\nc\nd", "b\na\nc\nd"], "a\nb\nd\nc", True),
        (["a\nb\nc\nd", "b\na\nd\nc"], "a\nb\nd\nc", False),
    ],
)
def test_a_wary_comparison_ignores_only_what_can_hide_no_change(build, samples, trial, hides):
    reference, control, own = (build('echo "$T" > $OUT/f', T=text) for text in (*samples, trial))
    assert compare(reference, own, [control]).agrees
    wary = compare(reference, own, [control], wary=True)
    assert wary.result == ("unknown" if hides else "same-but-varying")


def test_hard_links_count(build):
    script = "cd $OUT; echo same > 'a b'; ${HOW-ln} 'a b' c"
    assert compare(build(script), build(script)).result == "identical"
    found = compare(build(script), build(script, HOW="cp"))
    assert found.evidence == ("differs: /c", "/c, hard link: /a b becomes nothing")


def test_without_controls_nothing_is_let_off(build):
    script = "date +%s%N > $OUT/stamp"
    reference, trial = build(script), build(script)
    assert compare(reference, reference).result == "identical"
    assert compare(reference, trial).evidence == ("differs: /stamp",)
    assert compare(reference, trial, [reference]).result == "different"


def test_modes_and_link_targets_count_beside_a_stamp(build):
    script = """cd $OUT; date +%s%N > f; chmod ${MODE-644} f; ln -s ${TO-f} link
        mkdir -m 755 d; ${KIND-touch} thing"""
    reference, control = build(script), build(script)
    trial = build(script, MODE="755", TO="g", KIND="mkdir")
    trial = Output(trial.tree, {**trial.listing, "d": "dir 700"})
    assert compare(reference, trial, [control]).evidence == (
        "differs: /d, /f, /link, /thing",
        "/d, mode: 755 becomes 700",
        "/f, mode: 644 becomes 755",
        "/link: f becomes g",
        "/thing: was a file and is a folder",
    )


@pytest.mark.parametrize(
    "blob",
    [
        "head -c 300 /dev/urandom",
        "head -c $((300 + RANDOM)) /dev/urandom",
        "head -c 600 /dev/urandom | base64 -w0",
        "head -c 600 /dev/urandom | od -An -v -tx1 | tr -d ' \\n'",
    ],
)
def test_a_random_blob_is_unknown_unless_something_else_differs(build, blob):
    script = f"{blob} > $OUT/blob; echo $WORD > $OUT/steady"
    reference, control = build(script), build(script)
    found = compare(reference, build(script), [control])
    assert (found.result, found.changes) == ("unknown", frozenset())
    assert found.evidence[0].startswith("/blob: ")
    assert compare(reference, control, [control]).result == "same-but-varying"
    assert compare(reference, build(script, WORD="x"), [control]).evidence == ("differs: /steady",)


def test_repeats_of_a_trial_name_the_same_changes(build):
    script = """cd $OUT; date +%s%N > stamp
        if [ "$LOSE" ]; then touch "extra.$(date +%N)"; else mkdir d; touch d/a d/b; fi"""
    reference, control = build(script), build(script)
    first = compare(reference, build(script, LOSE="1"))
    second = compare(reference, build(script, LOSE="1"), [control])
    assert second.changes < first.changes
    assert len(second.changes) == 2
    assert second.evidence[0] == "not installed: /d, /d/a, /d/b"
