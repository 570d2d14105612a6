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
    + binary("librt1", "runtime", Multi_Arch="allowed")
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


def test_a_source_waits_only_for_what_is_in_its_root(ask):
    # blas needs the compiler to be built, but its binaries do not depend on it.
    assert ask("order", "compiler", "app")["waves"] == [["app", "compiler"]]
    assert ask("order", "compiler", "app", packages=None)["waves"] == [["compiler"], ["app"]]


@pytest.mark.parametrize(
    ("entry", "lacking", "reason"),
    [
        ("gone", "gone", "nothing provides it"),
        ("gone | cc", "gone", "nothing provides it"),
        ("librt1 (>= 9)", "librt1 (>= 9)", "the index has version 1.0"),
        ("api (>= 2)", "api (>= 2)", "nothing provides that version"),
        ("tool", "libgone1", "nothing provides it"),
        ("cc:any", "cc:any", "it is not Multi-Arch: allowed"),
        ("cc:i386", "cc:i386", "it is for another architecture"),
        ("loner", "loner", "loner 1.0 would build it, but is not rebuilt"),
        (
            "gone [i386], gone <cross>, cc:native, librt1:any, librt1 (<< 1), api, either",
            None,
            None,
        ),
    ],
)
def test_a_source_that_cannot_be_built_is_named_and_blocks_others(ask, entry, lacking, reason):
    sources = SOURCES + source("top", "top", entry) + source("next", "next", "top")
    packages = (
        PACKAGES
        + binary("librt1", "runtime", Version="0.5")
        + binary("tool", Depends="middle")
        + binary("middle", Depends="tool, libgone1")
        + binary("either", Depends="tool | cc", Provides="api (= 1)")
        + binary("top")
    )
    found = ask("order", "top", "next", sources=sources, packages=packages)
    obstacles = [(each["lacking"], each["reason"]) for each in found["unbuildable"].get("top", [])]
    assert obstacles == ([(lacking, reason)] if lacking else [])
    assert found["blocked"] == ({"next": ["top"]} if lacking else {})


def test_what_a_rebuilt_source_will_build_or_relink_is_no_obstacle(ask):
    sources = SOURCES + source("top", "top", "loner, libblas-dev")
    packages = PACKAGES + binary("libblas-dev", "blas", Depends="libgone1 (>= 1)")
    packages = packages.replace(binary("libblas-dev", "blas"), "")
    indexes = {"sources": sources, "packages": packages}
    assert ask("order", "top", "loner", "blas", **indexes)["unbuildable"] == {}
    (obstacle,) = ask("order", "top", "loner", **indexes)["unbuildable"]["top"]
    assert (obstacle["chain"], obstacle["lacking"]) == (["libblas-dev"], "libgone1 (>= 1)")


def test_arch_chooses_the_sources_their_entries_and_the_binaries(ask):
    sources = SOURCES + source("top", "top", "cc [arm64], loner [amd64]")
    sources += source("pc", "pc").replace("any", "amd64")
    indexes = {"sources": sources, "packages": PACKAGES.replace("amd64", "arm64")}
    assert ask("deps", "top", "--direct", "--arch", "arm64", **indexes)["deps"] == [
        "compiler",
        "runtime",
    ]
    assert "pc" not in ask("order", "--arch", "ARM64", **indexes)["order"]


def test_a_transition_has_levels_states_a_ben_file_and_nmu_lines(ask, tmp_path):
    uses = {"net": "", "web": "net", "fresh": "", "stuck": "gone", "late": "stuck", "script": ""}
    sources = source("gpu", "libgpu7, libgpu-dev") + source("ledger", "ledger", "net")
    sources += "".join(source(name, name, depends) for name, depends in uses.items())
    packages = (
        binary("libgpu6", "gpu", Version="0.9")
        + binary("libgpu7", "gpu")
        + binary("libgpu-dev", "gpu", Depends="libgpu7")
        + binary(
            "net",
            "net (1.0)",
            Version="1.0+b1",
            Depends="libc | libgpu6:any (>= 0.9)",
            Provides="libc",
        )
        + "".join(binary(name, Depends="libgpu6") for name in ("web", "stuck", "late"))
        + binary("script", Depends="libgpu6", Architecture="all")
        + binary("fresh", Depends="libgpu7")
        + binary("ledger", Depends="net, libgpu6-data")
    )
    files = ("--ben", str(tmp_path / "ben"), "--nmu", str(tmp_path / "nmu"))
    found = ask("affected", "--binnmu", "libgpu6", *files, sources=sources, packages=packages)
    assert found["levels"] == [["fresh", "net", "script", "stuck"], ["late", "web"]]
    assert found["rebuild"] == ["net", "script", "stuck", "late", "web"]
    states = [each["status"] for each in found["dependents"].values()]
    assert states == ["done", "to-do", "to-do", "blocked", "blocked", "to-do"]
    assert 'is_good = .depends ~ "libgpu7";' in (tmp_path / "ben").read_text()
    line = 'nmu {}_1.0 . ANY . unstable . -m "Rebuild against libgpu7"'.format
    lines = (tmp_path / "nmu").read_text().splitlines()
    assert lines == ["# level 1", line("net"), "# level 2", line("web")]
    assert "librt1=NEW" in ask("affected", "--binnmu", "librt1", *files, status=2)["error"]["hint"]
    assert "librt1" in ask("affected", "--binnmu", "librt2", status=2)["error"]["hint"]
