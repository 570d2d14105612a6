"""The bundle parser against clang's own tool, on damaged input, and at its limits."""

import io
import random
import struct
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.kernels import code_object, compile_hip, compressed_bundle, llvm, plain_bundle

from rocstack.binaries import bundles as parser
from rocstack.binaries.code import read_gpu_file
from rocstack.binaries.gpu_verdict import spell
from rocstack.binaries.region import Region
from rocstack.model.gpu import FEATURES
from rocstack.util.errors import DamagedFile

pytestmark = pytest.mark.tools

FORMS = [None, *((version, method) for version in (1, 2, 3) for method in ("zlib", "zstd"))]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def region(data):
    return Region(io.BytesIO(data), 0, len(data))


def ids_in(data):
    return list(parser.bundles(region(data)))


def targets_in(data):
    return spell(read_gpu_file("file", region(data)).targets)


def in_form(plain, form):
    return compressed_bundle(plain, *form) if form else plain


def bundler_list(path):
    return sorted(llvm("clang-offload-bundler", "--list", "--type=o", f"--input={path}").split())


@pytest.mark.parametrize(("name", "magic"), [("plain.o", b"__CL"), ("packed.o", b"CCOB")])
def test_compiled_kernels_agree_with_the_bundler(built, tmp_path, name, magic):
    section = tmp_path / "section"
    subprocess.run(["objcopy", "-Obinary", "-j.hip_fatbin", built / name, section], check=True)
    assert section.read_bytes().startswith(magic)
    assert [sorted(ids) for ids in ids_in(section.read_bytes())] == [bundler_list(section)]
    assert targets_in((built / name).read_bytes()) == ["gfx900", "gfx90a:xnack+"]


@pytest.mark.parametrize("form", [form for form in FORMS if not form or form[0] < 3])
def test_the_bundler_reads_the_hand_made_forms_that_it_knows(tmp_path, form):
    path = tmp_path / "bundle"
    path.write_bytes(in_form(plain_bundle(["gfx900", "gfx1030"]), form))
    assert [sorted(ids) for ids in ids_in(path.read_bytes())] == [bundler_list(path)]


@pytest.mark.parametrize("flags", [["-fgpu-rdc"], ["-fgpu-rdc", "--offload-new-driver"]])
def test_targets_are_found_in_relocatable_device_code(tmp_path, flags):
    targets = ["gfx90a:xnack-", "gfx1030"]
    assert targets_in(compile_hip(tmp_path / "rdc.o", targets, *flags).read_bytes()) == targets


def test_generic_targets_in_a_bundle(tmp_path):
    targets = ["gfx9-generic", "gfx10-3-generic"]
    path = compile_hip(tmp_path / "generic.o", targets, "-mcode-object-version=6")
    assert targets_in(path.read_bytes()) == targets


def test_processor_numbers_and_features_agree_with_clang(tmp_path):
    newer = ("950", "9-4-generic", "1153", "1154", "1170", "1171", "1172", "11-7-generic")
    newer += ("1250", "1251", "12-5-generic", "1310", "13-generic")
    for processor, features in FEATURES.items():
        if processor.removeprefix("gfx") not in newer:
            target = processor + "".join(f":{name}+" for name in features)
            assert targets_in(code_object(tmp_path / "o", target, 6).read_bytes()) == [target]


@pytest.mark.parametrize("target", ["gfx90a", "gfx90a:sramecc-", "gfx90a:sramecc+:xnack-"])
def test_features_of_a_bare_code_object(tmp_path, target):
    assert targets_in(code_object(tmp_path / "o", target, 4).read_bytes()) == [target]


def test_code_object_version_3_has_one_bit_a_feature(tmp_path):
    data = bytearray(code_object(tmp_path / "o", "gfx906").read_bytes())
    data[8], data[49] = 1, 1
    assert targets_in(bytes(data)) == ["gfx906:sramecc-:xnack+"]


codes = st.sampled_from([b"CCOB\2\0", parser.BUNDLE_MAGIC, bytes(300_000)]) | st.binary()
some_targets = st.lists(st.sampled_from(sorted(FEATURES)), min_size=1, max_size=4, unique=True)
sections = st.lists(
    st.tuples(some_targets, codes, st.sampled_from(FORMS), st.sampled_from([0, 1, 7, 5000])),
    min_size=1,
    max_size=4,
)
edits = st.lists(
    st.tuples(st.integers(0, 400), st.sampled_from([b"\0", b"\xff" * 8, bytes(8)]) | st.binary()),
    min_size=1,
    max_size=3,
)


def lay_out(section):
    return b"".join(
        in_form(plain_bundle(targets, code), form) + bytes(gap)
        for targets, code, form, gap in section
    )


def edited(data, changes, origin=0):
    data = bytearray(data)
    for offset, new in changes:
        at = (origin + offset) % len(data)
        data[at : at + len(new)] = new
    return bytes(data)


@seeded
@given(sections)
def test_any_run_of_bundles_is_read_back(section):
    found = [[str(parser.entry_target(id_)) for id_ in ids[1:]] for ids in ids_in(lay_out(section))]
    assert found == [targets for targets, *_ in section]


@seeded
@given(sections, edits, st.sampled_from(FORMS))
def test_damage_raises_nothing_but_damaged(section, changes, outer):
    with suppress(DamagedFile):
        found = ids_in(in_form(edited(lay_out(section), changes), outer))
        assert all(len(ids) <= parser.MAX_ENTRIES for ids in found)


@seeded
@given(st.sampled_from(["libpartial.a", "packed.o"]), st.sampled_from([0, -400, -900]), edits)
def test_damage_around_a_bundle_raises_nothing_but_damaged(built, name, origin, changes):
    with suppress(DamagedFile):
        found = targets_in(edited((built / name).read_bytes(), changes, origin))
        assert all(target.startswith("gfx") for target in found)


@pytest.mark.parametrize("form", FORMS)
def test_every_truncation_is_noticed(form):
    data = in_form(plain_bundle(["gfx900"], random.Random(1).randbytes(100)), form)
    for length in range(1, len(data)):
        with pytest.raises(DamagedFile):
            ids_in(data[:length])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (compressed_bundle(plain_bundle([]), 3, "zstd", 1 << 40), "unpacks to 1.0 TiB.*16.0 GiB"),
        (parser.BUNDLE_MAGIC + struct.pack("<Q", 1 << 60), "entries; the limit is 4096"),
        (parser.BUNDLE_MAGIC + struct.pack("<4Q", 1, 0, 0, 1 << 60), "the limit is 1024"),
    ],
    ids=["size", "entries", "id"],
)
def test_a_bundle_over_a_limit_is_refused(data, message):
    with pytest.raises(DamagedFile, match=message) as caught:
        ids_in(data)
    assert caught.value.kind == "limit"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (compressed_bundle(plain_bundle([]) + bytes(1 << 20), 1, "zlib", 999), "more than its"),
        (compressed_bundle(plain_bundle(["gfx900"] * 4000), 2, "zstd"), "twice"),
        (compressed_bundle(plain_bundle([]), 4, "zstd"), "unknown version"),
        (b"CCOB\2\0\1\0" + bytes(16), "cut short"),
        (plain_bundle([]) + b"junk", "other data"),
    ],
    ids=["understated", "repeats", "future", "no-progress", "junk"],
)
def test_a_bundle_that_contradicts_itself_is_refused(data, message):
    with pytest.raises(DamagedFile, match=message):
        ids_in(data)


def test_text_that_starts_like_a_bundle_is_not_one():
    assert targets_in(b"CCOB is the magic number") == []


def test_sections_that_overlap_are_not_read_over_and_over(built):
    data = bytearray((built / "plain.o").read_bytes())
    table_at, count = struct.unpack_from("<40xQ12xH", data)
    entries = [data[at : at + 64] for at in range(table_at, table_at + 64 * count, 64)]
    place = struct.pack("<Q", data.index(parser.BUNDLE_MAGIC))
    data += next(entry for entry in entries if entry[24:32] == place) * 50
    struct.pack_into("<H", data, 60, count + 50)
    with pytest.raises(DamagedFile, match="overlap"):
        targets_in(bytes(data))
