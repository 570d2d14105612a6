"""order, deps, rdeps, why, affected, diff and graph, as a user runs them."""

import json
from xml.etree import ElementTree

import pytest
from support.cli import rocstack, write_files
from support.graphs import write_graph
from support.needs import require_program
from support.records import Records

pytestmark = pytest.mark.tools

SUMMARY = 'Says "hi" & <b>bye</b> &lt; \\N \\" ]; x -> y \\'
COMPONENTS = {
    "low": {"needs": ["kit"], "build-depends": ["libz-dev | libz2-dev"], "summary": SUMMARY},
    "left": {"needs": ["low"], "test-needs": ["app"], "patches": ["fix.patch"]},
    "right": {"runtime-needs": ["low"], "aliases": ["r"]},
    "app": ["left", "right", "low"],
    "end": [],
}


@pytest.fixture
def ask(tmp_path):
    write_graph(tmp_path, COMPONENTS, provided=["kit"])
    write_files(tmp_path, {"components/fix.patch": ""})

    def run(*arguments, env=None, status=0):
        env = {"ROCSTACK_CACHE_DIR": tmp_path / "cache"} | (env or {})
        return rocstack("--graph", "demo", *arguments, env=env, cwd=tmp_path, status=status)

    return run


def test_order_takes_in_needs_and_leaves_the_cache_alone(ask, tmp_path):
    assert ask("order", "R").stdout.split() == ["kit", "low", "right"]
    done = ask("order", "--waves")
    assert done.stdout.splitlines() == ["end kit", "low", "left right", "app"]
    assert "critical path: unknown" in done.stderr
    assert not (tmp_path / "cache").exists()


def test_the_critical_path_uses_records_and_names_what_has_none(ask, tmp_path):
    records = Records(tmp_path / "cache", tmp_path, "demo")
    for name, seconds in {"low": 10, "left": 5, "right": 20, "end": 25, "kit": 999}.items():
        records.timed(name, seconds)
    found = ask("order", "--waves", "--json").json
    assert found["critical_path"] == {"components": ["low", "right", "app"], "seconds": 30}
    assert found["unrecorded"] == ["app"]
    told = ask("order", "--waves").stderr
    assert "at least 30.0 s: low (10.0 s) -> right (20.0 s) -> app (no record)" in told


def test_order_works_with_an_unusable_cache(ask, tmp_path):
    write_files(tmp_path, {"cache/locks": "a file where a folder should be"})
    done = ask("order", "--waves", "--json")
    assert (len(done.json["order"]), done.json["critical_path"]) == (6, None)
    assert "build times are left out" in done.stderr


def test_a_cycle_in_a_graph_is_bad_input_and_keeps_the_json(tmp_path):
    write_graph(tmp_path, {"aa": ["bb"], "bb": ["aa"], "cc": ["dd"], "dd": ["cc", "aa"]})
    done = rocstack("-C", tmp_path, "order", "--graph", "demo", "--json", status=2)
    assert done.json["cycles"] == done.json["waves"] == [["aa", "bb"], ["cc", "dd"]]
    assert "aa -> bb -> aa" in done.stderr
    assert "cc -> dd -> cc" in done.stderr


def test_deps_and_rdeps_walk_the_edges_in_both_directions(ask):
    assert ask("deps", "app").stdout.split() == ["kit", "low", "left", "right"]
    assert ask("deps", "left", "--direct", "--test").stdout.split() == ["low", "app"]
    found = ask("rdeps", "kit", "--json").json
    assert (found["rdeps"], found["direct"]) == (["low", "left", "right", "app"], ["low"])


def test_why_shows_the_shortest_chains_and_the_kind_of_edge(ask):
    lines = ask("why", "app", "kit").stdout.splitlines()
    assert lines[0] == "app -> low -> kit"
    assert "app -> right -(runtime-needs)-> low -> kit" in lines
    found = ask("why", "app", "kit", "--limit", "1", "--json").json
    assert (found["chains"], found["more"]) == ([["app", "low", "kit"]], True)


def test_why_helps_when_there_is_no_chain(ask):
    assert "rocstack why app low" in ask("why", "low", "app").stdout
    assert "add --test." in ask("why", "left", "right").stdout
    assert "both names" in ask("why", "r", "right", status=2).stderr


@pytest.mark.parametrize(
    ("change", "rebuild"),
    [
        (["right"], ["right", "app"]),
        (["--package", "libkit-dev"], ["low", "left", "right", "app"]),
        (["--package", "libz2-dev"], ["low", "left", "right", "app"]),
        (["--file", "components/fix.patch"], ["left", "app"]),
        (["--file", "components/end.yaml"], ["end"]),
        (["--file", "src/deleted.c"], ["end", "low", "left", "right", "app"]),
        (["--file", "graphs/demo.yaml"], ["end", "low", "left", "right", "app"]),
        (["--file", "README"], []),
    ],
)
def test_affected_lists_what_a_change_rebuilds(ask, change, rebuild):
    assert ask("affected", *change, "--json").json["rebuild"] == rebuild


def test_affected_gives_reasons_and_wants_a_change(ask):
    assert ask("affected", "r", "--json").json["reasons"]["app"] == "needs right"
    ask("affected", status=2)


def test_diff_names_what_builds_differently(ask, tmp_path):
    options = {"cmake": {"options": {"FAST": "ON"}}}
    versions = {
        "1": {"needs": ["end"], "build-depends": ["cmake", "xxd"], "summary": "One", **options},
        "2": {"needs": [], "build-depends": ["xxd", "cmake"], "cmake": {"options": {"FAST": "NO"}}},
    }
    tool = {"schema": 1, "source": {"path": "../src"}, "versions": versions}
    graph = {"schema": 1, "container": "debian-sid"}
    provided = {"from": "distro", "packages": ["zlib1g-dev"]}
    files = {
        "components/tool.yaml": tool,
        "graphs/old.yaml": graph | {"components": {"tool": "1", "end": "1", "gone": provided}},
        "graphs/new.yaml": graph
        | {"prefix": "/opt/rocm", "components": {"tool": "2", "end": provided, "come": provided}},
    }
    write_files(tmp_path, {name: json.dumps(content) for name, content in files.items()})
    found = ask("diff", "old", "new", "--json").json
    assert (found["added"], found["removed"]) == (["come"], ["gone"])
    assert found["settings"] == [{"key": "prefix", "old": ["/usr"], "new": ["/opt/rocm"]}]
    assert {change["key"] for change in found["changed"]["tool"]} == {"version", "needs", "cmake"}
    told = ask("diff", "old", "new").stdout
    assert "from: source 1 -> distro zlib1g-dev" in told
    assert "cmake: options.FAST=ON -> options.FAST=NO" in told
    assert "build the same" in ask("diff", "demo").stdout


def test_graph_drops_redundant_edges_unless_told(ask):
    def edges(*flags):
        return {(e["from"], e["to"]) for e in ask("graph", "--json", *flags).json["edges"]}

    assert edges("--all-edges") - edges() == {("app", "low")}
    assert edges("--test") >= edges() | {("left", "app")}


def test_svg_keeps_a_summary_as_text_and_marks_what_is_provided(ask, tmp_path):
    require_program("dot")
    ask("graph", "-o", "out/graph.svg")
    groups = ElementTree.parse(tmp_path / "out/graph.svg").iterfind(".//{*}g[@class='node']")
    nodes = {group.findtext("{*}title"): group for group in groups}
    assert nodes.keys() == {*COMPONENTS, "kit"}
    assert nodes["low"].find(".//{*}a").get("{http://www.w3.org/1999/xlink}title") == SUMMARY
    dashed = [name for name, g in nodes.items() if g.find(".//*[@stroke-dasharray]") is not None]
    assert dashed == ["kit"]


def test_svg_without_graphviz_names_the_package(ask):
    assert "graphviz" in ask("graph", "--format", "svg", env={"PATH": "/none"}, status=3).stderr


def test_mermaid_uses_no_name_as_an_id(ask):
    lines = ask("graph", "end", "low", "--format", "mermaid").stdout.splitlines()
    assert lines[2:] == [
        '  n0["end<br>1"]',
        '  n1["kit<br>from the distribution"]:::provided',
        '  n2["low<br>1"]',
        "  n2 --> n1",
    ]


def test_an_output_that_cannot_be_written_is_bad_input(ask):
    assert "cannot write" in ask("graph", "-o", "src/file/graph.dot", status=2).stderr
