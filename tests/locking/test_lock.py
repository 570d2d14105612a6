import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support.git import commit

from rocstack.catalog.lock import read_lock, write_lock
from rocstack.model.stack import Lock
from rocstack.util.errors import InputError

COPY = ['mkdir -p "$DESTDIR$PREFIX/share"', 'cp note "$DESTDIR$PREFIX/share/note"']
LIBRARY = [
    "echo 'int numa_available(); int f(){return numa_available();}' > f.c",
    'mkdir -p "$DESTDIR$PREFIX/lib"',
    'cc -shared -fPIC -Wl,-soname,libf.so.1 f.c -lnuma -o "$DESTDIR$PREFIX/lib/libf.so.1"',
]
PIN = {"Version": "1.0", "SHA256": "a" * 64, "Size": "1", "Filename": "pool/a.deb"}


def from_git(project, folder, **keys):
    source = {"git": str(folder), "ref": "main"}
    project.component("demo", steps=COPY, versions={"1.0": {"source": source}}, **keys)


def note_of(project, result):
    return (project.cache / "builds" / result["demo"]["key"] / "tree/usr/share/note").read_text()


def edit_lock(project, change):
    path = project.folder / "graphs/test.lock"
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_a_ref_stays_at_its_commit_until_the_lock_moves(project, tmp_path):
    first = commit(tmp_path / "repository", {"note": "first"})
    from_git(project, tmp_path / "repository")
    assert "rocstack lock" in project.run("build", status=2).stderr
    assert project.run("lock", "--json").json["written"]
    second = commit(tmp_path / "repository", {"note": "second"})
    assert not project.run("lock", "--json").json["written"]
    assert note_of(project, project.components("build")) == "first"

    text = (project.folder / "graphs/test.lock").read_text()
    lock = json.loads(text)
    assert lock["sources"]["demo"]["commit"] == first
    assert len(lock["base"]["libc6"]["SHA256"]) == len(lock["packages"]["rpm"]["SHA256"]) == 64
    assert "://" not in text

    # The tests share one index, so `--update` gets its own copy of the pointer to it.
    current = (project.cache / "current").resolve()
    (project.cache / "current").unlink()
    shutil.copytree(current, project.cache / "current")
    moved = project.run("lock", "--update", "--json").json["changes"]
    assert {"name": "source of demo", "old": first[:12], "new": second[:12]} in moved
    assert note_of(project, project.components("build")) == "second"

    commit(tmp_path / "other", {"note": "third"})
    from_git(project, tmp_path / "other")
    assert project.run("build", "--json", status=2).json["error"]["kind"] == "stale-lock"
    assert "source of demo" in project.run("lock").stdout
    assert note_of(project, project.components("build")) == "third"


def test_builds_follow_the_lock_and_not_the_index(project):
    project.component("demo", {"note": "n"}, steps=COPY, build_depends=["xxd"])
    unlocked = project.components("build")["demo"]
    project.run("lock")
    locked = project.components("build")["demo"]
    assert (locked["status"], locked["key"]) == ("cached", unlocked["key"])

    edit_lock(project, lambda lock: lock["packages"]["xxd"].update(Version="1:0.1"))
    (reason,) = project.components("build", "--dry-run")["demo"]["reasons"]
    assert reason.startswith("package xxd:") and reason.endswith("-> 1:0.1")
    assert project.components("build", "--unlocked")["demo"]["status"] == "cached"

    edit_lock(project, lambda lock: lock["base"]["libc6"].update(Version="1.0"))
    refused = project.run("build", status=2).stderr
    assert "libc6: 1.0 in the lock" in refused and re.search(r"'rocstack .*lock\b", refused)

    project.component("demo", {"note": "n"}, steps=COPY, build_depends=["xxd", "bc"])
    refused = project.run("build", status=2).stderr
    assert "demo now asks for bc" in refused and "test.lock" in refused


@pytest.mark.parametrize("locked", [False, True])
def test_after_fetch_a_stack_derives_with_no_network(project, tmp_path, locked):
    # Only the built library can tell that its users get libnuma1.
    project.component("library", steps=LIBRARY, build_depends=["libnuma-dev"])
    commit(tmp_path / "repository", {"note": "n"})
    pinned = {
        "git": str(tmp_path / "repository"),
        "commit": commit(tmp_path / "repository", {"a": ""}),
    }
    steps = ["test -e $PREFIX/lib/libf.so.1", *COPY]
    project.component("demo", steps=steps, needs=["library"], versions={"1.0": {"source": pinned}})
    for area in ("downloads", "layers"):
        (project.cache / area).unlink()
    if locked:
        project.run("lock")
    assert project.components("fetch")["demo"]["status"] == "fetched"
    (tmp_path / "repository").rename(tmp_path / "gone")
    command = [sys.executable, "-m", "rocstack", "-C", project.folder, "--graph", "test"]
    done = subprocess.run(
        ["unshare", "--map-root-user", "--net", *command, "derive", "--json"],
        env=os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    derived = json.loads(done.stdout)["components"]
    assert derived["library"]["build_depends"] == ["libnuma-dev"]
    assert derived["demo"]["needs"] == ["library"] and "libnuma1" in derived["demo"]["versions"]


def test_fetch_goes_on_after_a_source_that_is_gone(project, tmp_path):
    gone = {"url": (tmp_path / "gone.tar").as_uri(), "sha256": "a" * 64}
    project.component("first", steps=COPY, versions={"1.0": {"source": gone}})
    project.component("second", steps=COPY, needs=["first"])
    result = project.components("fetch", status=1)
    assert [entry["status"] for entry in result.values()] == ["failed", "fetched"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 3', "format 3"),
        ('"suite"', '<<<<<<< HEAD\n"suite"', "test.lock:3: cannot read"),
        ('"1.0"', '"1.0\\nPackage: other"', "not a table of text"),
        ("pool/a", "../a", "no usable Filename"),
        ("a" * 64, "../x", "no usable SHA256"),
        ('"base"', '"bass"', "no 'base'"),
    ],
)
def test_a_bad_lock_is_refused(tmp_path, old, new, message):
    lock = Lock(tmp_path / "test.lock", "debian trixie", "amd64", ("aa",), {}, {}, {"aa": PIN})
    write_lock(lock)
    assert read_lock(lock.path) == lock
    lock.path.write_text(lock.path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_lock(lock.path)


def test_a_new_need_of_the_tests_stops_only_the_tests(project):
    project.component("demo", {"note": "n"}, steps=COPY)
    project.run("lock")
    project.component("demo", {"note": "n"}, steps=COPY, test=["xxd -v"], test_depends=["xxd"])
    assert project.components("build")["demo"]["status"] == "built"
    assert project.run("build", "--test", "--json", status=2).json["error"]["kind"] == "stale-lock"
