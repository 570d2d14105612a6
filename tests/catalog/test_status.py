"""Status files, and what `list` and `show` make of them."""

import json

import pytest
from support.cli import rocstack, write_files
from support.graphs import write_graph

from rocstack import api
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_stack
from rocstack.catalog.status import (
    BUILT,
    DERIVED,
    NOT_BUILT,
    STAND_IN,
    Status,
    graph_status,
    recorded_statuses,
    write_statuses,
)

VERSIONS = {version: {"source": {"path": "../src"}} for version in ("1", "2")}


@pytest.fixture
def folder(tmp_path):
    write_graph(tmp_path, {"low": {"versions": VERSIONS}, "app": ["low"]})
    graph = {"schema": 1, "container": "debian-sid", "components": {"low": "2"}}
    return write_files(tmp_path, {"graphs/next.yaml": json.dumps(graph)})


def write(folder, **statuses):
    files = CatalogFiles(folder)
    write_statuses(files, load_stack(files, "demo"), statuses)


def read(folder):
    files = CatalogFiles(folder)
    return list(map(str, recorded_statuses(files, load_stack(files, "demo")).values()))


def edit(folder, name, keys):
    path = folder / f"components/{name}.yaml"
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


@pytest.mark.parametrize(
    ("name", "keys", "left"),
    [
        ("app", {"summary": "Other words"}, [BUILT, DERIVED]),
        ("app", {"build-depends": ["bc"]}, [BUILT, NOT_BUILT]),
        ("app", {"extra-sources": {"more": {"path": "../src"}}}, [BUILT, NOT_BUILT]),
        ("app", {"stand-in": "a copy"}, [BUILT, NOT_BUILT]),
        ("app", {"versions": {"1": {"source": {"path": "../gone"}}}}, [BUILT, NOT_BUILT]),
        ("low", {"steps": ["false"]}, [NOT_BUILT, NOT_BUILT]),
    ],
)
def test_a_status_lapses_with_any_input_of_the_recipe(folder, name, keys, left):
    write(folder, low=Status(BUILT), app=Status(DERIVED))
    edit(folder, name, keys)
    assert read(folder) == left


def test_a_status_lapses_when_a_local_source_is_edited_but_not_when_it_is_moved(folder):
    write(folder, low=Status(BUILT), app=Status(DERIVED))
    folder = folder.rename(folder.with_name(f"{folder.name}-moved"))
    assert read(folder) == [BUILT, DERIVED]
    write_files(folder, {"src/file": "edited"})
    assert read(folder) == [NOT_BUILT, NOT_BUILT]


@pytest.mark.parametrize(("source", "shown"), [("low/more", [STAND_IN, DERIVED]), ("low", [])])
def test_only_a_stand_in_for_an_extra_source_goes_on_the_manifests_record(folder, source, shown):
    edit(folder, "low", {"extra-sources": {"more": {"path": "../src"}}})
    write_files(folder, {"other/file": "a substitute"})
    stack = api.load("demo", folder, sources={source: folder / "other"})
    write_statuses(CatalogFiles(folder), stack, {"low": Status(STAND_IN), "app": Status(DERIVED)})
    assert read(folder) == (shown or [NOT_BUILT, NOT_BUILT])


def test_an_entry_of_an_older_method_stays_marked_until_it_is_made_again(folder):
    write(folder, low=Status(DERIVED, 1), app=Status(DERIVED, 1))
    write(folder, low=Status(BUILT), app=Status(NOT_BUILT))
    assert read(folder) == [BUILT, "derived (older method)"]


def test_an_older_method_ranks_below_todays():
    older = Status(DERIVED, 1)
    assert graph_status({"a": Status(STAND_IN), "b": older}) == older
    assert graph_status({"a": Status(NOT_BUILT), "b": older}) == Status(NOT_BUILT)


def test_list_and_show_name_another_version_that_was_built(folder):
    write(folder, low=Status(DERIVED), app=Status(NOT_BUILT))
    there = ("-C", folder, "--graph", "next")
    assert "not built (built at 1)" in rocstack(*there, "list").stdout
    assert "not built (built at 1)" in rocstack(*there, "show", "low").stdout
    (row,) = rocstack(*there, "list", "--json").json["components"]
    assert row["status"] == NOT_BUILT
    assert row["built_at"] == [{"version": "1", "graph": "demo", "status": DERIVED}]
    edit(folder, "low", {"steps": ["false"]})
    assert rocstack(*there, "show", "low", "--json").json["built_at"] == []
