"""Sources with no manifest: `derive PATH` and `new`."""

import shutil

import pytest
import yaml
from support.cli import rocstack, write_files
from support.http import Reply, serving

from rocstack.derive.bare import name_and_version

ZLIB = "#include <zlib.h>\nint main(void) { return !zlibVersion(); }\n"
MAKE = {"a.c": ZLIB, "Makefile": "demo: a.c\n\tcc -o demo a.c -lz\n"}
CMAKE = {
    "src/a.c": ZLIB,
    "src/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(demo C)
        find_package(ZLIB REQUIRED)
        add_executable(demo a.c)
        target_link_libraries(demo ZLIB::ZLIB)
        install(TARGETS demo)
    """,
}
MESON = {
    "meson.build": "project('demo')\ninstall_data('meson.build')\n",
}
AUTOTOOLS = {
    "configure.ac": """
        AC_INIT([demo], [1])
        AM_INIT_AUTOMAKE([foreign])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT
    """,
    "Makefile.am": "pkgdata_DATA = Makefile.am\n",
}


@pytest.fixture
def run(tmp_path, new_cache):
    env = {"ROCSTACK_CACHE_DIR": new_cache()}
    return lambda *arguments, status=0: rocstack(*arguments, env=env, cwd=tmp_path, status=status)


@pytest.mark.parametrize(
    ("files", "expected"),
    [(CMAKE, ["cmake", "zlib1g-dev"]), (MESON, ["meson"]), (AUTOTOOLS, ["automake"])],
    ids=["cmake", "meson", "autotools"],
)
def test_the_build_system_is_detected_and_found(tmp_path, run, files, expected):
    write_files(tmp_path / "demo", files)
    result = run("derive", "demo", "--container", "debian-trixie", "--json").json
    # automake pulls in autoconf, if the index did not lead to it first.
    assert [p for p in result["components"]["demo"]["build_depends"] if p != "autoconf"] == expected


def test_a_tarball_with_candidates_and_no_install_target(tmp_path, run):
    write_files(tmp_path / "Demo-1.2", MAKE)
    archive = shutil.make_archive(tmp_path / "Demo-1.2", "gztar", tmp_path, "Demo-1.2")
    result = run("derive", archive, "--candidates", "xxd,zlib1g-dev", "--json").json
    demo = result["components"]["demo"]
    assert (demo["build_depends"], demo["unused"], demo["added"]) == (["zlib1g-dev"], ["xxd"], [])
    assert "zlib1g" in demo["depends"]


def test_new_writes_a_manifest_that_builds_and_never_replaces_one(tmp_path, run):
    write_files(tmp_path / "demo", MAKE)
    archive = shutil.make_archive(tmp_path / "demo", "gztar", tmp_path, "demo")
    with serving() as server, open(archive, "rb") as stream:
        url = server.add("/demo-6.10.tar.gz", Reply(stream.read()))
        run("new", "demo", url)
    text = (tmp_path / "components/demo.yaml").read_text()
    manifest = yaml.safe_load(text)
    assert manifest["build-depends"] == ["zlib1g-dev"]
    assert manifest["versions"]["6.10"]["source"]["url"] == url

    built = run("build", "--graph", "demo", "--json").json["components"]["demo"]
    assert built["status"] == "cached"
    assert "already" in run("new", "demo", "demo", status=2).stderr
    assert (tmp_path / "components/demo.yaml").read_text() == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["derive", "./gone"], "there is no gone"),
        (["derive", "./thunk"], "cannot tell how to build thunk"),
        (["derive", "thunk", "--candidates", "xxd"], "are for a PATH"),
        (["derive", "./thunk", "rocr"], "derived alone"),
        (["derive", "two"], "several projects: a, b"),
        (["derive", "two", "--subdir", "../.."], "cannot tell how to build"),
        (["derive", "two/a", "-D", "A=1"], "-D is for CMake"),
        (["new", "../x", "two/a"], "cannot be a name"),
        (["new", "rocr", "two/a"], "'rocr-runtime' already"),
    ],
)
@pytest.mark.tools
def test_bad_usage_with_a_bare_source_is_explained(tmp_path, arguments, message):
    write_files(tmp_path, {"thunk/README": "", "two/a/Makefile": "", "two/b/meson.build": ""})
    assert message in rocstack(*arguments, cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("rocr-runtime_6.1.2.orig.tar.gz", ("rocr-runtime", "6.1.2")),
        ("My Project", ("my-project", "dev")),
        ("v1.3.tgz", ("source", "1.3")),
        ("x264", ("x264", "dev")),
    ],
)
def test_a_name_and_a_version_are_read_from_a_file_name(file, expected):
    assert name_and_version(file) == expected
