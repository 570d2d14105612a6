"""All that a release stored still opens, is marked with a true reason, and is made again."""

import json
import shutil
from pathlib import Path

import pytest

from rocstack.catalog.lock import read_lock

pytestmark = pytest.mark.xdist_group("released")
OLDER = "an older method"
FAULTS = {1: "whose compiler cache could reuse", 2: "which could replay a wrong output"}


def test_its_derivation_is_shown_whole_and_never_as_current(left):
    project, origin = left.project, f"{OLDER}, {FAULTS[left.method]}"
    assert origin in project.run("why", "demo", "xxd").stdout
    why, then = project.run("why", "demo", "xxd", "--json").json, left.documents["why"]
    assert (why["current"], why["method"]) == (False, left.method)
    assert why["witness"].items() >= then["witness"].items() and why["files"] == then["files"]
    assert Path(why["witness"]["log"]).is_file()
    assert project.components("status") == {"demo": "derived (older method)"}
    shown = project.components("report", "-o", left.top / "page")["demo"]
    assert (shown["status"], shown["older_method"]) == ("older", True)
    page = (left.top / "page").read_text()
    assert origin in page and "Without it the output changes" in page and "bit for bit" not in page
    assert origin in project.components("build", "--dry-run")["demo"]["reasons"][0]

    # The audit is of a source package with the same name, and would answer instead.
    shutil.rmtree(project.cache / "audits", ignore_errors=True)
    (project.folder / "sources/demo/more").write_text("")
    assert "outdated" in project.run("why", "demo", "xxd", status=2).stderr


def test_its_status_file_and_its_prefix_open_and_are_marked(left):
    project = left.project
    (row,) = project.components("list")
    assert (row["status"], row["method"]) == ("derived (older method)", left.method)
    assert "older method" in project.run("prefix", "list").stdout
    assert project.run("prefix", "list", "--json").json["prefixes"][0]["older_method"] == ["demo"]
    assert project.run("prefix", "run", "default", "--", "demo").stdout == "64656d6f\n"


def test_its_lock_opens_whole_and_fits_its_project(left):
    path = shutil.copy(left.top / "test.lock", left.project.folder / "graphs")
    lock, stored = read_lock(Path(path)), json.loads(Path(path).read_text())
    assert stored["format"] == left.method and "xxd" in lock.packages
    assert [lock.sources, lock.base, lock.packages] == [
        stored[table] for table in ("sources", "base", "packages")
    ]
    assert left.project.run("check", "--json").json["problems"] == []


def test_its_cache_verifies_whole_and_its_dead_entries_can_be_pruned(left):
    project = left.project
    # With the shared locks, any other test's build would keep `prune` out.
    (project.cache / "locks").unlink()
    assert project.run("cache", "verify", "--json").json["damaged"] == []
    removed = project.run("cache", "prune", "--outdated", "--json").json["removed"]
    assert {name.partition("/")[0] for name in removed} >= {"builds", "packages", "references"}
    assert not list(project.cache.glob("builds/*"))
    assert "demo needs xxd" in project.run("why", "demo", "xxd").stdout
    (stored,) = project.cache.glob("sources/*/tree/demo.c")
    stored.write_text("damaged")
    (damage,) = project.run("cache", "verify", "--json", status=1).json["damaged"]
    assert damage["area"] == "sources"


def test_an_audit_is_shown_as_outdated_and_unsaved_edits_can_still_be_saved(unpack):
    project = unpack("55bc5bd").project
    why = project.run("why", "src:demo", "xxd", "--json").json
    assert (why["current"], why["method"]) == (False, 2) and FAULTS[2] in why["outdated"]
    assert "xxd: not found" in why["witness"]["evidence"]
    assert "+right" in project.run("patch", "broken", "--graph", "broken", "--dry-run").stdout


def test_all_is_made_again_with_one_line_that_says_why(remade):
    results = {name: result.json for name, result in remade.results.items()}
    lines = {name: result.stderr.count(OLDER) for name, result in remade.results.items()}
    assert lines == dict.fromkeys(lines, 0) | {"derive": 1}
    assert results["status"]["components"] == {"demo": "derived"} and results["why"]["current"]
    installed = results["prefix install"]
    assert (installed["generation"], installed["older_method"]) == (2, [])
    if "audit" in results:
        assert remade.project.run("why", "src:demo", "xxd", "--json").json["current"]

    # Neither the cache nor the shared cache has served the old build.
    old, new = (each["build"]["components"]["demo"]["key"] for each in (remade.documents, results))
    pruned = remade.project.run("cache", "prune", "--outdated", "--dry-run", "--json").json
    assert f"builds/{old}" in pruned["removed"] and f"builds/{new}" not in pruned["removed"]
