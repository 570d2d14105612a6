"""Editing debian/control in each of the layouts that maintainers use."""

import pytest
from debian.deb822 import Deb822
from hypothesis import given, settings
from hypothesis import strategies as st

from rocstack.debian.control_file import ControlFile
from rocstack.model.relations import parse_relations
from rocstack.util.errors import InputError

HEAD = "# Written by hand.\n\nSource: demo\n"
TAIL = "Homepage: none\n\nPackage: demo\nArchitecture: any\nDepends: bb\n"
BD, INDEP = "Build-Depends", "Build-Depends-Indep"


def control(fields):
    return ControlFile(f"{HEAD}{fields}\n{TAIL}")


def entry(text):
    return parse_relations(text)[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (": aa, bb, cc", ": aa, cc"),
        (": bb, aa", ": aa"),
        (": aa,bb", ": aa"),
        (": aa, bb,", ": aa,"),
        (": aa , bb , cc", ": aa , cc"),
        (": aa, bb,\n cc", ": aa,\n cc"),
        (": bb,\n               aa,\n               cc", ": aa,\n               cc"),
        (":\n aa,\n bb\n", ":\n aa\n"),
        (":\n\tbb,\n\taa,", ":\n\taa,"),
        (": aa\n , bb\n , cc", ": aa\n , cc"),
        (": aa\n , bb", ": aa"),
        (": aa,\n# for bb, really\n bb,\n cc", ": aa,\n# for bb, really\n cc"),
        (": aa,\n# why\n bb", ": aa\n# why"),
        (":\n# one\n bb,\n# two\n aa,", ":\n# one\n# two\n aa,"),
        (": aa,\n# one\n bb,\n# two\n cc", ": aa,\n# one\n# two\n cc"),
        (": bb, aa | bb, bb (>= 2), bb", ": aa | bb, bb (>= 2)"),
        (": @cdbs@, bb", ": @cdbs@"),
    ],
)
def test_an_entry_goes_and_the_layout_stays(before, after):
    before, after = (BD + text.removesuffix("\n") for text in (before, after))
    assert control(before).without(BD, entry("bb")).text == control(after).text


def test_a_comment_stays_above_its_entry_when_that_becomes_the_first():
    edited = control(f"{BD}: bb,\n# why\n aa,\n cc").without(BD, entry("bb"))
    assert edited.text == control(f"# why\n{BD}: aa,\n cc").text


def test_a_field_goes_with_its_last_entry_but_its_comments_stay():
    edited = control("build-depends-indep :\n# why\n xx(>=1)\n  | yy,").without(
        INDEP, entry("xx (>= 1) | yy")
    )
    assert edited.text == control("# why").text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (": zz, aa", ": zz, aa, bb"),
        (": zz", ": zz, bb"),
        (":", ": bb"),
        (": zz,\n    aa,\n    cc,", ": zz,\n    aa,\n    bb,\n    cc,"),
        (":\n zz,\n cc,\n aa", ":\n zz,\n cc,\n aa,\n bb"),
        (":\n aa,", ":\n aa,\n bb,"),
        (": zz\n , aa", ": zz\n , aa\n , bb"),
    ],
)
def test_a_new_entry_looks_like_its_neighbours(before, after):
    assert control(BD + before).with_entry(BD, entry("bb")).text == control(BD + after).text


@pytest.mark.parametrize(
    ("before", "field", "after"),
    [
        (f"{BD}: aa", INDEP, f"{BD}: aa\n{INDEP}: bb"),
        (f"{BD}:\n aa,", INDEP, f"{BD}:\n aa,\n{INDEP}:\n bb,"),
        (f"{INDEP}: aa", BD, f"{BD}: bb\n{INDEP}: aa"),
    ],
)
def test_a_new_field_stands_beside_its_kin(before, field, after):
    assert control(before).with_entry(field, entry("bb")).text == control(after).text


def test_a_mark_leaves_the_rest_of_an_entry_as_written():
    old = entry("aa (<< 2) [linux-any] <!stage1> | bb")
    edited = control(f"{BD}: aa(<<2) [linux-any] <!stage1> |\n bb, cc")
    assert (
        edited.with_profiles(BD, old, old.unless_profile("nocheck")).text
        == control(f"{BD}: aa(<<2) [linux-any] <!stage1 !nocheck> |\n bb <!nocheck>, cc").text
    )


def test_windows_line_ends_stay():
    before, after = (control(f"{BD}:\n aa,\n {name}").text for name in ("bb", "cc"))
    edited = ControlFile(before.replace("\n", "\r\n")).with_entry(BD, entry("cc"))
    assert edited.without(BD, entry("bb")).text == after.replace("\n", "\r\n")


def test_a_bad_entry_of_debian_control_is_located():
    with pytest.raises(InputError, match="not a package relation") as raised:
        control(f"{BD}: aa,\n# why\n bb (> one)").relations(BD)
    assert str(raised.value.location) == "debian/control:6"


GAPS = [",", ", ", " , ", ",\n ", "\n\t, ", ",\n# aa, bb\n  ", "\n# cc\n ,\n ", ",,"]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.sampled_from(["", " ", "\n ", "\n# first\n "]),
    st.lists(st.sampled_from(GAPS), min_size=3, max_size=3),
    st.sampled_from(["", ",", ", ", "\n ,", "\n# last"]),
    st.permutations(["aa", "bb (>= 1)", "cc |\n# or\n dd", "ee [amd64] <!nodoc>"]),
    st.integers(0, 4),
)
def test_any_layout_reads_as_intended_after_edits(start, gaps, end, entries, count):
    value = "".join(gap + text for gap, text in zip([start, *gaps], entries, strict=True))
    original = edited = control(f"{BD}:{value}{end}")
    written = sorted(original.relations(BD), key=str)
    for gone in written[:count]:
        edited = edited.without(BD, gone)
    edited = edited.with_entry(BD, entry("new"))
    source, binary = Deb822.iter_paragraphs(edited.text, use_apt_pkg=False)
    assert sorted(parse_relations(source[BD]), key=str) == [*written[count:], entry("new")]
    assert (source["Homepage"], binary["Depends"]) == ("none", "bb")
    assert edited.text.count("\n#") == original.text.count("\n#")
