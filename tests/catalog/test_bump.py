"""Moving a component to another version, and the edits to YAML that it takes."""

import json
import tarfile
from pathlib import Path

import pytest
from support.cli import write_files
from support.git import commit, git
from support.http import serving

from rocstack import api
from rocstack.catalog.check import find_problems
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.yaml_edit import with_value
from rocstack.cli import main
from rocstack.util.errors import InputError
from rocstack.util.files import sha256_of
from rocstack.util.urls import public_url

FILE = Path("demo.yaml")
ODD = "# z\n---\nz: [06.10,\n  ON]\ny:   ~\nx:\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "a:\n  x: 1\n    # more\n\n# z\nz: 2\n",
            "a:\n  x: 1\n    # more\n  b: new\n\n# z\nz: 2\n",
        ),
        ("a:\n    x: |\n        # text", "a:\n    x: |\n        # text\n    b: new\n"),
        ("a: {x: é}  # flow\n", "a: {x: é, b: new} # flow\n"),
        ("a:  # empty\n", "a:  # empty\n  b: new\n"),
        ("a:\n  b: 'old'  # why\n", "a:\n  b: 'new'  # why\n"),
        (ODD, f"{ODD}a:\n  b: new\n"),
    ],
)
def test_setting_a_value_keeps_the_comments_and_all_other_lines(before, after):
    assert with_value(before, ("a", "b"), "new", FILE) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("p:\n- a  # why\n# next\nq: 1\n", "p:\n- a  # why\n- b\n# next\nq: 1\n"),
        ("p: a  # why\n", "p: [a, b] # why\n"),
    ],
)
def test_adding_to_a_list_keeps_its_style(before, after):
    assert with_value(before, ("p",), ["a", "b"], FILE) == after


def test_an_edit_that_an_anchor_would_carry_elsewhere_is_refused():
    with pytest.raises(InputError, match=r"demo\.yaml:1: cannot set 'a: b'"):
        with_value("z: &shared {x: 1}\na: *shared\n", ("a", "b"), "new", FILE)


def tarball(folder, name, text="text"):
    write_files(folder, {"tree/README": text})
    with tarfile.open(folder / name, "w:gz") as tar:
        tar.add(folder / "tree", "tree")
    return folder / name


def bump(folder, capsys, *arguments, status=0):
    assert main.run(["-C", str(folder), "bump", *arguments, "--no-derive", "--json"]) == status
    return json.loads(capsys.readouterr().out)


def test_a_version_is_fetched_from_where_the_old_one_lies_and_no_graph_breaks(tmp_path, capsys):
    old, new = (tarball(tmp_path / "1.0", f"demo-{v}.tar.gz", v) for v in ("1.0", "1.10"))
    manifest = (
        "# Ours.\nschema: 1\nversions:\n  '1.0':  # first\n    git-describe: v1.0\n"
        f"    source: {{url: '{old.as_uri()}', sha256: '{sha256_of(old)}'}}\n"
        "    cmake: {options: {A: ON}}\n"
    ).replace("\n", "\r\n")
    graph = "schema: 1\ncontainer: debian-trixie\ncomponents:\n  Demo:  # ours\n"
    write_files(tmp_path, {"graphs/a.yaml": graph, "graphs/b.yaml": graph, "components/x": ""})
    (path := tmp_path / "components/demo.yaml").write_bytes(manifest.encode())
    assert (
        "--like" in bump(tmp_path, capsys, "demo", "3", "--graph", "a", status=1)["error"]["hint"]
    )
    assert path.read_bytes() == manifest.encode()
    done = bump(tmp_path, capsys, "demo", "1.10", "--graph", "a")
    assert done["source"] == {"url": new.as_uri(), "sha256": sha256_of(new)}
    assert path.read_bytes().startswith(manifest.encode())
    moved, stayed = (api.load(name, tmp_path).nodes["demo"] for name in "ab")
    assert (moved.version, moved.git_describe, moved.cmake) == ("1.10", "v1.10", stayed.cmake)
    assert stayed.version == "1.0" and "# ours" in (tmp_path / "graphs/a.yaml").read_text()
    assert bump(tmp_path, capsys, "demo", "1.10", "--graph", "a")["written"] == []
    refused = bump(
        tmp_path, capsys, "demo", str(old), "--version", "1.10", "--graph", "a", status=2
    )
    assert "already, with another source" in refused["error"]["message"]


def test_a_shipped_component_moves_in_the_project_with_its_patches(tmp_path, capsys):
    before = api.load("sid", tmp_path).nodes["rocr-runtime"]
    bump(tmp_path, capsys, "rocr", str(tarball(tmp_path, "rocr-99.1.tar.gz")), "--graph", "sid")
    after = api.load("sid", tmp_path).nodes["rocr-runtime"]
    assert (after.version, after.cmake, after.needs) == ("99.1", before.cmake, before.needs)
    assert after.patches == (tmp_path / "components/rocr-runtime" / before.patches[0].name,)
    assert "extends: shipped" in (tmp_path / "components/rocr-runtime.yaml").read_text()
    assert find_problems(CatalogFiles(tmp_path)) == []


def test_a_bump_to_a_commit_derives_it_and_moves_the_list_and_the_lock(project):
    repository = project.folder / "upstream"
    first = commit(repository, {"make": 'install -D make "$DESTDIR/usr/share/demo"\n'})
    second = commit(repository, {"make": 'mkdir "$DESTDIR/usr"; xxd make > "$DESTDIR/usr/demo"\n'})
    git(repository, "tag", "v1.0", first)
    versions = {"1.0": {"source": {"git": "../upstream", "commit": first}}}
    project.component("demo", steps=["sh -e make"], build_depends=["ed"], versions=versions)
    project.run("lock")
    done = project.run("bump", "demo", second[:7], "--json").json
    assert done["new"] == f"1.0+git.{second[:7]}"
    assert done["change"] == {"since": "declared", "added": ["xxd"], "removed": ["ed"]}
    stack = api.load("test", project.folder)
    assert [str(each) for each in stack.nodes["demo"].build_depends] == ["xxd"]
    assert stack.container.lock.sources["demo"] == {"git": "../upstream", "commit": second}
    assert "xxd" in stack.container.lock.packages


def test_no_password_or_token_is_stored_or_shown(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    content = tarball(tmp_path, "demo.tar.gz").read_bytes()
    with serving() as server:
        public = f"{server.url}/rocr-99.1.tar.gz?ref=v1"
        server.add("/rocr-99.1.tar.gz?private_token=SECRET&ref=v1", content)
        url = public.replace("://", "://me:SECRET@").replace("?", "?private_token=SECRET&")
        for target, status in ((url.replace("99.1", "3"), 1), (f"s3{url[4:]}", 2), (url, 0)):
            arguments = ["-C", str(tmp_path), "bump", "rocr", target, "--no-derive", "--json"]
            assert main.run(arguments) == status
            shown = capsys.readouterr()
            assert "SECRET" not in shown.out + shown.err
    assert "~/.netrc" in shown.err
    assert api.load("trixie", tmp_path).nodes["rocr-runtime"].source.places == (public,)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("https://token@host/a.git", "https://host/a.git"),
        ("ssh://git:password@host/a.git", "ssh://git@host/a.git"),
        ("git@host:a.git", "git@host:a.git"),
        ("https://host/?p=a.git;sf=tgz;X-Amz-Signature=1#key", "https://host/?p=a.git&sf=tgz"),
        ("hip=https://me:p@ss@host/a.git@develop", "hip=https://host/a.git@develop"),
    ],
)
def test_a_stored_url_names_the_same_thing(given, stored):
    assert public_url(given) == stored
