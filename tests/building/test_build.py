"""Caching, edges and failures of real builds."""

import subprocess
import tarfile
from pathlib import Path

from support.cli import write_files

LIBRARY = {
    "lib.c": "#include <zlib.h>\nconst char *version(void) { return zlibVersion() + OFFSET; }",
}
LIBRARY_STEPS = [
    "cc -shared -fPIC -DOFFSET=$OFFSET -Wl,-soname,libv.so.1 lib.c -lz -o libv.so.1",
    'install -D -t "$DESTDIR$PREFIX/lib" libv.so.1; ln -s libv.so.1 "$DESTDIR$PREFIX/lib/libv.so"',
]


def statuses(results):
    return {name: result["status"] for name, result in results.items()}


def test_a_change_rebuilds_just_what_it_affects(project):
    def library(**keys):
        project.component("lib", LIBRARY, needs=["zlib"], steps=LIBRARY_STEPS, **keys)

    project.provided("zlib", "zlib1g-dev")
    library(env={"OFFSET": 0})
    program = {"app.c": "const char *version(void); int main(void) { return !version(); }"}
    steps = ["cc app.c -lv -o app", "./app", 'install -D -t "$DESTDIR$PREFIX/bin" app']
    project.component("app", program, needs=["lib"], steps=steps)
    project.component("other", steps=["true"])
    first = project.components("build")
    assert statuses(first) == {"zlib": "provided", "lib": "built", "app": "built", "other": "built"}
    assert [entry.split()[0] for entry in first["lib"]["depends"]] == ["zlib1g"]
    assert "rocstack-lib (>= 1.0+rocstack)" in first["app"]["depends"]
    listed = subprocess.run(
        ["dpkg-deb", "-c", *first["app"]["artifacts"]], capture_output=True, text=True
    )
    assert "./usr/bin/app" in listed.stdout
    assert set(statuses(project.components("build", "--jobs", "1")).values()) == {
        "cached",
        "provided",
    }

    library(env={"OFFSET": 0}, summary="Only its package changes")
    assert "built" not in statuses(project.components("build")).values()

    library(env={"OFFSET": 0, "UNREAD": 1})
    assert statuses(project.components("build", "app")) == {
        "zlib": "provided",
        "lib": "built",
        "app": "cached",
    }

    library(env={"OFFSET": 1, "UNREAD": 1})
    preview = project.components("build", "--dry-run")
    assert preview["lib"]["reasons"] == ["variable OFFSET: 0 -> 1"]
    assert "lib is built first" in preview["app"]["reasons"][0]
    assert statuses(project.components("build")) == statuses(first) | {"other": "cached"}


def test_an_edit_is_packaged_anew_only_if_it_changes_an_installed_file(project):
    def package_of(files):
        project.component("demo", files, steps=['install -D -t "$DESTDIR/usr/share" data'])
        result = project.components("build")["demo"]
        assert result["status"] == "built"
        return result["artifacts"]

    first = package_of({"data": "1", "NOTES": "1"})
    assert package_of({"data": "1", "NOTES": "22"}) == first
    assert package_of({"data": "22", "NOTES": "22"}) != first


def test_a_failure_skips_its_dependents_and_keep_going_builds_the_rest(project):
    project.component(
        "bad", {"bad.c": "int main(void) { return nothing; }"}, steps=["seq 300", "cc bad.c"]
    )
    project.component("dependent", needs=["bad"], steps=["true"])
    project.component("other", steps=["true"])
    assert statuses(project.components("build", "-j1", status=1))["other"] == "skipped"
    done = project.run("build", "--keep-going", "--json", status=1)
    results = done.json["components"]
    assert statuses(results) == {"bad": "failed", "dependent": "skipped", "other": "built"}
    assert results["bad"]["failure"]["kind"] == "compile"
    assert done.stderr.count("error: bad") == 1
    assert "undeclared" in done.stderr
    assert "\n300\n" in Path(results["bad"]["log"]).read_text()


def test_a_wrong_checksum_names_both_and_builds_nothing(project, tmp_path):
    with tarfile.open(tmp_path / "demo.tar", "w") as archive:
        archive.add(__file__, "demo/file")
    source = {"url": (tmp_path / "demo.tar").as_uri(), "sha256": "0" * 64}
    project.component("demo", steps=["true"], versions={"1.0": {"source": source}})
    done = project.run("build", "--json", status=1)
    assert done.json["components"]["demo"]["failure"]["kind"] == "checksum"
    assert "0" * 64 in done.stderr
    assert not (project.cache / "builds").exists()


def test_a_patch_that_does_not_apply_stops_the_run_before_any_build(project):
    write_files(
        project.folder, {"fix.patch": "--- a/data\n+++ b/data\n@@ -1 +1 @@\n-other\n+new\n"}
    )
    project.component("early", steps=["true"])
    project.component(
        "late", {"data": "old\n"}, needs=["early"], patches=["../fix.patch"], steps=["true"]
    )
    results = project.components("build", status=1)
    assert (results["early"]["status"], results["late"]["failure"]["kind"]) == ("skipped", "patch")


def test_an_unknown_package_is_named_by_build_and_by_check(project):
    project.component("demo", build_depends=["no-such-package"], steps=["true"])
    failure = project.components("build", status=1)["demo"]["failure"]
    [problem] = project.run("check", "--resolve", "--json", status=1).json["problems"]
    assert failure["kind"] == "missing-dependency"
    assert "no-such-package" in failure["message"]
    assert "no-such-package" in problem["message"]
    assert problem["file"].endswith("demo.yaml")


def test_extra_sources_another_prefix_and_a_local_checkout(project, tmp_path):
    write_files(tmp_path / "mon dépôt", {"data": "from the checkout"})
    write_files(project.folder, {"more/data": "extra"})
    step = 'cat data /build/sources/more/data | install -D /dev/stdin "$DESTDIR$PREFIX/share/all"'
    project.component(
        "demo",
        {"data": "x"},
        extra_sources={"more": {"path": "../more"}},
        steps=[step],
        outputs=["share/all"],
    )
    result = project.components(
        "build", "--prefix", "/opt/rocm", "--source", f"DEMO={tmp_path / 'mon dépôt'}"
    )["demo"]
    assert (
        Path(result["log"]).parent / "tree/opt/rocm/share/all"
    ).read_text() == "from the checkoutextra"


def test_the_recorded_status_is_what_ran_and_lapses_with_the_recipe(project):
    def recorded():
        return project.run("list", "--json").json["components"][0]["status"]

    project.component("demo", steps=["true"])
    for command, status in (("check", "not built"), ("build", "built"), ("derive", "derived")):
        project.run(command)
        project.run("status", "--write")
        assert recorded() == status
    project.component("demo", steps=["true; true"])
    assert recorded() == "not built"


def test_a_build_with_nothing_to_do_loads_no_heavy_library(project):
    project.component("demo", steps=["true"])
    project.run("build")
    loaded = project.run("build", env={"PYTHONPROFILEIMPORTTIME": 1}).stderr.split()
    assert "click" in loaded
    assert not {"networkx", "requests", "docker", "elftools", "ruamel", "debian"} & set(loaded)


def test_a_build_gets_the_run_env_of_what_is_in_its_root(project):
    run_env = {"WORD": "${PREFIX}/tool", "OTHER": "tool", "PATH": "${PREFIX}/lib/tool"}
    project.component("tool", steps=['install -D /bin/true "$DESTDIR/usr/lib/tool/tool"'])
    project.component("below", steps=['touch "$DESTDIR/below"'], run_env={"BELOW": "1"})
    project.component("setter", steps=['touch "$DESTDIR/setter"'], run_env=run_env)
    middle = {"needs": ["below"], "runtime_needs": ["setter", "tool"]}
    project.component("middle", steps=['touch "$DESTDIR/middle"'], **middle)
    steps = ['tool && test "$WORD $OTHER ${BELOW-unset}" = "/usr/tool own unset"']
    steps += ['touch "$DESTDIR/demo"']
    project.component("demo", needs=["middle"], env={"OTHER": "own"}, steps=steps)
    assert project.components("build", "demo")["demo"]["status"] == "built"
