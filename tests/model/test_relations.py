import os
from itertools import product

import pytest
from debian.debian_support import DpkgArchTable
from hypothesis import given
from hypothesis import strategies as st
from support.needs import require

from rocstack.distro.control import debian_version, stanza
from rocstack.model.relations import architecture_matcher, format_relations, parse_relations
from rocstack.util.errors import InputError

PIECES = [
    "gcc",
    "g++",
    ":any",
    "(>= 1:2~a)",
    "[amd64 !i386]",
    "<!nocheck>",
    "<a b>",
    *"|, \n()[]<>-",
]


def test_layout_makes_no_difference():
    text = "cmake(>=3.21),\n python3:any|pypy3 [ linux-any ]<!nocheck  !nodoc> <stage1>,"
    assert format_relations(parse_relations(text)) == (
        "cmake (>= 3.21), python3:any | pypy3 [linux-any] <!nocheck !nodoc> <stage1>"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Cmake",
        "a",
        "cmake >= 3",
        "cmake ninja",
        "--purge",
        "x; rm",
        "aa |",
        "aa <>",
        "aa < >",
        "aa [ ]",
        "${misc:Depends}",
    ],
)
def test_what_is_no_relation_is_refused(text):
    with pytest.raises(InputError, match="not a package relation"):
        parse_relations(text)


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text())
def test_any_text_is_refused_or_survives_a_round_trip(text):
    try:
        relations = parse_relations(text)
    except InputError:
        return
    assert parse_relations(format_relations(relations)) == relations


@pytest.mark.parametrize(
    ("text", "profiles", "left"),
    [
        ("aa [amd64]", (), "aa"),
        ("aa [!amd64] | bb [linux-any]", (), "bb"),
        ("aa [hurd-any]", (), None),
        ("aa:native (>= 1) <!nocheck>", (), "aa (>= 1)"),
        ("aa <!nocheck>", ("nocheck",), None),
        ("aa <!nocheck> <!nodoc>", ("nocheck",), "aa"),
        ("aa <!nocheck !nodoc>", ("nocheck",), None),
        ("aa <cross>", (), None),
        ("aa:amd64 | bb:any | cc:i386", (), "aa | bb:any | cc:i386"),
    ],
)
def test_architectures_and_profiles_decide_what_applies(text, profiles, left):
    reduced = parse_relations(text)[0].reduced(architecture_matcher("amd64"), profiles)
    assert (reduced and str(reduced)) == left


def test_text_cannot_add_a_control_field():
    assert (
        stanza({"Description": "x\nPre-Depends: evil", "Empty": ""})
        == "Description: x Pre-Depends: evil\n"
    )


def test_any_version_name_becomes_one_that_dpkg_takes():
    assert [debian_version(v) for v in ("6.1.2", "dev_1-")] == [
        "6.1.2+rocstack",
        "0~dev.1.+rocstack",
    ]


@pytest.mark.parametrize(
    "architecture",
    ["amd64", "arm64", "armel", "armhf", "i386", "mips64el", "ppc64el", "riscv64", "x32"],
)
def test_architecture_wildcards_match_as_in_dpkg(architecture):
    require(os.path.exists("/usr/share/dpkg/tupletable"), "dpkg's table of architectures")
    table = DpkgArchTable.load_arch_table()
    parts = ["any base eabi eabihf abi64 x32", "any gnu musl", "any linux hurd"]
    parts.append(f"any arm amd64 {architecture}")
    names = {"amd64", "linux-armhf", "hurd-i386", architecture}
    for start in range(len(parts)):
        tuples = product(*map(str.split, parts[start:]))
        names.update("-".join(each) for each in tuples if "any" in each)
    matching = {name for name in names if table.matches_architecture(architecture, name)}
    assert set(filter(architecture_matcher(architecture), names)) == matching
