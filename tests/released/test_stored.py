"""All that the first release stored still opens, is marked, and is made again before use."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.xdist_group("released")
OLDER = "an older method"


def printed(program):
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


def payload_in_package(package, folder):
    subprocess.run(["dpkg-deb", "-x", package, folder], check=True)
    return printed(folder / "usr/bin/second")


def test_the_release_really_stored_and_shipped_a_miscompiled_program(left):
    assert printed(Path(left.documents["install"]["path"]) / "bin/second") == "first"


def test_its_derivation_is_shown_as_older_and_never_as_current(left, tmp_path):
    project = left.copy()
    why = project.run("why", "demo", "xxd")
    assert "demo needs xxd" in why.stdout and OLDER in why.stdout
    assert project.run("why", "demo", "xxd", "--json").json["current"] is False
    assert project.components("status") == {"demo": "derived (older method)"}
    shown = project.components("report", "-o", tmp_path / "page")["demo"]
    assert (shown["status"], shown["older_method"]) == ("older", True)
    page = (tmp_path / "page").read_text()
    assert OLDER in page and "xxd: not found" in page and "bit for bit" not in page


def test_its_derivation_is_not_shown_for_another_source(left):
    project = left.copy()
    (project.folder / "sources/demo/more").write_text("")
    assert "outdated" in project.run("why", "demo", "xxd", status=2).stderr


def test_its_status_file_and_its_prefix_open_and_are_marked(left):
    project = left.copy()
    (row,) = project.components("list")
    assert (row["status"], row["method"]) == ("derived (older method)", 1)
    assert "older method" in project.run("prefix", "list").stdout
    assert project.run("prefix", "list", "--json").json["prefixes"][0]["older_method"] == ["demo"]
    assert project.run("prefix", "run", "default", "--", "first").stdout == "first"


def test_its_cache_verifies_whole_and_its_dead_entries_can_be_pruned(left):
    project = left.copy()
    # With the shared locks, any other test's build would keep `prune` out.
    (project.cache / "locks").unlink()
    assert project.run("cache", "verify", "--json").json["damaged"] == []
    removed = project.run("cache", "prune", "--outdated", "--json").json["removed"]
    assert {name.partition("/")[0] for name in removed} == {"builds", "packages", "references"}
    assert "demo needs xxd" in project.run("why", "demo", "xxd").stdout
    (stored,) = project.cache.glob("sources/*/tree/show.c")
    stored.write_text("damaged")
    (damage,) = project.run("cache", "verify", "--json", status=1).json["damaged"]
    assert damage["area"] == "sources"


def test_its_verdicts_are_made_again_with_one_line_that_says_why(remade):
    lines = {name: result.stderr.count(OLDER) for name, result in remade.results.items()}
    assert lines == dict.fromkeys(lines, 0) | {"derive": 1}
    assert remade.results["derive"].json["components"]["demo"]["witnesses"]["xxd"]["cause"]
    assert remade.results["status"].json["components"] == {"demo": "derived"}
    assert remade.results["why"].json["current"]


def test_its_miscompiled_build_is_neither_packaged_nor_installed(remade, tmp_path):
    packages = [p for p in remade.results["package"].json["packages"] if p.endswith(".deb")]
    assert payload_in_package(packages[0], tmp_path / "files") == "second"
    installed = remade.results["install"].json
    assert (installed["generation"], installed["older_method"]) == (2, [])
    assert printed(Path(installed["path"]) / "bin/second") == "second"


def test_its_build_is_served_by_neither_the_cache_nor_the_shared_cache(left, tmp_path):
    done = left.copy().run("build", "--shared-cache", left.shared, "--json")
    built = done.json["components"]["demo"]
    assert (built["status"], done.stderr.count(OLDER)) == ("built", 1)
    assert payload_in_package(built["artifacts"][0], tmp_path / "files") == "second"


def test_pruning_what_is_outdated_spares_what_was_made_again(remade):
    project = remade.project
    removed = project.run("cache", "prune", "--outdated", "--dry-run", "--json").json["removed"]
    key = remade.results["build"].json["components"]["demo"]["key"]
    assert len(removed) == 3 and not any(key in name for name in removed)
