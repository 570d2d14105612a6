"""What must not leave the machine in an export."""

import tarfile

import pytest
from support.cli import write_files
from support.git import commit

from rocstack.sources.ignored import ignored_paths


@pytest.mark.tools
def test_ignored_files_are_found_in_every_checkout_but_not_in_an_ignored_source(tmp_path):
    commit(tmp_path, {".gitignore": ".env\n/unpacked\nobj/\n", "src/kept": ""})
    commit(tmp_path / "src/inner", {".gitignore": "key\n"})
    names = [".env", "new/.env", "new/kept", "obj/a.o", "inner/key", "inner/.env-sample"]
    write_files(tmp_path / "src", dict.fromkeys(names, ""))
    found = list(map(str, ignored_paths(tmp_path / "src")))
    assert found == [".env", "inner/key", "new/.env", "obj"]
    for place in ("unpacked", "unpacked/deeper"):
        write_files(tmp_path / place, {".gitignore": "configure\n", "configure": ""})
        assert ignored_paths(tmp_path / place) == []


def test_neither_export_holds_an_ignored_file_or_a_login(project, tmp_path):
    steps = ["test ! -e .env", 'install -D -t "$DESTDIR/usr/share/demo" README']
    project.component("demo", steps=steps, extra_sources={"more": {"path": "../more"}})
    commit(project.folder, {".gitignore": ".env\n", "more/data": ""})
    secrets = {"sources/demo/.env": "hunter2", "more/.env": "hunter2", "sources/demo/new": ""}
    write_files(project.folder, secrets)
    container = """
        schema: 1
        distribution: debian
        suite: trixie
        repositories: [{suite: own, url: "https://me:hunter2@apt.example.org/debian"}]
    """
    write_files(project.folder, {"containers/own.yaml": container})

    out = tmp_path / "out"
    done = project.run("export", "debian", "demo", "-o", out / "debian")
    assert "demo: left out what git ignores: .env" in done.stderr
    done = project.run("export", "dockerfile", "demo", "--container", "own", "-o", out / "docker")
    assert "hunter2" not in done.stderr
    assert "https://apt.example.org/debian" in (out / "docker/base/prepare.sh").read_text()
    for tarball in out.glob("debian/*.orig*"):
        with tarfile.open(tarball) as archive:
            archive.extractall(out / "unpacked", filter="data")
    files = [path for path in out.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
    assert [path.name for path in files].count("new") == 3
