"""rocstack inspect, as a user runs it."""

import gzip
import os
import resource
import shutil
import struct
import subprocess
import sys
import tarfile

import pytest
import zstandard
from support.cli import rocstack, write_files
from support.kernels import code_object, plain_bundle
from support.needs import require_program

from rocstack.binaries import packages
from rocstack.binaries.inspect import inspect

pytestmark = pytest.mark.tools

BOTH = ["gfx900", "gfx90a:xnack+"]
CONTROL = "Package: demo\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: demo\n"


def listed(document, key="targets"):
    return {file["path"]: file[key] for file in document["files"]}


@pytest.fixture
def tree(built, tmp_path):
    folder = write_files(tmp_path / "tree", {"usr/lib/readme": "text"}) / "usr/lib"
    shutil.copy(built / "libboth.so", folder)
    os.link(folder / "libboth.so", folder / "libhard.so")
    (folder / "libsoft.so").symlink_to("libboth.so")
    (folder / "TensileLibrary_lazy_gfx900.dat").write_text("index")
    return tmp_path / "tree"


def assert_holds_the_tree(package):
    document = inspect([package]).to_json()
    assert document["problems"] == []
    assert listed(document) == {
        f"{package}:/usr/lib/libboth.so": BOTH,
        f"{package}:/usr/lib/libhard.so": BOTH,
        f"{package}:/usr/lib/TensileLibrary_lazy_gfx900.dat": ["gfx900"],
    }
    whole = package.read_bytes()
    for size in range(100, len(whole) * 9 // 10, len(whole) // 20):
        package.write_bytes(whole[:size])
        assert [problem.kind for problem in inspect([package]).problems] == ["damaged"], size


def test_a_folder_needs_no_other_program(built):
    result = rocstack(
        "inspect", ".", "--gpu", "gfx90a", "--json", cwd=built, env={"PATH": ""}, status=1
    )
    assert listed(result.json)["libpartial.a"] == BOTH
    assert listed(result.json, "runs") == {
        **dict.fromkeys(["libboth.so", "packed.o", "plain.o"], True),
        **dict.fromkeys(["libpartial.a", "libpartial.so", "narrow.o"], False),
    }


def test_the_readable_result_says_why_and_what_helps(built):
    assert rocstack("inspect", "libboth.so", "--gpu=GFX90c:xnack+", cwd=built, status=1).stdout == (
        "libboth.so\n"
        "  targets: gfx900 gfx90a:xnack+\n"
        "  fails:   it has no code for gfx90c\n"
        '  error:   hipErrorNoBinaryForGpu, "no kernel image is available" '
        'or "invalid device function"\n'
        "  remedy:  rebuild it for gfx90c:xnack+, or set HSA_OVERRIDE_GFX_VERSION=9.0.0\n"
        "\n"
        "1 of 1 cannot run on gfx90c:xnack+.\n"
        "With HSA_OVERRIDE_GFX_VERSION=9.0.0, each has code that this GPU runs.\n"
    )


def test_a_named_symlink_is_followed_and_a_named_file_always_listed(tree):
    result = rocstack("inspect", "libsoft.so", "readme", "--json", cwd=tree / "usr/lib")
    assert listed(result.json) == {"libsoft.so": BOTH, "readme": []}


def test_siblings_serve_in_a_folder_but_a_named_file_stands_alone(tmp_path):
    files = [code_object(tmp_path / f"k-{each}.hsaco", each) for each in ("gfx900", "gfx1030")]
    assert "k-*.hsaco (2 files)" in rocstack("inspect", tmp_path, "--gpu", "gfx900").stdout
    result = rocstack("inspect", *files, "--gpu", "gfx900", "--json", status=1)
    assert list(listed(result.json, "runs").values()) == [True, False]


@pytest.mark.parametrize("compression", ["none", "gzip", "xz", "zstd"])
def test_inspect_reads_the_files_in_a_deb(tree, tmp_path, compression):
    require_program("dpkg-deb")
    write_files(tree, {"DEBIAN/control": CONTROL})
    package = tmp_path / "demo.deb"
    subprocess.run(["dpkg-deb", f"-Z{compression}", "--build", tree, package], check=True)
    assert_holds_the_tree(package)


@pytest.mark.parametrize("payload", ["w.ufdio", "w1.gzdio", "w1.bzdio", "w1.xzdio", "w1.zstdio"])
def test_inspect_reads_the_files_in_an_rpm(tree, tmp_path, payload):
    require_program("rpmbuild")
    spec = f"""
        %define _topdir {tmp_path}
        %define _binary_payload {payload}
        %define __spec_install_post %nil
        %define _build_id_links none
        Name: demo
        Version: 1
        Release: 1
        Summary: demo
        License: none
        AutoReqProv: no
        %description
        %install
        cp -a {tree}/usr %buildroot
        %files
        /usr/lib
    """
    write_files(tmp_path, {"demo.spec": spec})
    subprocess.run(["rpmbuild", "--quiet", "-bb", tmp_path / "demo.spec"], check=True)
    assert_holds_the_tree(next(tmp_path.rglob("*.rpm")))


def tar_entry(name, data=b"", **fields):
    entry = tarfile.TarInfo(name)
    for field, value in {"size": len(data), **fields}.items():
        setattr(entry, field, value)
    return entry.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % 512)


def test_names_in_a_package_reach_neither_the_disk_nor_the_terminal(built, tmp_path):
    (tmp_path / "a.tar").write_bytes(
        tar_entry(f"../{tmp_path}/\x1b[2J\udcff", plain_bundle(["gfx900"]))
        + tar_entry("hard", type=tarfile.LNKTYPE, linkname=str(built / "plain.o"))
        + bytes(1024)
    )
    result = rocstack("inspect", "a.tar", cwd=tmp_path)
    assert result.stdout == f"a.tar:{tmp_path}/\n  targets: gfx900\n"
    assert os.listdir(tmp_path) == ["a.tar"]


def test_a_damaged_header_does_not_pass_for_the_end_of_a_package(tmp_path):
    hidden = b"x" + tar_entry("b", plain_bundle(["gfx900"]))[1:]
    (tmp_path / "a.tar").write_bytes(tar_entry("a", b"text") + hidden + bytes(1024))
    assert [problem.kind for problem in inspect([tmp_path / "a.tar"]).problems] == ["damaged"]


def test_the_limit_on_files_in_a_package(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "MAX_FILES", 3)
    (tmp_path / "a.tar").write_bytes(tar_entry("a", type=tarfile.DIRTYPE) * 4 + bytes(1024))
    assert "more than 3 files" in inspect([tmp_path / "a.tar"]).problems[0].message


def huge_bundle(size):
    """A true compressed bundle that unpacks to `size` bytes: a table, then runs of zeros."""
    frames = zstandard.compress(plain_bundle(["gfx900"]))
    frames += zstandard.compress(bytes(1 << 24)) * (size >> 24)
    return b"CCOB" + struct.pack("<HHQQ8x", 3, 1, 32 + len(frames), size) + frames


@pytest.mark.parametrize(
    ("name", "make", "status", "said"),
    [
        ("large.co", lambda: huge_bundle(15 << 30), 0, "targets: gfx900"),
        ("over.co", lambda: huge_bundle(17 << 30), 2, "the limit is 16.0 GiB"),
        ("a.tgz", lambda: gzip.compress(tar_entry("a", size=1 << 40)), 2, "more than 64.0 GiB"),
        ("b.tar", lambda: tar_entry("a", size=1 << 32, type=b"L"), 2, "header of more than"),
    ],
)
def test_limits_hold_under_a_cap_on_memory_and_time(tmp_path, name, make, status, said):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    (tmp_path / name).write_bytes(make())
    command = [sys.executable, "-m", "rocstack", "inspect", tmp_path / name]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert said in done.stdout + done.stderr


def test_a_damaged_file_does_not_hide_the_others(tree):
    (tree / "cut.so").write_bytes((tree / "usr/lib/libboth.so").read_bytes()[:5000])
    os.mkfifo(tree / "pipe")
    result = rocstack("inspect", ".", "--json", cwd=tree, status=2)
    assert [problem["path"] for problem in result.json["problems"]] == ["cut.so"]
    assert listed(result.json)["usr/lib/libboth.so"] == BOTH


def test_a_separate_debug_file_holds_no_code(built, tmp_path):
    subprocess.run(
        ["objcopy", "--only-keep-debug", built / "libboth.so", tmp_path / "d"], check=True
    )
    assert rocstack("inspect", tmp_path).stdout == "no AMD GPU code found\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "does not exist"),
        ([os.devnull], "neither a file nor a folder"),
        ([".", "--gpu", "gfx90x"], "not a known GPU target"),
        ([".", "--gpu", "gfx900,gfx906"], "one target"),
        ([".", "--gpu", "sm_90"], "not an AMD GPU"),
    ],
)
def test_bad_usage_of_inspect_is_explained(tmp_path, arguments, message):
    result = rocstack("inspect", *arguments, "--json", cwd=tmp_path, status=2)
    assert message in result.json["error"]["message"]
