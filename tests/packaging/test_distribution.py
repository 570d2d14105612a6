"""What a site needs of debs and rpms: metapackage, debug symbols, signatures, two releases."""

import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from support.shipping import PROGRAM, in_clean_root, output_of


def add_stack(project, answer):
    library = [
        "cc -g -shared -fPIC -Wl,-soname,libhsademo.so.1 -o libhsademo.so.1 demo.c",
        'install -D -t "$DESTDIR$PREFIX/lib" libhsademo.so.1',
        'ln -s libhsademo.so.1 "$DESTDIR$PREFIX/lib/libhsademo.so"',
        'install -D -t "$DESTDIR$PREFIX/include" demo.h',
    ]
    files = {"demo.c": f"int answer(void) {{ return {answer}; }}", "demo.h": "int answer(void);"}
    project.component("demo", files, steps=library)
    program = [
        'cc -g -o tool tool.c -I"$PREFIX/include" -L"$PREFIX/lib" -lhsademo',
        'install -D -m 555 -t "$DESTDIR$PREFIX/bin" tool',
        'ln "$DESTDIR$PREFIX/bin/tool" "$DESTDIR$PREFIX/bin/twin"',
    ]
    project.component("tool", {"tool.c": PROGRAM}, needs=["demo"], steps=program)


@pytest.fixture
def keyring(monkeypatch):
    """A GnuPG home with one key. Its path is short, for the agent's socket."""
    with tempfile.TemporaryDirectory() as home:
        monkeypatch.setenv("GNUPGHOME", home)
        generate = ("--batch", "--passphrase", "", "--quick-generate-key")
        output_of("gpg", *generate, "Site <site@example.org>", "rsa2048", "sign", "never")
        yield
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True)


def test_two_signed_releases_install_side_by_side_and_each_loads_its_own(
    project, keyring, tmp_path
):
    repo = tmp_path / "repo"
    for answer in (1, 2, 2):
        add_stack(project, answer)
        before = {path: path.read_bytes() for path in repo.glob("*")}
        project.run("package", "--prefix", f"/opt/r-{answer}", "--sign", "site@", "-o", repo)
    assert {path: path.read_bytes() for path in repo.glob("*")} == before
    script = """
        echo 'deb [signed-by=/mnt/rocstack-key.asc] file:/mnt ./' > /etc/apt/sources.list
        apt-get update --error-on=any >&2
        apt-get install --yes rocstack-test-all-r-1 rocstack-test-all-r-2 >&2
        test -e /opt/r-1/include/demo.h
        env -i /opt/r-1/bin/tool
        env -i /opt/r-2/bin/twin
        stat -c '%h %a' /opt/r-2/bin/tool
        cd /opt/r-2/bin
        lines() { addr2line -s -e tool $(nm tool | sed -n 's/ T main//p'); }
        lines | grep -c tool.c || true
        apt-get install --yes rocstack-tool-r-2-dbgsym >&2
        lines
        dpkg --verify rocstack-tool-r-2 rocstack-tool-r-2-dbgsym
    """
    assert in_clean_root(project.cache, repo, script) == "1\n2\n2 555\n0\ntool.c:3\n"


def test_signed_rpms_and_tarballs_keep_hard_links(project, keyring, tmp_path):
    add_stack(project, 1)
    out = tmp_path / "out"
    assert (
        "no secret keys" in project.run("package", "--sign", "other@", "-o", out, status=2).stderr
    )
    assert not (project.cache / "builds").exists()

    made = project.run("package", "--format", "rpm", "--sign", "site@", "-o", out, "--json").json
    rpms = {output_of("rpm", "-qp", "--queryformat", "%{NAME}", p): p for p in made["packages"]}
    ours = ["demo", "demo-devel", "demo-debuginfo", "tool", "tool-debuginfo", "test-all"]
    assert list(rpms) == [f"rocstack-{name}" for name in ours]
    database = f"--dbpath={tmp_path}/rpmdb"
    output_of("rpmkeys", database, "--import", made["signatures"][0])
    assert output_of("rpmkeys", database, "-K", *rpms.values()).count("signatures OK") == len(rpms)
    assert "rocstack-demo-devel >= 1.0-rocstack." in output_of("rpm", "-qpR", made["packages"][-1])
    assert "/.build-id/" in output_of("rpm", "-qpl", rpms["rocstack-tool-debuginfo"])
    links = output_of("rpm", "-qp", "--queryformat", "[%{FILENLINKS} ]", rpms["rocstack-tool"])
    assert links.split() == ["2", "2"]

    made = project.run("package", "tool", "--format", "tar", "--sign", "site@", "-o", out, "--json")
    tarball = made.json["packages"][0]
    output_of("gpg", "--verify", f"{tarball}.asc", tarball)
    with tarfile.open(tarball) as archive:
        assert archive.getmember("usr/bin/twin").linkname == "usr/bin/tool"


def test_keep_going_packages_what_builds(project, tmp_path):
    project.component("good", steps=['install -D -t "$DESTDIR/usr/share/good" README'])
    project.component("bad", steps=["false"])
    project.component("above", needs=["bad"], steps=["true"])
    made = project.run("package", "--keep-going", "-o", tmp_path / "out", "--json", status=1).json
    assert [Path(path).name.partition("_")[0] for path in made["packages"]] == ["rocstack-good"]
    assert (list(made["failures"]), made["skipped"]) == (["bad"], ["above"])
