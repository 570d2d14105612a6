"""Libraries whose GPU code lies in kernel packs, and the newest targets and image formats."""

import io
import struct
import subprocess
import tarfile

import msgpack
import pytest
from support.cli import rocstack
from support.needs import require_program

from rocstack.binaries.bundles import entry_target, packaged_ids
from rocstack.binaries.inspect import inspect
from rocstack.binaries.region import Region
from rocstack.model.gpu import PROCESSOR_BY_NUMBER, parse_target

pytestmark = pytest.mark.tools

PATTERN = "../.kpack/demo_@GFXARCH@.kpack"
REFERENCE = msgpack.packb({"kernel_name": "lib/libdemo.so", "kpack_search_paths": [PATTERN]})


def write_library(path, reference=REFERENCE):
    require_program("gcc")
    path.parent.mkdir(parents=True)
    assembly = '.section .hip_fatbin,"a",@nobits\n.zero 4096\n.section .rocm_kpack_ref,"a"\n'
    assembly += f".byte {','.join(map(str, reference))}\n.zero 7\n"
    argv = ["gcc", "-shared", "-nostdlib", "-x", "assembler", "-", "-o", path]
    subprocess.run(argv, input=assembly.encode(), check=True, capture_output=True)
    return path


def write_pack(prefix, target, bundles=(0, 1), library="lib/libdemo.so", holds=None):
    table = {f"{library}#{n}": {holds or target: {"type": "hsaco", "ordinal": n}} for n in bundles}
    path = prefix / f".kpack/demo_{target}.kpack"
    path.parent.mkdir(parents=True, exist_ok=True)
    header = struct.pack("<4sIQ", b"KPAK", 1, 128).ljust(128, b"\0")
    path.write_bytes(header + msgpack.packb({"gfx_arches": [target], "toc": table}))
    return path


def as_package(folder):
    with tarfile.open(f"{folder}.tar", "w") as tar:
        tar.add(folder, "opt/rocm")
    return folder.with_suffix(".tar")


def library_in(paths, gpu):
    files = inspect(paths, parse_target(gpu)).to_json()["files"]
    (library,) = (file for file in files if file["kind"] == "binary")
    return library


@pytest.mark.parametrize(
    ("gpu", "failure"),
    [
        ("gfx942", None),
        ("gfx1170", None),
        ("gfx90a:xnack+", None),
        ("gfx90a:xnack-", "feature-mismatch"),
        ("gfx950", "partial-code"),
        ("gfx1100", "no-code"),
        ("gfx1200", "no-code"),
        ("gfx1201", "no-code"),
    ],
)
def test_a_split_library_runs_where_its_packs_have_its_code(tmp_path, gpu, failure):
    library = write_library(tmp_path / "a [prefix]/lib/libdemo.so")
    prefix = library.parents[1]
    write_pack(prefix, "gfx942")
    write_pack(prefix, "gfx11-7-generic")
    write_pack(prefix, "gfx950", [1])
    write_pack(prefix, "gfx90a", [0])
    write_pack(prefix, "gfx90a:xnack+", [1])
    write_pack(prefix, "gfx1100", library="lib/libother.so")
    write_pack(prefix, "gfx1200", holds="gfx1201")
    for path in (library, library.parent, prefix):
        found = library_in([path], gpu)
        assert (found["failure"] or {}).get("kind") == failure
        assert found["targets"] == [
            "gfx90a",
            "gfx90a:xnack+",
            "gfx942",
            "gfx950",
            "gfx11-7-generic",
        ]
        assert found["packs"] == [PATTERN]


def test_a_split_library_without_packs_does_not_run(tmp_path):
    write_library(tmp_path / "lib/libdemo.so")
    done = rocstack("inspect", tmp_path, "--gpu", "gfx1031", status=1)
    assert PATTERN in done.stdout and "install the kernel pack for gfx1031" in done.stdout
    assert "With HSA_OVERRIDE" not in done.stdout


def test_packs_are_found_in_other_packages(tmp_path):
    write_library(tmp_path / "host/lib/libdemo.so")
    for target in ("gfx942", "gfx1100"):
        write_pack(tmp_path / target, target)
    packages = [as_package(tmp_path / name) for name in ("host", "gfx942", "gfx1100")]
    assert "cannot tell" in library_in(packages[:1], "gfx942")["failure"]["reason"]
    assert library_in(packages[:2], "gfx1100")["failure"]["kind"] == "no-code"
    files = inspect(packages, parse_target("gfx1100")).to_json()["files"]
    assert [(f["kind"], f["runs"]) for f in files] == [("binary", True), *[("kpack", True)] * 2]


def test_what_cannot_be_read_of_split_code_is_a_problem(tmp_path):
    odd = write_library(tmp_path / "odd/libodd.so", b"\xc1")
    assert [p.path for p in inspect([odd]).problems] == [str(odd)]
    library = write_library(tmp_path / "prefix/lib/libdemo.so")
    pack = write_pack(tmp_path / "prefix", "gfx942")
    whole = pack.read_bytes()
    for content in (whole[:12], whole[:100], whole[:-3], whole.replace(b"\1", b"\2", 1)):
        pack.write_bytes(content)
        for path in (library, tmp_path / "prefix"):
            assert [p.path for p in inspect([path]).problems] == [str(pack)]


def test_an_offloading_image_of_version_2_has_several_entries():
    # The values are not ended by a zero, and the last entry has no image.
    strings = b"arch\0gfx1310gfx90a:xnack+gfx900"
    rows = [(0, 5, 7), (0, 12, 13), (1, 25, 6)]
    tables_at, strings_at = 32 + 40 * 3, 32 + 40 * 3 + 24 * 3
    image = struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", 2, strings_at + len(strings), 32, 3)
    for number, (flags, _, _) in enumerate(rows):
        image += struct.pack("<HHIQQQQ", 1, 4, flags, tables_at + 24 * number, 1, 0, 0)
    for _, value_at, size in rows:
        image += struct.pack("<QQQ", strings_at, strings_at + value_at, size)
    image += strings
    ids = packaged_ids(Region(io.BytesIO(image), 0, len(image)))
    assert [str(entry_target(each)) for each in ids] == ["gfx1310", "gfx90a:xnack+", "None"]


@pytest.mark.parametrize(
    ("number", "gpu", "runs"),
    [
        (0x54, "gfx1154", True),
        (0x54, "gfx1170", False),
        (0x62, "gfx1172", True),
        (0x63, "gfx1310", True),
        (0x50, "gfx1310", True),
    ],
)
def test_the_newest_processors_and_their_generic_targets(number, gpu, runs):
    assert parse_target(PROCESSOR_BY_NUMBER[number]).runs_on(parse_target(gpu)) == runs
