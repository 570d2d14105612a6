"""What `report` makes of a cache."""

import json
import re
import time

import pytest
from support.cli import rocstack
from support.graphs import write_graph
from support.records import Records

from rocstack.util.files import remove_tree
from rocstack.util.keys import METHOD

pytestmark = pytest.mark.tools


class Site:
    def __init__(self, folder):
        self.folder = folder
        low = {"build-depends": ["bc", "xxd"]}
        write_graph(folder, {"low": low, "mid": ["low", "base"], "top": ["mid"]}, provided=["base"])
        self.records = Records(folder / "cache", folder, "demo")

    def report(self, *arguments):
        env = {"ROCSTACK_CACHE_DIR": self.folder / "cache"}
        arguments = ("report", "--graph", "demo", "--json", *arguments)
        self.result = rocstack(*arguments, env=env, cwd=self.folder)
        self.html = (self.folder / "rocstack-report.html").read_text()
        return {name: entry["status"] for name, entry in self.result.json["components"].items()}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_without_a_cache_none_is_made(tmp_path):
    result = rocstack("report", "-o", "-", env={"ROCSTACK_CACHE_DIR": tmp_path / "none"})
    assert result.stdout.startswith("<!doctype html>") and "Nothing is built yet" in result.stdout
    assert not (tmp_path / "none").exists()


def test_a_failure_blocks_what_needs_it(site):
    site.records.built("low")
    site.records.failed("mid", "step 1 failed", "a\nb\n")
    assert site.report() == {"base": "provided", "low": "built", "mid": "failed", "top": "blocked"}
    assert str(site.folder) not in site.html
    assert list(site.report("low")) == ["low"]


def test_after_a_good_night_and_a_bad_one_the_page_says_what_is_blocked_and_since_when(site):
    for name in ("low", "mid", "top"):
        site.records.built(name)
        site.records.derived(name)
    before = time.time()
    site.records.failed("low", "step 1 failed", "a\nb\n")
    found = site.report()
    assert (found["low"], found["mid"], found["top"]) == ("failed", "blocked", "blocked")
    failed_at = site.result.json["components"]["low"]["failed_at"]
    assert before <= failed_at <= time.time()
    assert time.strftime("failed at %Y-%m-%d %H:%M UTC", time.gmtime(failed_at)) in site.html
    assert site.result.json["components"]["low"]["blocks"] == ["mid", "top"]
    site.records.built("low")
    assert set(site.report().values()) == {"provided", "verified"}


def test_the_manifest_counts_as_it_is_now(site):
    site.records.built("low")
    site.records.derived("low", unused=["bc"], added=["flex"])
    assert site.report()["low"] == "mismatch"
    assert "lacks flex; does not need bc" in site.html
    path = site.folder / "components/low.yaml"
    edits = {"verified": ["flex", "xxd"], "mismatch": ["flex"], "unbuilt": ["flex", "m4", "xxd"]}
    for status, declared in edits.items():
        path.write_text(json.dumps(json.loads(path.read_text()) | {"build-depends": declared}))
        assert site.report()["low"] == status


def test_what_is_out_of_date_says_so(site):
    site.records.built("low")
    (site.folder / "src/file").write_text("edited")
    assert site.report()["low"] == "unbuilt" and "of another source or recipe" in site.html
    (site.folder / "src/file").write_text("")
    remove_tree(site.folder / "cache/builds")
    assert site.report()["low"] == "unbuilt" and "has left the cache" in site.html


def test_the_page_claims_no_more_than_was_run(site):
    site.records.built("low")
    crash = {"check": "crashed", "message": "the result was not checked: killed"}
    because = {"bc": "the archive varies"}
    site.records.derived(
        "low", undecided=["bc"], undecided_because=because, confirmation="none", checks=[crash]
    )
    assert site.report()["low"] == "verified"
    for words in (
        "undecided: bc",
        "the archive varies",
        "Built once",
        "its result was not checked",
    ):
        assert words in site.html
    assert "same output" not in site.html and "bit for bit" not in site.html


@pytest.mark.parametrize(
    "damage", ["{", json.dumps({"format": 1, "method": METHOD, "failure": "text"})]
)
def test_a_damaged_record_costs_only_its_component(site, damage):
    site.records.built("low")
    site.records.built("mid")
    (path,) = site.records.cache.path("results", site.records.journal.recipe_key("mid")).iterdir()
    path.write_text(damage)
    found = site.report()
    assert (found["low"], found["mid"]) == ("built", "unbuilt")
    assert "record of mid is damaged" in site.result.stderr


def test_no_file_outside_the_cache_gets_in(site):
    (site.folder / "private").write_text("error: private words")
    for log in (site.folder / "private", site.folder / "cache/../private"):
        site.records.failed("low", "m", "", path=log)
        assert site.report()["low"] == "failed" and "private words" not in site.html


def test_a_huge_log_makes_a_small_page(site):
    warnings = "".join(f"a.c:{n}: warning: {'x' * 500}\n" for n in range(3000))
    site.records.built("low", log=f"error: {'y' * 3_000_000}\n{warnings}")
    site.report()
    assert (
        len(site.html) < 100_000 and "16 of 3001 lines. Similar lines left out: 2985." in site.html
    )


def test_a_command_in_the_report_repeats_the_graph_and_the_container(site):
    site.report("--container", "debian-sid")
    assert "<code>rocstack derive low --graph demo --container debian-sid</code>" in site.html


def test_the_report_shows_what_real_builds_left(project, tmp_path):
    install = (
        'git describe || :; mkdir -p "$DESTDIR/usr/share" && echo a | xxd >"$DESTDIR/usr/share/hex"'
    )
    project.component("good", build_depends=["bc", "xxd"], steps=[install])
    project.component("bad", steps=["echo 'a.c:1: error: it broke'; false"])
    project.component("empty", steps=["true"], outputs=["bin/tool"])
    copy = ("--source", f"good={project.folder}/sources/good")
    project.run("verify", "-k", "--reproducible", *copy, status=1)

    found = project.components("report", "-o", tmp_path / "report.html")

    statuses = {name: entry["status"] for name, entry in found.items()}
    assert statuses == {"good": "mismatch", "bad": "failed", "empty": "failed"}
    text = re.sub("<[^>]*>", "", (tmp_path / "report.html").read_text())
    for expected in (
        "does not need bc",
        "Warning: ",
        "git-describe",
        "xxd: not found",
        "/usr/bin/xxd",
        "gave identical files",
        "Stand-in: the source replaced by a local copy",
        "a.c:1: error: it broke",
        "nothing that matches bin/tool",
    ):
        assert expected in text
