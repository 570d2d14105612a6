"""Entering a failed build, and keeping the edits as a patch."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.cli import write_files
from support.needs import require_program

from rocstack import api
from rocstack.distro.plan import Deb, LocalPackage, Plan
from rocstack.mend.edits import file_diff
from rocstack.model.folder import Folder, FolderContents
from rocstack.model.relations import parse_relations
from rocstack.util.typed_json import as_json, from_json

FILES = {"value": "wrong\n", "stamped": "one\n\n\n\n\n\n\n\ntwo\n", "obsolete": "x\n"}
STEPS = [
    "echo made > generated; echo again >> stamped",
    'echo tried >> tries; grep -q right value; install -D -t "$DESTDIR/usr/share/demo" value',
    'ls > "$DESTDIR/usr/share/demo/listing"; sed -i s/two/three/ stamped',
]


def shell(project, script, *options, status=0):
    return project.run(
        "shell", "demo", "--failed", *options, "--", "sh", "-ec", script, status=status
    )


def installed(project, name):
    (path,) = project.cache.glob(f"builds/*/tree/usr/share/demo/{name}")
    return path.read_text()


def test_edits_in_a_failed_build_reach_a_build_only_through_the_patch(project, backend):
    project.component("demo", FILES, steps=STEPS, resume=backend == "namespace")
    project.run("build", "--backend", backend, status=1)
    edit = """
        test "$(cat generated)" = made; retry && exit 9
        echo right > value; echo new > "a file"; rm obsolete; echo mine > generated; touch value~
        retry --onward; echo smuggled > "$DESTDIR/usr/share/demo/smuggled"
        """
    assert "generated is left out: the build made it" in shell(project, edit).stderr
    some = project.run("patch", "demo", "-n", "--exclude", "a *", "--exclude", "./obsolete").stdout
    assert some.count("diff --git") == 1 and "-wrong\n+right\n" in some
    saved = project.run("patch", "demo", "right", "-m", "Say\n--- right", "--json").json
    assert saved["files"] == ["a file", "obsolete", "value"]
    assert "no edits to keep" in project.run("patch", "demo", status=2).stderr
    manifest = project.folder / "components/demo.yaml"
    assert yaml.safe_load(manifest.read_text())["versions"]["1.0"]["patches"] == [
        "demo/right.patch"
    ]
    project.run("build", "--backend", backend)
    assert installed(project, "listing") == "a file\ngenerated\nstamped\ntries\nvalue\n"
    assert not list(project.cache.glob("builds/*/tree/usr/share/demo/smuggled"))
    assert "no failed build of demo is kept" in shell(project, "true", status=2).stderr


def test_a_build_never_resumes_from_edits_and_those_without_a_patch_are_not_lost(project):
    project.component("demo", FILES, steps=STEPS, resume=True)
    project.run("build", status=1)
    shell(project, "echo right > value; xxd value", "--with", "xxd")
    assert "built without your edits" in project.run("build", status=1).stderr
    (rescued,) = project.cache.glob("logs/demo-edits-*.patch")
    assert "-wrong\n+right\n" in rescued.read_text()
    assert shell(project, "cat value tries; ! command -v xxd").stdout == "wrong\ntried\n"
    pruned = project.run("cache", "prune", "--older-than", "0s", "--dry-run", "--json").stdout
    assert '"failed' in pruned

    # With the shared locks, any other test's build would keep `prune` out.
    (project.cache / "locks").unlink()
    shell(project, "echo right > value")
    spared = project.run("cache", "prune", "--all", "--json").json["spared"]
    assert [name.partition("/")[0] for name in spared] == ["failed", "logs"] and rescued.exists()
    (project.cache / "locks").rename(project.cache / "own-locks")
    (project.cache / "locks").symlink_to((project.cache / "layers").resolve().with_name("locks"))
    assert "+right" in project.run("patch", "demo", "--dry-run").stdout

    # A killed shell has left no patch, so the changed files themselves are kept.
    script = "echo mine > value; echo edited; sleep 120"
    argv = [sys.executable, "-m", "rocstack", "-C", project.folder, "--graph", "test", "shell"]
    argv += ["demo", "--failed", "--", "sh", "-c", script]
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)}
    with subprocess.Popen(
        argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as killed:
        assert killed.stdout.readline() == b"edited\n"
        killed.kill()
    project.run("build", status=1)
    assert [path.read_text() for path in project.cache.glob("logs/*/value")] == ["mine\n"]


def test_a_failed_test_and_a_failed_derivation_can_be_entered(project):
    project.component("demo", FILES, steps=STEPS[1:2])
    project.run("derive", status=1)
    assert "step 1 failed" in shell(project, "retry", status=1).stderr
    steps, test = ['install -D value "$DESTDIR/usr/v"'], ['grep right "$DESTDIR/usr/v"']
    project.component("demo", FILES, steps=steps, test=test)
    project.run("build", "--test", status=1)
    assert shell(project, "echo right > value; retry && exit 9; retry --from 1").stdout == "right\n"


def test_a_patch_that_no_longer_applies_is_mended_and_replaced(project):
    stale = "--- a/obsolete\n+++ b/obsolete\n@@ -1 +1 @@\n-x\n+y\n"
    stale += "--- a/value\n+++ b/value\n@@ -1 +1 @@\n-older\n+right\n"
    write_files(project.folder, {"components/stale.patch": stale})
    steps = ['install -D -t "$DESTDIR/usr/share/demo" value obsolete']
    project.component("demo", FILES, steps=steps, patches=["stale.patch"])
    assert project.components("build", status=1)["demo"]["failure"]["kind"] == "patch"
    shell(project, "echo right > value")
    stack, settings = api.load("test", project.folder), api.Settings(cache_dir=project.cache)
    made = api.patch(stack, "demo", settings=settings)
    assert (made.files, made.replaces.name) == (["obsolete", "value"], "stale.patch")
    project.run("build")
    assert (installed(project, "value"), installed(project, "obsolete")) == ("right\n", "y\n")


def test_the_root_of_a_failed_build_is_stored_whole():
    relations = parse_relations("bc (>= 1) [amd64] <!nocheck> | ed")
    folder = FolderContents(
        Folder(Path("/a"), Path("/b"), packages=relations), "0", {}, {"c": None}
    )
    local = LocalPackage("folder", Path("/folder.deb"), "0", "", folder)
    plan = Plan({"a": Deb("a", "1", "0", 1, None)}, {"folder": local}, relations)
    assert from_json(Plan, json.loads(json.dumps(as_json(plan)))) == plan


@pytest.mark.tools
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a\r\nb\r\n", b"a\r\nc\r\n"),
        (b"a\nb", b"a\nb\n\xe9\x0c\rc"),
        (None, b""),
        (b"", None),
        (b"a\n", b""),
        (b"-- a\n", b"#!/bin/sh\n"),
    ],
)
def test_patch_makes_the_edited_file_from_a_diff(tmp_path, old, new):
    require_program("patch")
    name = 'we"ird é\tname'
    for path, content in ((tmp_path / name, old), (tmp_path / "new", new)):
        if content is not None:
            path.write_bytes(content)
            path.chmod(0o755 if content.startswith(b"#!") else 0o644)
    sides = [path if path.exists() else None for path in (tmp_path / name, tmp_path / "new")]
    subprocess.run(
        ["patch", "-p1", "--batch"], input=file_diff(name, *sides), cwd=tmp_path, check=True
    )
    made = tmp_path / name
    assert (made.read_bytes() if made.exists() else None) == new
    assert new is None or made.stat().st_mode == (tmp_path / "new").stat().st_mode
