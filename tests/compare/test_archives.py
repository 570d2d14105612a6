"""Archives and compressed files from the real tools, with times that vary."""

import sys

import pytest
from support.needs import require_program

from rocstack.compare import compare, walk

pytestmark = pytest.mark.tools

FILES = """mkdir doc; seq ${LAST-2000} > doc/page-with-a-long-name.html; echo a > doc/a
    [ "$LOSE" ] || echo b > doc/b; chmod ${MODE-644} doc/a; date +%s%N > doc/stamp
    touch -d $WHEN doc/* doc; """
PACKERS = {
    "tar": "tar --sort=name -cf $OUT/x doc",
    "pax": "tar --sort=name --format=pax -cf $OUT/x doc",
    "gzip": "tar --sort=name -cf t doc; touch -d $WHEN t; gzip -c t > $OUT/x",
    "xz": "tar --sort=name -cJf $OUT/x doc",
    "bzip2": "tar --sort=name -cjf $OUT/x doc",
    "zstd": "tar --sort=name --zstd -cf $OUT/x doc",
    "zip": "zip -q x.zip doc doc/*; mv x.zip $OUT/x",
    "ar": "ar rcU $OUT/x doc/*",
    "nested": "zip -q x.zip doc/*; touch -d $WHEN x.zip; tar czf $OUT/x x.zip",
    "dpkg-deb": """mkdir -p p/DEBIAN; cp -a doc p; (cd p; md5sum doc/* > DEBIAN/md5sums)
        printf 'Package: p\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: d\n' \
          > p/DEBIAN/control
        SOURCE_DATE_EPOCH=${WHEN#@} dpkg-deb -b p $OUT/x > /dev/null""",
}


@pytest.mark.parametrize("packer", PACKERS)
def test_times_in_an_archive_are_let_off_and_hide_nothing(build, packer):
    require_program({"pax": "tar", "nested": "zip"}.get(packer, packer))
    script = FILES + PACKERS[packer]
    reference, control, trial = build(script), build(script), build(script)
    same = compare(reference, trial, [control])
    assert (same.result, same.varying, same.evidence) == ("same-but-varying", ("/x",), ())
    assert compare(reference, trial).result == "different"
    for change, named in (
        ({"LOSE": "1"}, "b is lost"),
        ({"LAST": "1999"}, "page-with-a-long-name.html differs"),
        ({"MODE": "755"}, "a, mode: "),
    ):
        found = compare(reference, build(script, **change), [control])
        assert (found.result, found.evidence[0]) == ("different", "differs: /x")
        assert any(named in line for line in found.evidence), found.evidence


@pytest.mark.parametrize(
    ("script", "change", "detail"),
    [
        ("tar cf $OUT/x ${X-doc/a doc/b}", "doc/b doc/a", "/x, order of members differs"),
        ("ar qcU $OUT/x ${X-doc/a doc/b doc/a}", "doc/a doc/b", "/x, member a (number 2) is lost"),
        ("gzip -c ${X--9} doc/a > $OUT/x", "-1", "/x, gzip settings: "),
        ("tar cf $OUT/x doc/a; printf %s $X >> $OUT/x", "more", "/x: is no longer a sound tar"),
        ("ln -s ${X-a} l; touch -hd $WHEN l; tar cf $OUT/x l", "b", "/x, member l: a becomes b"),
    ],
)
def test_an_archives_other_properties_count(build, script, change, detail):
    script = FILES + script
    found = compare(build(script), build(script, X=change), [build(script)])
    assert found.result == "different"
    assert found.evidence[1].startswith(detail)


def test_members_in_a_folder_whose_name_varies_are_paired(build):
    script = FILES + "d=$(mktemp -u doc.XXXXXX); mv doc $d; tar --sort=name -czf $OUT/x $d"
    reference, control = build(script), build(script)
    assert compare(reference, build(script), [control]).result == "same-but-varying"
    assert compare(reference, build(script, LOSE="1"), [control]).result == "different"


def test_a_damaged_archive_goes_by_its_bytes(build):
    script = FILES + "gzip -c doc/page* | head -c 200 > $OUT/x"
    reference, control = build(script), build(script)
    assert compare(reference, build(script), [control]).result == "same-but-varying"
    assert compare(reference, build(script, LAST="30"), [control]).result == "different"


def test_a_file_that_unpacks_to_too_much_is_unknown(build, monkeypatch):
    monkeypatch.setattr(walk, "UNPACKED_ALLOWANCE", 1000)
    script = "(date +%s%N; head -c 5M /dev/zero) | gzip > $OUT/x"
    found = compare(build(script), build(script), [build(script)])
    assert found.result == "unknown"
    assert "unpacks to too much" in found.evidence[0]


def test_bytecode_is_compared_apart_from_its_sources_time(build):
    script = f"""echo "x = ${{X-1}}" > m.py; touch -d "-$((RANDOM + 1)) min" m.py
        {sys.executable} -Sc 'import py_compile as c; c.compile("m.py", "m.pyc")'; cp m.pyc $OUT"""
    reference, control = build(script), build(script)
    assert compare(reference, build(script), [control]).result == "same-but-varying"
    assert compare(reference, build(script, X="2"), [control]).result == "different"
