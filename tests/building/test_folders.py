"""Building on top of an installed folder, in real roots."""

import json
import subprocess

import pytest
from support.cli import write_files
from support.installed import PROGRAM, STEPS, compile_library, installed_folder
from support.shipping import output_of

pytestmark = pytest.mark.tools


def printed(project, path="usr/share/answer", *options, name="app"):
    """What the built component's program printed during its build."""
    built = project.components("build", name, *options)[name]
    return (project.cache / "builds" / built["key"] / "tree" / path).read_text(), built


@pytest.fixture
def rocm(tmp_path, project):
    """A link to a versioned folder, which stands in for `base` and is needed by `app`."""
    link = installed_folder(tmp_path)
    project.graph["components"]["base"] = {"from": "folder", "path": str(link)}
    project.component("app", {"app.c": PROGRAM}, needs=["base"], steps=STEPS)
    return link


def test_a_changed_file_in_a_folder_changes_the_key_and_is_not_replayed(project, rocm):
    assert printed(project)[0] == "1 10\n"
    (rocm / "include/base.h").touch()
    assert printed(project)[1]["status"] == "cached"

    header = rocm / "include/base.h"
    before = header.stat()
    header.write_text(header.read_text().replace("10", "20"))
    output_of("touch", f"--date=@{before.st_mtime_ns / 1e9:.9f}", header)
    (reason,) = project.components("build", "app", "--dry-run")["app"]["reasons"]
    assert f"installed folder {rocm} content" in reason
    assert printed(project)[0] == "1 20\n"

    (rocm / "share/unread").write_text("new")
    text, built = printed(project)
    assert (text, built["status"]) == ("1 20\n", "built")
    assert built["reused"]
    assert not any("folder" in entry for entry in built["depends"])


def test_built_components_lie_over_a_read_only_folder_that_is_the_prefix(project, rocm, backend):
    project.graph["prefix"] = str(rocm)
    header = 'mkdir -p "$DESTDIR$PREFIX/include" && cp base.h "$DESTDIR$PREFIX/include"'
    project.component("headers", {"base.h": "int base(void);\n#define BASE 77\n"}, steps=[header])
    refused = '! touch "$PREFIX/share/new" && ! echo >> "$PREFIX/lib/libbase.so.1"'
    steps = [refused, 'test -f "$PREFIX/absolute/base.h"', *STEPS]
    project.component("app", {"app.c": PROGRAM}, needs=["base", "headers"], steps=steps)
    path = f"{rocm}/share/answer"[1:]
    assert printed(project, path, "--backend", backend)[0] == "1 77\n"
    assert "77" not in (rocm / "include/base.h").read_text()


def test_a_folder_that_changes_during_a_build_leaves_no_result(project, rocm):
    wait = f'while [ ! -e "{rocm}/share/go" ]; do echo waiting; sleep 0.1; done'
    project.component("app", {"app.c": PROGRAM}, needs=["base"], steps=[*STEPS, wait])
    script = 'until grep -qs ^waiting "$0"/logs/app-*.log; do sleep 0.1; done; touch "$1/share/go"'
    with subprocess.Popen(["timeout", "300", "sh", "-c", script, project.cache, rocm]):
        failure = project.components("build", "app", status=3)["app"]["failure"]
    assert failure["message"] == f"the folder {rocm} changed during the build"
    text, built = printed(project)
    assert (text, built["reused"]) == ("1 10\n", 0)


def test_derive_proves_a_folder_needed_but_not_one_of_its_several_components(project, rocm):
    spare = rocm.with_name("spare")
    write_files(spare, {"include/spare.h": ""})
    project.graph["components"]["spare"] = {"from": "folder", "path": str(spare)}
    project.component("app", {"app.c": PROGRAM}, needs=["base", "spare"], steps=STEPS)
    result = project.run("derive", "app", "--json")
    alone = result.json["components"]["app"]
    assert (alone["needs"], alone["unused"], alone["control"]) == (["base"], ["spare"], "")
    assert "base.h" in alone["witnesses"]["base"]["evidence"]
    assert not alone["checks"] and "not confirmed" not in result.stderr

    project.graph["components"]["spare"]["path"] = str(rocm.resolve())
    shared = project.components("derive", "app")["app"]
    assert shared["needs"] == shared["undecided"] == ["base", "spare"]
    assert list(shared["witnesses"]) == [str(rocm)]


def test_a_lock_pins_a_folder_and_the_libraries_that_it_needs(project, rocm):
    project.run("lock")
    lock = json.loads((project.folder / "graphs/test.lock").read_text())
    assert "libyaml-0-2" in lock["packages"]
    project.component("app", needs=["base"], steps=["false"])
    project.run("build", "app", status=1)
    shown = project.run("shell", "app", "--failed", "--", "sh", "-c", 'ls "$ROCM_PATH/include"')
    assert shown.stdout == "base.h\n"
    compile_library(rocm, 2)
    error = project.run("build", "app", "--json", status=2).json["error"]
    assert error["kind"] == "stale-lock" and str(rocm) in error["message"]


def test_what_is_built_on_a_folder_is_packaged_and_runs_from_a_prefix(project, rocm, tmp_path):
    project.graph["components"]["base"]["depends"] = ["vendor-runtime"]
    (deb,) = project.run("package", "app", "-o", tmp_path / "out", "--json").json["packages"]
    depends = output_of("dpkg-deb", "--field", deb, "Depends")
    assert "vendor-runtime" in depends and "folder" not in depends
    assert str(rocm) in "".join(output_of("dpkg-deb", "--field", deb, "Description").split())
    record = json.loads(next(tmp_path.glob("out/*.record.json")).read_text())
    assert record["validation"]["passed"] and list(record["build_folders"]) == [str(rocm)]

    installed = project.run("prefix", "install", "app", "--with-depends", "--json").json
    assert "libyaml-0-2" in installed["brought"]
    assert project.run("prefix", "run", "default", "--", "app").stdout == "1 10\n"

    for kind in ("debian", "dockerfile"):
        assert "cannot be exported" in project.run("export", kind, "app", status=2).stderr
