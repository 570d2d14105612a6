"""What `--changed-since` picks, in real git checkouts."""

import json
import shutil
import subprocess

import pytest
from support.cli import rocstack, write_files
from support.graphs import write_graph
from support.needs import require_program

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import Choices, load_stack
from rocstack.verify.touched import touched_since

pytestmark = pytest.mark.tools

ALL = {"low", "mid", "top", "apart"}


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def commit(folder):
    require_program("git")
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "state")


def edit(path, **keys):
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


def touched(folder, revision="HEAD", choices=None):
    files, choices = CatalogFiles(folder), choices or Choices()
    return touched_since(files, load_stack(files, "demo", choices), choices, revision)


@pytest.fixture
def checkout(tmp_path):
    """The project lies in a folder of the checkout, as it may in a packaging repository."""
    folder = tmp_path / "a checkout" / "stäck"
    own_source = {"versions": {"1": {"source": {"path": "../apart"}}}}
    mid = {"needs": ["low", "base"], "patches": ["fix.patch"]}
    components = {"low": [], "mid": mid, "top": ["mid"], "apart": own_source}
    write_graph(folder, components, provided=["base"])
    write_files(folder, {"components/fix.patch": "one", "apart/file": "", ".gitignore": "*.o"})
    commit(folder.parent)
    return folder


def test_a_manifest_reaches_its_dependents(checkout):
    edit(checkout / "components/mid.yaml", **{"build-depends": ["bc"]})
    expected = {"mid": "changed: build-depends", "top": "needs mid"}
    assert touched(checkout) == expected
    commit(checkout.parent)
    assert touched(checkout) == {}
    assert touched(checkout, "HEAD~1") == expected


def test_what_changes_no_build_does_not_count(checkout):
    low = checkout / "components/low.yaml"
    versions = json.loads(low.read_text())["versions"] | {"2": {"source": {"path": "../apart"}}}
    edit(low, summary="New words", versions=versions)
    for path in (low, checkout / "graphs/demo.yaml"):
        path.write_text("# a comment\n" + path.read_text())
    (checkout / "components/top.yaml").rename(checkout / "components/top.yml")
    write_files(checkout, {"README": "text", "apart/ignored.o": ""})
    assert touched(checkout) == {}


def test_a_changed_patch_reaches_its_component_and_the_dependents(checkout):
    (checkout / "components/fix.patch").write_text("two")
    assert touched(checkout) == {"mid": "changed: stäck/components/fix.patch", "top": "needs mid"}


def test_a_patch_that_is_gone(checkout):
    (checkout / "components/fix.patch").unlink()
    edit(checkout / "components/mid.yaml", patches=[])
    assert set(touched(checkout)) == {"mid", "top"}


@pytest.mark.parametrize("change", ["untracked", "deleted", "moved out"])
def test_a_changed_local_source_reaches_its_component(checkout, change):
    if change == "untracked":
        (checkout / "apart/new\nfile.c").touch()
    elif change == "deleted":
        (checkout / "apart/file").unlink()
    else:
        git(checkout, "mv", "apart/file", "file")
    assert set(touched(checkout)) == {"apart"}


@pytest.mark.parametrize("place", ["../../outside", "ignored.o"])
def test_a_source_that_git_does_not_watch_always_counts(checkout, place):
    write_files(checkout / place, {"file": ""})
    edit(checkout / "components/apart.yaml", versions={"1": {"source": {"path": f"../{place}"}}})
    commit(checkout.parent)
    assert touched(checkout)["apart"].startswith("git cannot tell")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"base": {"from": "distro", "packages": ["other"]}}, {"mid", "top"}),
        ({"base": {"from": "distro", "packages": ["libbase-dev"], "env": {"A": "1"}}}, ALL),
        ({"low": {"from": "distro", "packages": ["liblow-dev"]}}, {"mid", "top"}),
    ],
)
def test_a_changed_entry_of_the_graph_reaches_its_component(checkout, entry, expected):
    graph = checkout / "graphs/demo.yaml"
    edit(graph, components=json.loads(graph.read_text())["components"] | entry)
    assert set(touched(checkout)) == expected


def test_a_component_that_only_the_command_line_builds(checkout):
    graph = checkout / "graphs/demo.yaml"
    provided = {"apart": {"from": "distro", "version": "1", "packages": ["libapart-dev"]}}
    edit(graph, components=json.loads(graph.read_text())["components"] | provided)
    commit(checkout.parent)
    edit(checkout / "components/apart.yaml", steps=["false"])
    assert touched(checkout) == {}
    assert touched(checkout, choices=Choices(build=("apart",))) == {"apart": "changed: steps"}


def test_a_setting_of_the_graph_reaches_everything(checkout):
    edit(checkout / "graphs/demo.yaml", prefix="/opt/rocm")
    assert touched(checkout) == dict.fromkeys(ALL, "changed for the whole graph: prefix")


def test_a_container_laid_over_the_shipped_one_and_taken_away_again(checkout):
    own = {"schema": 1, "distribution": "debian", "suite": "trixie", "areas": ["main", "contrib"]}
    write_files(checkout, {"containers/debian-trixie.yaml": json.dumps(own)})
    assert set(touched(checkout)) == ALL
    commit(checkout.parent)
    shutil.rmtree(checkout / "containers")
    assert set(touched(checkout)) == ALL


@pytest.mark.parametrize("name", ["graphs/demo.yaml", "components/low.yaml"])
def test_a_file_that_was_broken_then_counts(checkout, name):
    good = (checkout / name).read_text()
    (checkout / name).write_text("{")
    commit(checkout.parent)
    (checkout / name).write_text(good)
    assert set(touched(checkout)) >= {"low", "mid", "top"}


@pytest.mark.parametrize("revision", ["nowhere", "--output=x", "", "HEAD..HEAD", "^HEAD"])
def test_a_bad_revision_is_bad_usage(checkout, revision):
    arguments = ("-C", checkout, "verify", "--graph", "demo", f"--changed-since={revision}")
    assert "has no commit" in rocstack(*arguments, "--json", status=2).json["error"]["message"]


def test_no_checkout_is_bad_usage(tmp_path):
    require_program("git")
    env = {"GIT_CEILING_DIRECTORIES": tmp_path.parent}
    result = rocstack("-C", tmp_path, "verify", "--changed-since", "HEAD", env=env, status=2)
    assert "not in a git checkout" in result.stderr


def test_only_what_changed_is_built(project, tmp_path):
    project.component("edited", steps=["true"])
    project.component("broken", steps=["false"])
    project.run("order")
    commit(project.folder)
    nothing = project.run("verify", "--changed-since", "HEAD", "--json").json
    assert nothing == {"components": {}, "changed": {}, "unchanged": ["edited", "broken"]}

    project.component("edited", steps=['mkdir -p "$DESTDIR/usr" && touch "$DESTDIR/usr/file"'])
    result = project.run("verify", "--changed-since", "HEAD")

    assert "checking edited (changed: steps)" in result.stderr
    assert "skipped  broken: unchanged since HEAD" in result.stdout
    assert result.stdout.endswith("1 passed, 1 not checked\n")
