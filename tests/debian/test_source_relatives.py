"""Source packages with their Packages index: the order, `rdeps`, `affected` and `why`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocstack.cli import main
from rocstack.debian.source_cycles import order_sources
from rocstack.distro.archive.packages_index import BinaryIndex, BinaryStanza
from rocstack.distro.archive.source_packages import BuildMode, SourceStanza
from rocstack.distro.archive.sources_index import source_graph
from rocstack.graph import ordering


def stanza(name, **fields):
    fields = {"Package": name, "Version": "1.0"} | fields
    return "".join(f"{key.replace('_', '-')}: {text}\n" for key, text in fields.items()) + "\n"


def source(name, binaries, depends="", **fields):
    return stanza(name, Binary=binaries, Architecture="any", Build_Depends=depends, **fields)


def binary(name, source=None, **fields):
    return stanza(name, **{"Source": source or name, "Architecture": "amd64"} | fields)


TEAM = "GPU Team <gpu@example.org>"
SOURCES = (
    source("compiler", "cc", Maintainer=TEAM)
    + source("runtime", "librt-dev, librt1", Maintainer=TEAM)
    + source("blas", "libblas-dev", "cc", Maintainer="Other", Uploaders=f"Zoë Z,\n {TEAM}")
    + source("app", "app", "libblas-dev")
    + source("loner", "loner")
)
PACKAGES = (
    binary("cc", "compiler (0.9)", Depends="librt-dev (>= 1)")
    + binary("librt-dev", "runtime", Pre_Depends="librt1:any (= 1.0)")
    + binary("librt1", "runtime")
    + binary("libblas-dev", "blas")
)


@pytest.fixture
def ask(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("gc.disable", lambda: None)

    def run(*arguments, sources=SOURCES, packages=PACKAGES, status=0, text=False):
        (tmp_path / "Sources").write_text(sources)
        arguments += ("--sources", str(tmp_path / "Sources"), *([] if text else ["--json"]))
        if packages is not None:
            (tmp_path / "Packages").write_text(packages)
            arguments += ("--packages", str(tmp_path / "Packages"))
        assert main.run(list(arguments)) == status
        printed = capsys.readouterr().out
        return printed if text else json.loads(printed)

    return run


def test_a_source_comes_after_what_its_build_dependencies_depend_on(ask):
    assert ask("order")["waves"] == [["compiler", "loner", "runtime"], ["blas"], ["app"]]
    assert ask("order", "blas", "runtime")["waves"] == [["runtime"], ["blas"]]
    assert ask("order", "blas", "--with-needs")["order"] == ["compiler", "runtime", "blas"]
    assert ask("order", "blas", "--with-needs", packages=None)["order"] == ["compiler", "blas"]


@pytest.mark.parametrize(
    ("entry", "needs"),
    [
        ("aa | bb", ["aa"]),
        ("absent | bb", ["bb"]),
        ("aa (>= 2) | bb", ["bb"]),
        ("aa (>= 2)", ["aa"]),
        ("api", ["aa", "bb", "cc"]),
        ("api (>= 2~)", ["bb"]),
        ("api (>= 3) | cc", ["cc"]),
        ("cc", ["cc"]),
        ("cc (= 5)", ["bb"]),
        ("unbuilt", ["unbuilt"]),
        ("libold0", ["aa"]),
    ],
)
def test_alternatives_versions_and_provides_decide_what_is_installed(ask, entry, needs):
    sources = "".join(source(name, name) for name in ("aa", "bb", "cc", "unbuilt"))
    packages = (
        binary("tool", Depends=entry, Recommends="bb")
        + binary("aa", Provides="api (= 1)")
        + binary("bb", Provides="api (= 2), cc (= 5)")
        + binary("cc", Provides="api")
        + binary("libold0", "aa")
    )
    for depends in ["tool"] if "|" in entry else ["tool", entry]:
        indexes = {"sources": sources + source("top", "top", depends), "packages": packages}
        assert ask("deps", "top", **indexes)["deps"] == needs


def test_every_build_needs_the_essential_packages(ask):
    packages = PACKAGES + binary("build-essential", Depends="librt1")
    assert ask("deps", "loner", packages=packages)["deps"] == ["runtime"]
    said = ask("why", "loner", "runtime", packages=packages, text=True)
    assert "every build has build-essential, which depends on librt1" in said


def test_a_cycle_through_depends_is_explained_and_a_loop_of_binaries_is_none(ask):
    packages = PACKAGES + binary("librt1", "runtime", Version="2", Depends="librt-dev")
    assert ask("order", packages=packages)["cycles"] == []
    sources = SOURCES + source("runtime", "librt-dev, librt1", "app <!nocheck>", Version="2")
    (cycle,) = ask("order", sources=sources)["explained"]
    assert (cycle["members"], cycle["cut"]) == (["app", "blas", "runtime"], [["runtime", "app"]])
    assert cycle["edges"][1]["entries"][0]["chain"] == ["cc", "librt-dev"]


@given(st.lists(st.lists(st.integers(0, 7), max_size=2), min_size=16, max_size=16))
def test_binaries_as_steps_give_the_order_of_the_edges_between_sources(choices):
    texts = [",".join(f"b{n}" for n in numbers) for numbers in choices]
    sources = [
        SourceStanza(f"s{n}", "1", "any", [f"b{n}"], "", {"Build-Depends": texts[n]}, "", 1)
        for n in range(8)
    ]
    packages = [
        BinaryStanza(f"b{n}", "1", f"s{n}", texts[8 + n], "", False, "", 1) for n in range(8)
    ]
    graph = source_graph(sources, BuildMode(), BinaryIndex({p.name: p for p in packages}))
    expected = ordering.order({name: graph.needs(name) for name in graph.sources})
    assert order_sources(graph, [], with_needs=False).ordering == expected
    assert order_sources(graph, list(graph.sources), with_needs=False).ordering == expected


def test_sources_are_chosen_by_maintainer_or_uploader(ask):
    assert ask("order", "--maintainer", "gpu team")["order"] == ["compiler", "runtime", "blas"]
    assert ask("order", "--maintainer", "ZOË", "app")["order"] == ["blas", "app"]
    assert "no source" in ask("order", "--maintainer", "nobody", status=2)["error"]["message"]


def test_rdeps_of_a_source_or_a_binary_package(ask):
    found = ask("rdeps", "runtime")
    assert (found["rdeps"], found["direct"]) == (["blas", "app"], ["blas"])
    assert ask("rdeps", "librt1", "--direct")["rdeps"] == ["blas"]
    assert ask("rdeps", "runtime", "--maintainer", TEAM)["rdeps"] == ["blas"]
    assert ask("rdeps", "compiler", packages=None)["rdeps"] == ["blas", "app"]


def test_affected_sources_come_in_order_with_reasons(ask):
    found = ask("affected", "runtime")
    assert found["rebuild"] == ["runtime", "blas", "app"]
    assert list(found["reasons"].values()) == ["changed", "needs runtime", "needs blas"]
    found = ask("affected", "--package", "librt1", "--direct")
    assert found["reasons"] == {"blas": "uses librt1"}
    assert "librt1" in ask("affected", "--package", "librt2", status=2)["error"]["hint"]


def test_why_shows_each_edge_with_its_entry(ask):
    assert ask("why", "app", "librt1", text=True).splitlines() == [
        "app -> blas",
        "  Build-Depends: libblas-dev",
        "blas -> librt1",
        "  Build-Depends: cc, which depends on librt-dev -> librt1",
    ]
    assert ask("why", "app", "compiler", packages=None)["chains"] == [["app", "blas", "compiler"]]
    assert ask("why", "runtime", "app")["chains"] == []


@pytest.mark.parametrize(
    ("packages", "message"),
    [
        ("", "Packages:1: this index is empty"),
        (SOURCES, "Packages:1: this stanza is of a source package"),
        (PACKAGES.replace("amd64", "arm64"), "is for arm64, not for amd64"),
        (binary("cc", Depends="${shlibs:Depends}"), "Packages:1: cc: '${shlibs:Depends}' is not"),
    ],
)
def test_a_bad_packages_index_is_named(ask, packages, message):
    assert message in ask("order", packages=packages, status=2)["error"]["message"]
