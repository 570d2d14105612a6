"""Whatever surrounds a stamp, and however it is packed, a change elsewhere is never let off."""

import gzip
import io
import lzma
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocstack.compare import Output, compare
from rocstack.store.outputs import list_tree

pytestmark = pytest.mark.tools


def in_tar(data, time):
    packed, member = io.BytesIO(), tarfile.TarInfo("d/f")
    member.size, member.mtime = len(data), time
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def in_zip(data, time):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("f", (2020, 1, 1, 0, time, 0)), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


PACKERS = {
    "tar": in_tar,
    "zip": in_zip,
    "gzip": lambda data, time: gzip.compress(data, mtime=time),
    "xz": lambda data, time: lzma.compress(data, preset=0),
}
packings = st.lists(st.sampled_from(sorted(PACKERS)), max_size=3)
contents = st.binary(max_size=60) | st.text("ab 12:.-\n", max_size=60).map(str.encode)
stamps = st.lists(st.integers(10_000, 99_999), min_size=3, max_size=3, unique=True)


def result(files, packing):
    with tempfile.TemporaryDirectory() as folder:
        outputs = []
        for time, data in enumerate(files, 1):
            for name in packing:
                data = PACKERS[name](data, time)
            tree = Path(folder, str(time))
            tree.mkdir()
            (tree / "f").write_bytes(data)
            outputs.append(Output(tree, list_tree(tree)))
        return compare(outputs[0], outputs[2], outputs[1:2]).result


@settings(deadline=None, max_examples=200)
@given(contents, contents, stamps, packings, st.data())
def test_a_planted_change_outside_the_stamp_is_never_let_off(before, after, numbers, packing, data):
    def file(number, around):
        return b"%b\nstamp=%d;\n%b" % (around[0], number, around[1])

    files = [file(number, (before, after)) for number in numbers]
    assert result(files, packing) == "same-but-varying"
    around = [before, after]
    side = data.draw(st.integers(0, 1))
    at = data.draw(st.integers(0, len(around[side])))
    old = around[side][at : at + 1]
    new = data.draw(st.binary(max_size=1).filter(lambda new: new != old))
    around[side] = around[side][:at] + new + around[side][at + 1 :]
    assert result([*files[:2], file(numbers[2], around)], packing) in ("different", "unknown")


@settings(deadline=None, max_examples=200)
@given(packings.filter(bool), st.data())
def test_a_damaged_file_is_compared_without_an_error(packing, data):
    packed = b"content " * 20
    for name in packing:
        packed = PACKERS[name](packed, 1)
    at = data.draw(st.integers(0, min(len(packed), 600) - 1))
    damaged = packed[:at] + bytes([packed[at] ^ data.draw(st.integers(1, 255))]) + packed[at + 1 :]
    assert result([packed, packed, damaged], []) == "different"
    assert result([damaged, damaged, packed[:at]], []) == "different"
