"""`--source NAME=REPO@REV`, extra sources in the main one's folders, and `git describe`."""

import subprocess

import pytest
from support.cli import write_files
from support.git import commit, git

from rocstack import api
from rocstack.catalog.lock import pin_of
from rocstack.execution.machine import Machine, Settings
from rocstack.model.recipe import recipe_for
from rocstack.sources import revisions
from rocstack.sources.assembly import assembled_tree
from rocstack.sources.revisions import RevisionChoice, revision_choice
from rocstack.util.errors import InputError, MachineError
from rocstack.util.reporter import Reporter

pytestmark = pytest.mark.tools


@pytest.fixture
def history(tmp_path, monkeypatch):
    """The commits of ./re@po: the first is tagged v2.0, and the second is on the branch fix/it."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "re@po"
    hashes = [commit(folder, {"sub/file": str(number)}) for number in range(3)]
    git(folder, "tag", "-am", "Release", "v2.0", hashes[0])
    git(folder, "branch", "fix/it", hashes[1])
    return hashes


def stack_of(folder, keys="", source="{path: ../src}", **choices):
    files = {
        "src/README": "main",
        "components/demo.yaml": f"schema: 1\n{keys}\nversions: {{1: {{source: {source}}}}}\n",
        "graphs/g.yaml": "schema: 1\ncontainer: debian-trixie\ncomponents: {demo: 1}\n",
    }
    return api.load("g", write_files(folder, files), **choices)


def tree_of(stack):
    machine = Machine(Settings(), Reporter())
    recipe = recipe_for(stack.nodes["demo"], stack)
    return assembled_tree(machine.cache, machine.sources(stack.container), recipe)


@pytest.mark.parametrize(
    ("text", "repository", "revision"),
    [
        ("https://me@example.org/a/b.git@fix/it", "https://me@example.org/a/b.git", "fix/it"),
        ("git@example.org:a/b.git@v1", "git@example.org:a/b.git", "v1"),
        ("@1a2b3c4", "", "1a2b3c4"),
    ],
)
def test_a_login_is_not_taken_for_a_revision(text, repository, revision):
    assert revision_choice(text) == RevisionChoice(repository, revision)


def test_a_source_is_taken_at_a_short_hash_a_branch_or_a_tag(history, tmp_path):
    for revision, number in ((history[1][:7], 1), ("fix/it", 1), ("v2.0", 0), ("HEAD", 2)):
        stack = stack_of(tmp_path, sources={"demo": f"re@po@{revision}"})
        assert stack.nodes["demo"].source.commit == history[number]
        assert (tree_of(stack) / "sub/file").read_text() == str(number)
    assert "local" in pin_of(stack.nodes["demo"].source)
    assert not (tree_of(stack) / ".git").exists()


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("re@po@nope", "has no commit, branch or tag 'nope'"),
        ("re@po@--all", "cannot be a revision"),
        ("re@po/sub@v2.0", "only a folder of the repository"),
        ("src@v2.0", "is not a git repository"),
        ("gone@v2.0", "no folder gone"),
    ],
)
def test_a_wrong_revision_is_explained(history, tmp_path, place, message):
    with pytest.raises(InputError, match=message):
        stack_of(tmp_path, sources={"demo": place})


def test_a_servers_short_hash_is_found_in_its_history_and_remembered(
    history, tmp_path, monkeypatch
):
    url = "https://example.invalid/repo"
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.file://{tmp_path}/re@po.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", url)
    git(tmp_path / "re@po", "config", "uploadpack.allowFilter", "true")

    def find(revision, offline=False):
        return revisions.find_commit(url, revision, describe=True, offline=offline)

    second = revisions.Commit(history[1], f"v2.0-1-g{history[1][:7]}")
    with pytest.raises(MachineError):
        find(history[1][:8], offline=True)
    assert find(history[1][:8]) == find("fix/it") == find("fix/it", offline=True) == second
    assert find("v2.0") == revisions.Commit(history[0], "v2.0")
    git(tmp_path / "re@po", "branch", "-f", "fix/it", history[2])
    assert find("fix/it").hash == history[2]
    for unknown in ("nope", "abcdef12"):
        with pytest.raises(InputError, match="has no commit"):
            find(unknown)


@pytest.mark.parametrize("revision", ["v2.0", "main"])
def test_git_says_of_a_chosen_commit_what_it_says_in_the_checkout(history, tmp_path, revision):
    stack = stack_of(tmp_path, "build-depends: [git]", sources={"demo": f"re@po@{revision}"})
    git(tmp_path / "re@po", "checkout", "-q", revision)
    for question in ("describe", "describe --dirty --long --match v*", "rev-parse HEAD"):
        assert git(tree_of(stack), *question.split()) == git(tmp_path / "re@po", *question.split())
    assert git(tree_of(stack), "log", "-1", "--format=%H") == stack.nodes["demo"].source.commit


@pytest.mark.parametrize("described", ["2.0.0", "release/6.4-12-g1a2b3c4d5"])
def test_git_describe_prints_what_the_manifest_says(tmp_path, described):
    tree = tree_of(stack_of(tmp_path, f"git-describe: {described}"))
    assert git(tree, "describe", "--tags", "--dirty") == described
    with pytest.raises(subprocess.CalledProcessError):
        git(tree, "describe", "--match", "other*")


def test_a_manifest_names_a_repository_by_a_relative_path(history, tmp_path):
    stack = stack_of(tmp_path, source=f"{{git: ../re@po, commit: '{history[1]}'}}")
    assert (tree_of(stack) / "sub/file").read_text() == "1"
    assert pin_of(stack.nodes["demo"].source)["git"] == "../re@po"


def test_an_extra_source_replaces_its_folder_and_no_link_is_followed(tmp_path):
    write_files(tmp_path, {"src/ext/a/old": "", "extra/new": ""})
    (tmp_path / "src/out").symlink_to(tmp_path / "extra")
    keys = "extra-sources: {a: {path: ../extra, into: %s}}"
    tree = tree_of(stack_of(tmp_path, keys % "./ext/a/"))
    assert [path.name for path in (tree / "ext/a").iterdir()] == ["new"]
    assert (tree_of(stack_of(tmp_path)) / "ext/a/old").exists()
    with pytest.raises(InputError, match="the source has a link 'out'"):
        tree_of(stack_of(tmp_path, keys % "out/a"))
    for folder in ("../a", "/a", ".", ".git/hooks"):
        with pytest.raises(InputError, match=r"demo\.yaml:2: 'into' cannot be"):
            stack_of(tmp_path, keys % folder)


def test_a_build_sees_the_tag_and_a_patched_extra_source_in_its_folder(project):
    patch = "--- a/ext/a/new\n+++ b/ext/a/new\n@@ -1 +1 @@\n-extra\n+patched\n"
    write_files(project.folder, {"extra/new": "extra\n", "components/fix.patch": patch})
    project.component(
        "demo",
        build_depends=["git"],
        git_describe="2.0.0",
        extra_sources={"a": {"path": "../extra", "into": "ext/a"}},
        patches=["fix.patch"],
        steps=['install -D ext/a/new "$DESTDIR/usr/share/$(git describe --dirty)"'],
    )
    project.run("build")
    (installed,) = project.cache.glob("builds/*/tree/usr/share/*")
    assert (installed.name, installed.read_text()) == ("2.0.0", "patched\n")
