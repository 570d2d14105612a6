import bz2
import gzip
import io
import lzma
import os
import random
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest
import zstandard
from support.archives import MTIME, contents, entry, hard_link, symlink, tar

from rocstack.util import tree_writer
from rocstack.util.errors import InputError
from rocstack.util.files import remove_tree
from rocstack.util.unpack import unpack

PACKERS = [bytes, gzip.compress, lzma.compress, bz2.compress, zstandard.compress]
PACKER_NAMES = ["tar", "gz", "xz", "bz2", "zst"]
NOISE = random.Random(0).randbytes(300_000)


@pytest.fixture
def unpacked(tmp_path):
    def run(content):
        (tmp_path / "archive").write_bytes(content)
        run.epoch = unpack(tmp_path / "archive", tmp_path / "tree", "demo")
        return tmp_path / "tree"

    return run


def zipped(*entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content, mode in entries:
            info = zipfile.ZipInfo(name, (2020, 9, 13, 12, 26, 40))
            info.external_attr = mode << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", PACKERS, ids=PACKER_NAMES)
def test_formats_are_recognised_by_content(unpacked, pack):
    long_name = "é " * 60
    tree = unpacked(pack(tar(entry("./top/a/b", NOISE), entry(f"top/{long_name}", b"c"))))
    assert contents(tree) == {"a/b": NOISE, long_name: b"c"}


def test_a_zip_keeps_its_links_modes_and_times(unpacked):
    tree = unpacked(zipped(("top/run", b"x", 0o100755), ("top/l", b"run", stat.S_IFLNK)))
    assert contents(tree) == {"run": b"x", "l": "run"}
    assert os.access(tree / "run", os.X_OK)
    assert unpacked.epoch == MTIME


@pytest.mark.parametrize("names", [["a"], ["a/b", "c"], ["a/b", "c/d"]])
def test_an_archive_with_no_top_folder_unpacks_as_it_is(unpacked, names):
    assert sorted(contents(unpacked(tar(*map(entry, names))))) == names


def test_a_lone_link_is_no_top_folder(unpacked, tmp_path):
    tree = unpacked(tar(symlink("top", tmp_path)))
    assert not tree.is_symlink()
    assert os.listdir(tree) == ["top"]


def test_modes_are_normalised_and_times_kept(unpacked):
    archive = tar(entry("a", mode=0o4500, mtime=100), entry("d/b", mode=0o400, mtime=200))
    umask = os.umask(0o077)
    try:
        tree = unpacked(archive)
    finally:
        os.umask(umask)
    statuses = [(tree / name).stat() for name in ("a", "d/b", "d", ".")]
    assert [stat.S_IMODE(status.st_mode) for status in statuses] == [0o755, 0o644, 0o755, 0o755]
    assert [status.st_mtime for status in statuses] == [100, 200, 200, 200]
    assert unpacked.epoch == 200


def test_hard_links_become_copies_and_symbolic_ones_stay(unpacked):
    tree = unpacked(tar(entry("a", b"x"), hard_link("b", "a"), symlink("c", "../../nowhere")))
    assert contents(tree) == {"a": b"x", "b": b"x", "c": "../../nowhere"}


@pytest.mark.parametrize("style", ["gnu", "posix"])
@pytest.mark.tools
def test_a_sparse_file_unpacks_whole(unpacked, tmp_path, style):
    with (tmp_path / "holes").open("wb") as stream:
        stream.seek(1 << 20)
        stream.write(b"end")
    command = ["tar", "-cSf-", f"--format={style}", "-C", tmp_path, "holes"]
    assert contents(unpacked(subprocess.check_output(command))) == {
        "holes": bytes(1 << 20) + b"end"
    }


HOSTILE = {
    "absolute": lambda out: tar(entry(f"{out}/new", b"x")),
    "dots": lambda out: tar(entry("a/../../outside/new", b"x")),
    "through a link": lambda out: tar(symlink("a", out), entry("a/new", b"x")),
    "link over a folder": lambda out: tar(entry("a/b"), symlink("a", out), entry("a/new")),
    "link in a link": lambda out: tar(symlink("a", out), symlink("a/new", "b")),
    "hard link": lambda out: tar(hard_link("a", out / "secret")),
    "hard link by dots": lambda out: tar(hard_link("a", "../outside/secret")),
    "hard link by a link": lambda out: tar(symlink("a", out), hard_link("b", "a/secret")),
    "device": lambda out: tar(entry("a", type=tarfile.CHRTYPE, devmajor=1, devminor=3)),
    "pipe": lambda out: tar(entry("a", type=tarfile.FIFOTYPE)),
    "zip dots": lambda out: zipped(("../outside/new", b"x", 0)),
    "zip link": lambda out: zipped(("a", str(out), stat.S_IFLNK), ("a/new", b"x", 0)),
}


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret").write_bytes(b"secret")
    yield tmp_path / "outside"
    assert contents(tmp_path / "outside") == {"secret": b"secret"}


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_archives_are_refused(unpacked, outside, case):
    with pytest.raises(InputError, match="refusing to unpack demo"):
        unpacked(HOSTILE[case](outside))


def test_a_link_is_replaced_or_copied_but_not_followed(unpacked, outside):
    secret = outside / "secret"
    tree = unpacked(tar(symlink("a", secret), hard_link("b", "a"), entry("a", b"new")))
    assert contents(tree) == {"a": b"new", "b": str(secret)}


@pytest.mark.parametrize("pack", PACKERS, ids=PACKER_NAMES)
def test_a_truncated_archive_is_refused(unpacked, pack):
    with pytest.raises(InputError, match="cut short"):
        unpacked(pack(tar(entry("a", NOISE)))[:200_000])


@pytest.mark.parametrize("length", [0, 1024, 1100])
def test_a_tar_cut_between_entries(unpacked, length):
    with pytest.raises(InputError, match="cut short"):
        unpacked(tar(entry("a", b"x"), entry("b", b"y"))[:length])


def test_a_web_page_in_place_of_an_archive_is_named(unpacked):
    with pytest.raises(InputError, match="web page"):
        unpacked(b"\n<!DOCTYPE html><title>Not Found</title>")


def test_damage_never_gives_another_error(unpacked, tmp_path):
    plain = tar(entry("t/" + "n" * 120, b"x" * 600), symlink("t/l", "n"), entry("t/é", b"y"))
    samples = [pack(plain[:6144]) for pack in PACKERS] + [zipped(("a/b", b"x" * 99, 0))] * 3
    chance, refused = random.Random(1), 0
    for _ in range(600):
        damaged = bytearray(chance.choice(samples))
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        try:
            unpacked(damaged)
        except InputError:
            refused += 1
        remove_tree(tmp_path / "tree")
        remove_tree(tmp_path / "tree.draft")
    assert refused > 300


def header(**attributes):
    return entry("a", **attributes)[0].tobuf(tarfile.GNU_FORMAT)


ZEROS = zstandard.compress(bytes(64 << 20))
BOMBS = {
    "huge file": zstandard.compress(header(size=100 << 30)) + ZEROS * 1600,
    "ratio": zstandard.compress(header(size=2 << 30)) + ZEROS * 33,
    "pax header": zstandard.compress(header(size=1 << 30, type=tarfile.XHDTYPE)) + ZEROS * 17,
    "long name": header(size=1 << 30, type=tarfile.GNUTYPE_LONGNAME),
    "header chain": header(type=tarfile.XHDTYPE) * 5000,
    "depth": tar(entry("a/" * 1500 + "b")),
}
CAPPED = """
import resource, sys
from pathlib import Path
from rocstack.util.errors import InputError
from rocstack.util.unpack import unpack
for limit, most in ("AS", 300 << 20), ("CPU", 5), ("FSIZE", 1 << 20):
    resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (most, most))
try:
    unpack(Path("bomb"), Path("tree"), "bomb")
except InputError as error:
    print(error.kind, error)
"""


@pytest.mark.parametrize("case", BOMBS)
def test_bombs_are_refused_within_a_cap_on_memory_time_and_disk(tmp_path, case):
    (tmp_path / "bomb").write_bytes(BOMBS[case])
    said = subprocess.check_output([sys.executable, "-c", CAPPED], cwd=tmp_path, text=True)
    assert said.startswith("limit bomb is over the limit")
    assert "memory" not in said


@pytest.mark.parametrize(("limit", "most"), [("MAX_ENTRIES", 50), ("MAX_NAME_BYTES", 50)])
def test_an_archive_with_too_many_entries_is_refused(unpacked, monkeypatch, limit, most):
    monkeypatch.setattr(tree_writer, limit, most)
    with pytest.raises(InputError, match="over the limit"):
        unpacked(tar(*(entry(f"{n}/a") for n in range(30))))


def test_hard_links_count_towards_the_size(unpacked, monkeypatch):
    monkeypatch.setattr(tree_writer, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="1 MiB unpacked"):
        unpacked(tar(entry("a", NOISE), *(hard_link(str(n), "a") for n in range(4))))
