"""What is found before the first compile."""

from support.cli import write_files

INSTALL = ['install -D README "$DESTDIR/usr/share/$(cat README)"']
STALE = "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-older\n+newer\n"


def test_the_faults_of_late_components_are_all_reported_before_anything_is_built(project):
    write_files(project.folder, {"components/stale.patch": STALE, "other.tar": "other bytes"})
    wrong = {"url": (project.folder / "other.tar").as_uri(), "sha256": "a" * 64}
    faults = {
        "patch": {"patches": ["stale.patch"]},
        "checksum": {"versions": {"1.0": {"source": wrong}}},
        "missing-dependency": {"build_depends": ["libno-such-dev"]},
        "out-of-memory": {"memory_per_job": "64G", "estimate": {"disk": "9000T"}},
        "disk-full": {"estimate": {"disk": "9000T"}},
    }
    project.component("first", steps=INSTALL, debian={"dev": ["libfirst-dev"]})
    for kind, keys in faults.items():
        project.component(kind, steps=INSTALL, needs=["first"], **keys)
    project.component("wrong-path", {"src/CMakeLists.txt": ""}, cmake={}, needs=["first"])
    # Only the built component has this package, which is no fault.
    project.component("sound", steps=INSTALL, needs=["first"], build_depends=["libfirst-dev"])

    results = project.components("build", "--memory", "2G", status=1)
    failures = {name: each["failure"] for name, each in results.items() if each["failure"]}
    assert {name: each["kind"] for name, each in failures.items()} == {
        kind: kind for kind in (*faults, "wrong-path")
    }
    assert all(each["hint"] for each in failures.values())
    assert "of disk" in failures["out-of-memory"]["notes"][0]
    assert failures["wrong-path"]["hint"].endswith(": src")
    assert results["first"]["status"] == "skipped" and not list(project.cache.glob("builds/*"))

    results = project.components("build", "--memory", "2G", "--keep-going", status=1)
    assert [name for name in results if results[name]["status"] == "built"] == ["first", "sound"]


def test_a_package_that_installs_only_with_a_component_below_is_no_fault(project):
    versions = {"9": {"source": {"path": "../sources/driver"}}}
    project.component(
        "driver", steps=INSTALL, debian={"provides": ["liblzo2-2"]}, versions=versions
    )
    project.graph["components"]["driver"] = "9"
    keys = {"build_depends": ["lzop"], "build_conflicts": ["liblzo2-2 (<< 3)"]}
    project.component("demo", steps=INSTALL, needs=["driver"], **keys)
    project.run("check", "--resolve")
    assert project.components("build")["demo"]["status"] == "built"


def test_configure_only_tries_each_component_alone_and_compiles_nothing(project, tmp_path):
    def component(name, commands, **keys):
        text = f"cmake_minimum_required(VERSION 3.16)\nproject({name} NONE)\n{commands}\n"
        text += "add_custom_target(compile ALL false)\n"
        project.component(name, {"CMakeLists.txt": text}, build_depends=["cmake"], **keys)

    project.component("tool", steps=["false"], debian={"dev": ["xxd"]})
    project.component("private", steps=["false"], outputs=["bin/private"])
    options = {"options": {"KNOWN": "ON", "RENAMED": "ON"}}
    component(
        "fine", 'find_program(X xxd REQUIRED)\noption(KNOWN "")', cmake=options, needs=["tool"]
    )
    component("lacking", "find_program(BC bc REQUIRED)", cmake={}, needs=["tool"])
    component("vendor", "find_program(P private REQUIRED)", cmake={}, needs=["private"])

    results = project.components("build", "--configure-only", status=1)
    statuses = {
        name: each["status"] for name, each in results.items() if each["status"] != "skipped"
    }
    assert statuses == {"fine": "configured", "lacking": "failed"}
    assert results["lacking"]["failure"]["kind"] == "missing-dependency"
    (warning,) = results["fine"]["warnings"]
    assert warning["kind"] == "unused-option" and "use RENAMED;" in warning["message"]
    assert "--on" in results["vendor"]["warnings"][0]["message"]

    rocm = write_files(tmp_path / "rocm", {"bin/private": "#!/bin/sh\n"})
    results = project.components("build", "vendor", "--configure-only", "--on", rocm)
    assert results["vendor"]["status"] == "configured" and not list(project.cache.glob("builds/*"))
