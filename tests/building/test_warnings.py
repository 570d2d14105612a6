"""Builds that pass but are suspect get a warning, and sound ones get none."""

import pytest
from support.cli import rocstack
from support.kernels import plain_bundle

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'5e' * 32}\nsize 7000000\n"
COPY = "mkdir -p $DESTDIR$PREFIX && cp -r out/. $DESTDIR$PREFIX"
CONFIG = "out/lib/cmake/demo/demo-config.cmake"


def warnings(result):
    return {warning["kind"]: warning["message"] for warning in result["warnings"]}


def with_kernels(project, name, files, **keys):
    project.component(name, steps=[COPY], **keys)
    for path, targets in files.items():
        (file := project.folder / "sources" / name / "out/lib" / path).parent.mkdir(
            exist_ok=True, parents=True
        )
        file.write_bytes(plain_bundle(targets) if targets else b"index")


def test_only_the_lfs_pointers_that_a_build_uses_are_named_and_again_when_it_is_cached(project):
    names = ("out/share/model.bin", "table.bin", "db/a.kdb", "docs/logo.kdb", "spare.dat")
    files = dict.fromkeys(names, POINTER) | {
        "Makefile": "all:\n\t@cksum table.bin db/*.kdb > out/all"
    }
    project.component("demo", files, steps=["make", COPY])
    for status in ("built", "cached"):
        done = project.run("build", "--json")
        result = done.json["components"]["demo"]
        assert result["status"] == status
        installed, used = (warning["message"] for warning in result["warnings"])
        assert "in place of /usr/share/model.bin;" in installed
        assert "for db/a.kdb, table.bin, which" in used
        assert f"warning: demo: {used}" in done.stderr


def test_a_call_to_git_that_finds_no_repository_is_seen_though_the_build_hides_it(project):
    keys = {"build_depends": ["cmake", "git"]}
    ask = "git --version; git describe --tags > out/version 2> /dev/null || true"
    probe = "git rev-parse --git-dir || true"
    for name, step in {"asks": ask, "probes": probe}.items():
        project.component(name, {"out/a": ""}, steps=[step, COPY], **keys)
    project.component("told", {"out/a": ""}, steps=[ask, COPY], git_describe="v2.0", **keys)
    project.component("lacks", {"out/a": ""}, steps=["git describe || true", COPY])
    without = {"steps": ["git describe || true", COPY], "build_conflicts": ["git"]}
    project.component("refuses", {"out/a": ""}, **without)
    found = {name: warnings(each) for name, each in project.components("build").items()}
    assert "ran 'git describe --tags' and found" in found["asks"]["no-git-repository"]
    assert "'git-describe'" in found["asks"]["no-git-repository"]
    assert "not in its root" in found["lacks"]["no-git-repository"]
    assert found["probes"] == found["told"] == found["refuses"] == {}


def test_a_gpu_option_that_reaches_nothing_is_never_passed_over(project, tmp_path):
    with_kernels(project, "fixed", {"k.hsaco": ["gfx1030"]})
    assert project.components("build")["fixed"]["warnings"] == []
    found = warnings(project.components("build", "--gpu", "gfx1100")["fixed"])
    assert found.keys() == {"gpu-unused", "gpu-target"}
    assert "no code for gfx1100 (it holds gfx1030)" in found["gpu-target"]
    env = {"XDG_DATA_HOME": tmp_path}
    for command in (["build", "-n"], ["derive"]):
        done = project.run(*command, "--gpu", "gfx1100", "--json", env=env)
        assert all(text in done.stderr and text in done.stdout for text in found.values()), command
    for command in (["package", "-o", tmp_path / "out"], ["prefix", "install"]):
        done = project.run(*command, "--gpu", "gfx1100", "--json", env=env, status=1)
        assert done.json["error"]["evidence"] == [found["gpu-target"]]
    assert not list((tmp_path / "out").iterdir())
    packaged = project.run("package", "-o", tmp_path / "out", "--gpu", "gfx1030", "--json").json
    assert [each["kind"] for each in packaged["warnings"]] == ["gpu-unused"]


def test_gpu_code_beyond_the_targets_and_kernels_with_no_index_are_named(project):
    project.graph["gpu"] = ["gfx90a"]
    kernels = {"Kernels.so-000-gfx90a.hsaco": ["gfx90a"]}
    for name, files in {
        "extra": {"k.hsaco": ["gfx90a", "gfx803"]},
        "modes": {"k.hsaco": ["gfx90a:xnack+", "gfx90a:xnack-"]},
        "unindexed": kernels,
        "lazy": kernels | {"TensileLibrary_lazy_gfx90a.dat": None},
        "whole": kernels | {"TensileLibrary.dat": None},
    }.items():
        with_kernels(project, name, files, gpu={"option": "GPU_TARGETS"})
    found = {name: warnings(each) for name, each in project.components("build").items()}
    assert "code for gfx803," in found.pop("extra")["extra-gpu-target"]
    assert "for gfx90a have no index" in found.pop("unindexed")["no-tensile-library"]
    assert found == {"modes": {}, "lazy": {}, "whole": {}}


@pytest.mark.parametrize(
    ("index", "runs"),
    [
        ("notes.txt", False),
        ("TensileLibrary_lazy_gfx942.dat", False),
        ("TensileLibrary_lazy_gfx1030.dat", True),
        ("TensileLibrary.dat", True),
    ],
)
def test_inspect_says_that_tensile_kernels_run_only_beside_their_index(tmp_path, index, runs):
    (kernels := tmp_path / "Kernels.so-000-gfx1030.hsaco").write_bytes(plain_bundle(["gfx1030"]))
    (tmp_path / index).write_text("index")
    for arguments in ([tmp_path, "--gpu", "gfx1030"], [kernels]):
        done = rocstack("inspect", *arguments, "--json", status=int(not runs))
        assert {file["runs"] for file in done.json["files"]} == {runs}


def test_what_headers_and_a_cmake_config_need_has_to_be_among_the_depends(project):
    base = {"out/include/base/base.h": "", "out/lib/cmake/base/base-config.cmake": ""}
    project.component("base", base, steps=[COPY])
    files = {
        "out/include/demo/demo.h": '#include <stdio.h>\n#include "inner.h"\n'
        '#include "inc/inner.h"\n',
        "out/include/demo/inner.h": "#include <base/base.h>\n#if MPI\n#include <mpi.h>\n#endif",
        CONFIG: "include(CMakeFindDependencyMacro)\nfind_package(spare)\nfind_dependency(base)\n",
    }
    project.component("demo", files, steps=[COPY], needs=["base"])
    found = warnings(project.components("build")["demo"])
    assert found["header-depends"].startswith("demo/demo.h includes base/base.h, which")
    assert "find_package(demo) fails without base where" in found["cmake-depends"]
    project.component("demo", files, steps=[COPY], needs=["base"], runtime_needs=["base"])
    assert project.components("build")["demo"]["warnings"] == []


def test_a_dry_run_refuses_what_the_build_does(project):
    project.graph["gpu"] = ["gfx1030"]
    project.component("picky", steps=["true"], gpu={"supported": ["gfx90a"]})
    project.component("above", steps=["true"], needs=["picky"])
    project.component("patched", steps=["true"], patches=["bad.patch"])
    (project.folder / "components/bad.patch").write_text(
        "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-x\n+y\n"
    )
    for options in (["--dry-run"], []):
        results = project.components("build", "above", "patched", *options, status=1)
        kinds = {
            name: each["failure"] and each["failure"]["kind"] for name, each in results.items()
        }
        assert kinds == {"picky": "gpu-target", "above": None, "patched": "patch"}


def test_a_library_in_the_multiarch_folder_of_another_prefix_reaches_depends(project):
    project.graph["prefix"] = "/opt/demo"
    folder = "$PREFIX/lib/$(gcc -print-multiarch)"
    library = f"cc -shared -Wl,-soname,libf.so.1 f.c; install -D a.out $DESTDIR{folder}/libf.so.1"
    project.component("low", {"f.c": "int f(void) { return 0; }"}, steps=[library])
    program = f"mkdir -p $DESTDIR$PREFIX/bin; cc m.c {folder}/libf.so.1 -o $DESTDIR$PREFIX/bin/m"
    source = {"m.c": "int f(void); int main(void) { return f(); }"}
    project.component("high", source, steps=[program], needs=["low"])
    assert "rocstack-low (>= 1.0+rocstack)" in project.components("build")["high"]["depends"]
