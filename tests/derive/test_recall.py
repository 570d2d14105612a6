"""Which stored results count for a component as it stands now."""

import json
from dataclasses import replace

import pytest
from support.cli import rocstack, write_files
from support.graphs import write_graph
from support.records import Records

from rocstack.derive.recall import Recall
from rocstack.model.derivation import Witness

pytestmark = pytest.mark.tools

COMPONENTS = {"low": {"build-depends": ["m4"]}, "app": {"needs": ["low"]}}
COMPONENTS["app"]["build-depends"] = ["bc", "xxd"]


class Derived:
    """A project in which `app` needs low and xxd, and lists bc in vain."""

    def __init__(self, folder):
        self.folder, self.cache = folder / "project", folder / "cache"
        write_graph(self.folder, COMPONENTS)
        records = self.records()
        records.built("low")
        records.built("app")
        self.derivation = records.derived("app", unused=["bc"], versions={"xxd": "1"})

    def records(self):
        return Records(self.cache, self.folder, "demo")

    def edit(self, name, keys):
        path = self.folder / f"components/{name}.yaml"
        path.write_text(json.dumps(json.loads(path.read_text()) | keys))

    def known(self):
        records = self.records()
        return Recall(records.machine, records.stack).known("app")

    def why(self, *arguments, status=0):
        env = {"ROCSTACK_CACHE_DIR": self.cache}
        command = ("-C", self.folder, "why", "--graph", "demo", "app", *arguments)
        return rocstack(*command, env=env, status=status)


@pytest.fixture
def derived(tmp_path):
    return Derived(tmp_path)


def test_a_derivation_stays_current_when_its_advice_is_followed(derived):
    assert (derived.known().derivation, derived.known().is_derived) == (derived.derivation, False)
    derived.edit("app", {"build-depends": ["xxd"]})
    assert (derived.known().derivation, derived.known().is_derived) == (derived.derivation, True)


@pytest.mark.parametrize(
    ("name", "keys", "reason"),
    [
        ("app", {"steps": ["false"]}, "another source or recipe"),
        ("app", {"env": {"CFLAGS": "-O3"}}, "another source or recipe"),
        ("app", {"build-depends": ["bc", "xxd", "flex"]}, "lists have changed"),
        ("app", {"build-depends": ["bc", "xxd (>= 99)"]}, "lists have changed"),
        ("app", {"build-conflicts": ["gawk"]}, "lists have changed"),
        ("low", {"steps": ["false"]}, "low has changed"),
        ("low", {"build-depends": []}, "low has changed"),
    ],
)
def test_an_edit_that_could_change_the_result_outdates_it(derived, name, keys, reason):
    derived.edit(name, keys)
    known = derived.known()
    assert (known.derivation, known.build) == (None, None)
    assert reason in known.outdated


@pytest.mark.parametrize(("output", "is_current"), [("", True), ("other", False)])
def test_a_dependency_with_other_lists_counts_by_its_output(derived, output, is_current):
    derived.edit("low", {"build-depends": []})
    derived.records().built("low", output=output)
    assert (derived.known().derivation is not None) == is_current


def test_a_later_build_with_newer_packages_outdates_the_derivation(derived):
    derived.records().built("app", packages={"xxd": "2"})
    known = derived.known()
    assert known.build and not known.derivation and "another version of xxd" in known.outdated


def test_dropping_an_entry_that_changes_the_output_is_another_reference(derived):
    records = derived.records()
    records.built("app")
    witnesses = {**derived.derivation.witnesses, "xxd": Witness("changes-output", "differs: /a")}
    records.derived("app", unused=["bc"], witnesses=witnesses)
    derived.edit("app", {"build-depends": ["bc"]})
    assert derived.known().derivation is None


def test_the_derivation_from_todays_lists_is_preferred_to_a_newer_one(derived):
    derived.edit("app", {"build-depends": ["bc", "xxd", "flex"]})
    records = derived.records()
    records.built("app")
    records.derived("app", unused=["bc", "flex"])
    derived.edit("app", {"build-depends": ["bc", "xxd"]})
    assert derived.known().derivation == derived.derivation


def test_another_project_with_the_same_names_shows_nothing(derived, tmp_path):
    derived.folder = write_files(write_graph(tmp_path / "other", COMPONENTS), {"src/file": "new"})
    known = derived.known()
    assert (known.derivation, known.run, known.outdated) == (None, None, None)


def test_why_answers_for_the_source_that_is_named(derived, tmp_path):
    answer = derived.why("xxd", "--json").json
    assert (answer["verdict"], answer["current"]) == ("needed", True)
    assert (answer["witness"]["cause"], answer["confirmation"]) == ("named", "replayed")
    other = write_files(tmp_path / "other", {"file": "new"})
    assert "outdated" in derived.why("xxd", "--source", f"app={other}", status=2).stderr


def test_why_finds_the_result_for_the_commit_that_the_lock_pins(derived):
    source = {"git": "https://example.org/app.git", "ref": "main"}
    derived.edit("app", {"versions": {"1": {"source": source}}})

    def pin(commit):
        lock = {"format": 1, "suite": "debian trixie", "architecture": "amd64", "relations": []}
        lock |= {"sources": {"app": source | {"commit": commit}}, "base": {}, "packages": {}}
        write_files(derived.folder, {"graphs/demo.lock": json.dumps(lock)})

    derived.why("xxd", status=2)
    pin("a" * 40)
    records = derived.records()
    records.built("app")
    records.derived("app")
    assert "app needs xxd" in derived.why("xxd").stdout
    pin("b" * 40)
    derived.why("xxd", status=2)


def test_why_says_what_is_undecided_and_what_was_never_compared(derived):
    records = derived.records()
    records.built("app")
    told = replace(derived.derivation, confirmation="none", test_only=["bc"], witnesses={})
    told = replace(told, undecided=["low", "xxd"], undecided_because={"xxd": "it is flaky"})
    records.journal.note_derivation(records.stack.nodes["app"], told, records.builds["app"].key)
    assert "undecided, so it stays: it is flaky" in derived.why("xxd").stdout
    assert derived.why("low", "--json").json["verdict"] == "undecided"
    unused = derived.why("bc").stdout
    assert "Its tests use it" in unused and "Built once" in unused and "the same" not in unused


def test_why_makes_no_cache_folder(derived, tmp_path):
    derived.cache = tmp_path / "none"
    hint = derived.why("xxd", status=2).stderr.partition("first run 'rocstack -C ")[2]
    assert " derive app --graph demo'" in hint
    assert not derived.cache.exists()
