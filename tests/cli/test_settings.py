"""Settings files, and the options that a suggested command repeats."""

import json

import pytest
from click import Context
from support.cli import write_files

from rocstack.cli import main
from rocstack.cli.terminal.suggested import Suggestions


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)

    def document(*words, status=0):
        assert main.run([*words, "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return document


def settings(folder, *, user="", project=""):
    files = {"config/rocstack/settings.yaml": user, "rocstack.yaml": project}
    write_files(folder, {name: f"schema: 1\n{text}\n" for name, text in files.items() if text})


def test_an_option_wins_over_the_project_and_the_project_over_the_user(run, tmp_path):
    orders = {name: run("order", "--graph", name) for name in ("sid", "nvidia", "rocm-4.5")}
    settings(tmp_path, user="graph: sid")
    assert run("order") == orders["sid"]
    settings(tmp_path, project="graph: nvidia")
    assert run("order") == orders["nvidia"] != orders["sid"]
    assert run("order", "--graph", "rocm-4.5") == orders["rocm-4.5"]
    assert run("--graph", "rocm-4.5", "order") == orders["rocm-4.5"]


def test_a_list_of_targets_reaches_the_recipe(run, tmp_path):
    settings(tmp_path, project="graph: trixie-libraries\ngpu: [gfx90a, gfx942]")
    assert "gfx90a;gfx942" in json.dumps(run("show", "rocrand"))


def test_a_setting_does_not_reach_an_option_that_only_has_the_same_name(run, tmp_path):
    settings(tmp_path, project="gpu: gfx942")
    assert "gfx942" in json.dumps(run("inspect", ".", "--gpu", "gfx942"))
    assert "gfx942" not in json.dumps(run("inspect", "."))


def test_the_cache_folder_is_relative_to_the_file_and_yields_to_the_variable(
    run, tmp_path, monkeypatch
):
    settings(tmp_path, user="cache-dir: big")
    monkeypatch.setenv("ROCSTACK_CACHE_DIR", str(tmp_path / "set"))
    assert run("cache")["folder"] == str(tmp_path / "set")
    monkeypatch.setenv("ROCSTACK_CACHE_DIR", "")
    assert run("cache")["folder"] == str(tmp_path / "config/rocstack/big")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("job: 4", "did you mean 'jobs'"),
        ("jobs: 0", "a number of cores"),
        ("memory: lots", "512M"),
        ("shared-cache: https://example.org/cache", "a project cannot set"),
    ],
)
def test_a_bad_setting_is_reported_with_its_line(line, said, run, tmp_path):
    settings(tmp_path, project=line)
    error = run("order", status=2)["error"]
    assert error["message"].startswith("rocstack.yaml:2: ")
    assert said in error["message"] + error["hint"]


def test_a_file_without_a_schema_is_told_the_line_to_add(run, tmp_path):
    (tmp_path / "rocstack.yaml").write_text("graph: sid\n")
    assert run("order", status=2)["error"]["hint"] == "add the line 'schema: 1'"


def test_a_suggested_command_repeats_the_project_the_graph_and_the_container(run, tmp_path):
    (tmp_path / "my stack").mkdir()
    given = ["--graph", "sid", "--container", "debian-trixie"]
    hint = run("-C", "my stack", "why", "rocr", "xxd", *given, status=2)["error"]["hint"]
    assert f"""'rocstack -C "my stack" derive rocr-runtime {" ".join(given)}'""" in hint


def test_a_suggested_command_gets_no_option_that_it_lacks_or_has():
    complete = Suggestions(Context(main.cli), given={"--graph": "sid"}).complete
    for whole in ("'rocstack cache prune'", "'rocstack list --graph nvidia'", "'rocstack is'"):
        assert complete(whole) == whole
    assert complete("'rocstack shell a -- ls'") == "'rocstack shell a --graph sid -- ls'"
