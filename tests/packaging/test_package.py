import hashlib
import itertools
import json
import os
import shlex
import tarfile
from pathlib import Path

import pytest
from debian.deb822 import BuildInfo, Deb822
from debian.debian_support import Version
from support.cli import write_files
from support.shipping import (
    PROGRAM,
    add_library,
    add_program,
    apt_installing,
    in_clean_root,
    output_of,
)

SUMMARY = "100% %(echo ran) ${misc:Depends} #1 \\"
PATCH = """\
--- a/demo.c
+++ b/demo.c
@@ -1 +1 @@
-int answer(void) { return 1; }
+int answer(void) { return 42; }
"""


@pytest.fixture
def stack(project):
    write_files(project.folder, {"components/answer.patch": PATCH})
    add_library(
        project,
        summary=SUMMARY,
        license="MIT",
        patches=["answer.patch"],
        stand_in="a copy " + "%include /etc/passwd " * 9,
        debian={"runtime": ["libdemo1"], "dev": ["libdemo-dev"]},
    )
    add_program(project, env={"FEED": "https://me:hunter2@example.org/feed"})
    return project


def packaged(project, kind, folder, *more):
    result = project.run("package", "tool", "--format", kind, "-o", folder, "--json", *more).json
    return [Path(path) for path in result["packages"]], result


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_apt_installs_the_debs_from_their_repository(stack, tmp_path):
    packages, _ = packaged(stack, "deb", tmp_path / "repo")
    tool, runtime, dev = (Deb822(output_of("dpkg-deb", "--field", path)) for path in packages)
    assert "rocstack-demo (>= 1.0+rocstack)" in tool["Depends"]
    assert "libc6 (>= " in tool["Depends"]
    assert runtime["Provides"] == f"libdemo1 (= {runtime['Version']})"
    assert (runtime["Conflicts"], dev["Conflicts"]) == ("libdemo1", "libdemo-dev")
    assert runtime["Description"].startswith(SUMMARY + "\n")
    script = (
        apt_installing("rocstack-tool")
        + "tool; test ! -e /usr/include/demo.h\n"
        + apt_installing("libdemo-dev")
        + f"printf %s {shlex.quote(PROGRAM)} | cc -x c - -lhsademo && ./a.out\n"
        + "dpkg --verify rocstack-demo rocstack-demo-dev"
    )
    assert in_clean_root(stack.cache, tmp_path / "repo", script) == "42\n42\n"


def test_a_program_under_another_prefix_starts_without_any_variable(project, tmp_path):
    files = {"demo.c": "int answer(void) { return 42; }", "demo.h": "int answer(void);"}
    steps = [
        "cc -shared -fPIC -Wl,-soname,libhsademo.so.1 -o libhsademo.so.1 demo.c",
        'install -D -t "$DESTDIR$PREFIX/lib" libhsademo.so.1',
        'ln -s libhsademo.so.1 "$DESTDIR$PREFIX/lib/libhsademo.so"',
        'install -D -t "$DESTDIR$PREFIX/include" demo.h',
    ]
    project.component("demo", files, steps=steps)
    add_program(project, env={"CPATH": "${PREFIX}/include", "LIBRARY_PATH": "${PREFIX}/lib"})
    packaged(project, "deb", tmp_path / "repo", "--prefix", "/opt/demo")
    script = apt_installing("rocstack-tool") + "env -i /opt/demo/bin/tool"
    assert in_clean_root(project.cache, tmp_path / "repo", script) == "42\n"
    (_, runtime, _), _ = packaged(project, "rpm", tmp_path / "out", "--prefix", "/opt/demo")
    assert "/etc/ld.so.conf.d/rocstack-demo.conf" in output_of("rpm", "-qpl", runtime).split()


def test_a_later_package_is_an_upgrade_and_the_same_one_changes_nothing(project, tmp_path):
    def package(answer, **keys):
        add_library(project, answer, **keys)
        made = (project.run("package", "--format", kind, "-o", out, "--json") for kind in kinds)
        deb, rpm = (each.json["packages"][0] for each in made)
        release = output_of("rpm", "-qp", "--queryformat", "%{RELEASE}", rpm)
        return Version(output_of("dpkg-deb", "--field", deb, "Version").strip()), release

    def times():
        return {path.name: path.stat().st_mtime_ns for path in out.iterdir()}

    out, kinds = tmp_path / "out", ("deb", "rpm")
    # The third has the files of the second, and only its Depends is mended.
    made = [package(2), package(1), package(1, depends=["make"])]
    before = times()
    assert package(1, depends=["make"]) == made[-1]
    assert times() == before
    for (old_deb, old_rpm), (deb, rpm) in itertools.pairwise(made):
        assert deb > old_deb
        assert output_of("rpm", "-E", f'%{{lua:print(rpm.vercmp("{rpm}", "{old_rpm}"))}}') == "1\n"
    with (out / "Packages").open() as index:
        entries = {(entry["Package"], entry["Version"]) for entry in Deb822.iter_paragraphs(index)}
    assert len(entries) == 6


def test_rpms_require_symbol_versions_and_say_where_they_were_linked(stack, tmp_path):
    (tool, runtime, devel), _ = packaged(stack, "rpm", tmp_path / "out")
    assert output_of("rpm", "-K", tool, runtime, devel).count("digests OK") == 3
    requires = output_of("rpm", "-qpR", tool)
    assert "libhsademo.so.1()" in requires
    assert "libc.so.6(GLIBC_2.34)" in requires
    assert "libhsademo.so.1()" in output_of("rpm", "-qp", "--provides", runtime)
    said = output_of("rpm", "-qp", "--queryformat", "%{SUMMARY}\n%{DESCRIPTION}", runtime)
    assert said.startswith(SUMMARY + "\n")
    assert "linked on Debian trixie" in " ".join(said.split())
    assert "root:" not in said
    files = output_of("rpm", "-qpl", runtime).split()
    assert "/etc/ld.so.conf.d/rocstack-demo.conf" in files
    assert "/usr/lib" not in files
    assert "/usr/include/demo.h" in output_of("rpm", "-qpl", devel).split()


def test_packaging_a_fresh_build_gives_the_same_bytes(stack, new_cache, tmp_path):
    def package_all(folder):
        for kind in ("deb", "rpm", "tar"):
            packaged(stack, kind, folder)
        return contents(folder)

    first = package_all(tmp_path / "first")
    stack.cache = new_cache()
    assert package_all(tmp_path / "second") == first


def test_the_record_accounts_for_the_package(stack, tmp_path):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    (_, tarball), result = packaged(stack, "tar", tmp_path / "out")
    with tarfile.open(tarball) as archive:
        assert archive.getmember("usr/include/demo.h").uid == 0
    of_tool, record = (json.loads(Path(path).read_text()) for path in result["records"])
    assert record["stand_in"].startswith("a copy")
    assert record["patches"] == [
        {"name": "answer.patch", "sha256": hashlib.sha256(PATCH.encode()).hexdigest()}
    ]
    assert record["revision"][:8] in tarball.name
    assert record["validation"]["passed"]
    texts = {}
    for entry in (*record["packages"], record["log"], record["buildinfo"], record["sbom"]):
        texts[entry["file"]] = data = (tmp_path / "out" / entry["file"]).read_bytes()
        assert hashlib.sha256(data).hexdigest() == entry["sha256"]
        assert os.fsencode(tmp_path) not in data
    assert not any(b"hunter2" in data for data in contents(tmp_path / "out").values())
    buildinfo = BuildInfo((tmp_path / "out" / of_tool["buildinfo"]["file"]).read_text())
    installed = {entry[0]["name"] for entry in buildinfo.relations["installed-build-depends"]}
    assert {"gcc", "rocstack-demo"} <= installed
    assert buildinfo.get_environment()["PREFIX"] == "/usr"
    validator = JsonStrictValidator(SchemaVersion.V1_6)
    for each in (record, of_tool):
        sbom = (tmp_path / "out" / each["sbom"]["file"]).read_text()
        assert validator.validate_str(sbom) is None
    needed = json.loads(sbom)["dependencies"][0]["dependsOn"]
    assert [purl.split("@")[0] for purl in needed] == [
        "pkg:deb/debian/libc6",
        "pkg:generic/rocstack-demo",
    ]


def test_odd_file_names_and_failed_checks_reach_the_package(project, tmp_path):
    names = ["a b", "50%{name}", "st*r[1]", "-dash", "back\\slash", "caf\u00e9"]
    steps = ['d="$DESTDIR/usr/share/odd" && mkdir -p "$d" "$DESTDIR/usr/lib"']
    steps += [f'echo x > "$DESTDIR/usr/share/odd/"{shlex.quote(name)}' for name in names]
    steps += ['cc -shared -fPIC -o "$DESTDIR/usr/lib/libodd.so" odd.c']
    project.component("tool", {"odd.c": "void gone(void); void f(void) { gone(); }"}, steps=steps)
    (rpm,), result = packaged(project, "rpm", tmp_path / "out")
    listed = output_of("rpm", "-qp", "--queryformat", "[%{BASENAMES}\n]", rpm).splitlines()
    assert set(names) <= set(listed)
    validation = json.loads(Path(result["records"][0]).read_text())["validation"]
    assert not validation["passed"]
    assert "gone" in validation["findings"][0]["message"]
    (deb,), _ = packaged(project, "deb", tmp_path / "out")
    output_of("dpkg-deb", "--extract", deb, tmp_path / "files")
    assert sorted(os.listdir(tmp_path / "files/usr/share/odd")) == sorted(names)


def test_a_damaged_build_is_not_shipped(project, tmp_path):
    add_library(project)
    project.run("build")
    next(project.cache.glob("builds/*/tree/usr/include/demo.h")).write_text("changed")
    package = ("package", "--format", "tar", "-o", tmp_path / "out")
    assert "damaged" in project.run(*package, status=1).stderr
    project.run(*package)
    with tarfile.open(next((tmp_path / "out").glob("*.tar.gz"))) as archive:
        assert archive.extractfile("usr/include/demo.h").read() == b"int answer(void);\n"


def test_refusals_come_before_any_build(project, tmp_path):
    add_library(project)
    project.provided("zlib", "zlib1g-dev")
    assert "--build zlib" in project.run("package", "zlib", status=2).stderr
    (tmp_path / "file").touch()
    result = project.run("package", "demo", "-o", tmp_path / "file/out", status=2)
    assert "cannot write" in result.stderr
    assert not (project.cache / "builds").exists()
