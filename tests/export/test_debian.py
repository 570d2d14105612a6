import shlex
from dataclasses import replace
from pathlib import Path

from debian.deb822 import Deb822
from support.cli import write_files
from support.shipping import TRIXIE, add_library, add_program, in_clean_root

from rocstack.export.binary_packages import binary_packages
from rocstack.export.debian_folder import Export, debian_files
from rocstack.model.parts import with_folders
from rocstack.model.relations import parse_relations
from rocstack.model.stack import Archive, CMake, Component, GpuSupport, Stack

ODD = "it's $HOME #1 `id` /build/src/x"
CMAKE_LISTS = """
    cmake_minimum_required(VERSION 3.16)
    project(notes NONE)
    set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
    file(READ "${EXTRA}/more.txt" more)
    file(WRITE "${CMAKE_BINARY_DIR}/notes" "${NOTE}|$ENV{NOTE}|${more}")
    install(FILES "${CMAKE_BINARY_DIR}/notes" patched DESTINATION "${CMAKE_INSTALL_LIBDIR}")
"""
NEW_FILE = "--- /dev/null\n+++ b/src/patched\n@@ -0,0 +1 @@\n+yes\n"


def built_by_debian(project, folder, then):
    """Unpack the .dsc and build it, in a root with its Build-Depends alone."""
    dsc = next(folder.glob("*.dsc"))
    wanted = parse_relations(Deb822(dsc.read_text())["Build-Depends"])
    script = (
        f"(dpkg-source --extract /mnt/{shlex.quote(dsc.name)} source && cd source"
        f" && dpkg-buildpackage --no-sign --build=binary && dpkg --install ../*.deb) >&2\n{then}"
    )
    return in_clean_root(project.cache, folder, script, wanted)


def test_patches_options_and_extra_sources_reach_a_debian_build(project, tmp_path):
    write_files(project.folder, {"components/new.patch": NEW_FILE, "more/more.txt": "more"})
    options = {"NOTE": ODD, "EXTRA": "/build/sources/more_files"}
    project.component(
        "notes",
        {"src/CMakeLists.txt": CMAKE_LISTS, "debian/control": "upstream's own"},
        build_depends=["cmake (>= 3.16)", "bc"],
        patches=["new.patch"],
        extra_sources={"more_files": {"path": "../more"}},
        env={"NOTE": ODD},
        cmake={"source-dir": "src", "options": options},
    )
    result = project.run("export", "debian", "notes", "-o", tmp_path / "out", "--json").json
    assert result["build_depends"] == ["cmake (>= 3.16)"]
    moved = ODD.replace("/build/src", "/tmp/source")
    printed = built_by_debian(project, tmp_path / "out", "cat /usr/lib/patched /usr/lib/notes")
    assert printed == f"yes\n{moved}|{moved}|more"

    (Path(result["source"]) / "debian/copyright").write_text("reviewed")
    again = project.run("export", "debian", "notes", "-o", tmp_path / "out", status=2)
    assert "is there already" in again.stderr
    assert (Path(result["source"]) / "debian/copyright").read_text() == "reviewed"


def test_shell_steps_and_debians_names(project, tmp_path):
    names = {"runtime": ["libhsademo1"], "dev": ["libhsademo-dev"]}
    test = ["test -f /build/destdir/usr/include/demo.h", "echo 1 | bc"]
    add_library(project, debian=names, test=test, build_depends=["bc"])
    add_program(project)
    demo = project.run("export", "debian", "demo", "-o", tmp_path / "demo", "--json").json
    assert demo["build_depends"] == ["bc <!nocheck>"]
    then = "dpkg --search demo.h libhsademo.so.1.0 | cut -d : -f 1\n"
    then += "dpkg-query --show --showformat '${Multi-Arch}' libhsademo1"
    printed = built_by_debian(project, tmp_path / "demo", then)
    assert printed == "libhsademo-dev\nlibhsademo1\nsame"

    env = {"DEBFULLNAME": "ROCm Team", "DEBEMAIL": "team@example.org"}
    tool = project.run("export", "debian", "tool", "-o", tmp_path / "tool", "--json", env=env).json
    assert tool["build_depends"] == ["libhsademo-dev"]
    assert "Maintainer: ROCm Team <team@example.org>" in Path(tool["dsc"]).read_text()


def test_a_library_s_package_holds_only_versioned_files():
    files = ["lib/x86_64-linux-gnu/libhsa64.so.1.2", "bin/hsa-info", "share/hsa/table"]
    files += ["include/hsa.h", "share/doc/hsa/LICENSE"]
    links = {"lib/x86_64-linux-gnu/libhsa64.so.1": "link libhsa64.so.1.2"}
    entries = {f"usr/{k}": v for k, v in (dict.fromkeys(files, "file 644 0") | links).items()}
    listing = dict.fromkeys(with_folders(entries), "dir") | entries
    source = Archive(("pool/main/h/hsa/hsa_6.2+ds1.orig.tar.xz",), "0" * 64)
    component = Component("hsa", "6.2", source, cmake=CMake())
    stack = Stack("test", TRIXIE, {})

    def written(component):
        packages = binary_packages(component, listing, ["libhsa64.so.1"])
        return debian_files(Export(component, stack, packages, [], [], "A <a@example.org>", 0))

    debian = written(component)
    assert {name: text.split() for name, text in debian.items() if name.endswith(".install")} == {
        "libhsa64-1.install": ["usr/lib"],
        "hsa-common.install": ["usr/share/hsa"],
        "hsa-tools.install": ["usr/bin"],
        "hsa-dev.install": ["usr/include", "usr/share/doc"],
    }
    assert debian["changelog"].startswith("hsa (6.2+ds1-1) ")
    assert "CMAKE_BUILD_TYPE" not in debian["rules"] and "Multi-Arch" not in debian["control"]
    debug = replace(component, cmake=CMake(build_type="Debug"))
    assert "-DCMAKE_BUILD_TYPE=Debug" in written(debug)["rules"]
    for compiler, is_for_host in (("hipcc", True), ("g++", False)):
        cmake = CMake(options={"CMAKE_CXX_COMPILER": compiler})
        rules = written(replace(component, cmake=cmake, gpu=GpuSupport("GPU_TARGETS")))["rules"]
        assert ("-Xarch_host -fstack-protector-strong" in rules) == is_for_host


def test_what_the_build_uses_directly_is_listed_even_where_implied(project, tmp_path):
    project.component(
        "demo",
        {"demo.c": "#include <libelf.h>\n#include <zlib.h>\nint main(void) {}\n"},
        build_depends=["libelf-dev", "zlib1g-dev"],
        steps=["cc -o demo demo.c", 'install -D -t "$DESTDIR/usr/bin" demo'],
    )
    assert project.components("derive")["demo"]["build_depends"] == ["libelf-dev"]
    result = project.run("export", "debian", "demo", "-o", tmp_path / "out", "--json").json
    assert result["build_depends"] == ["libelf-dev", "zlib1g-dev"]


def test_export_debian_refuses_what_a_source_package_cannot_hold(project, tmp_path):
    add_library(project)
    export = ("export", "debian", "demo", "-o", tmp_path / "out")
    assert "--prefix /usr" in project.run(*export, "--prefix", "/opt/rocm", status=2).stderr
    forged = "A <a@example.org>\nUploaders: B <b@example.org>"
    assert "NAME <EMAIL>" in project.run(*export, "--maintainer", forged, status=2).stderr
    assert not (tmp_path / "out").exists()
