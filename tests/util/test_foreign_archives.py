"""Archives from macOS and Windows give the tree that a clean archive does."""

import io
import os
import unicodedata
import zipfile

import pytest
from support.archives import MTIME, contents, entry, tar

from rocstack.sources.folder_digest import tree_digest
from rocstack.util.errors import InputError
from rocstack.util.tree_writer import FIXED_TIME
from rocstack.util.unpack import unpack

FORK = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X"
FILES = {"top/configure": b"#!/bin/sh\n", "top/src/größe.c": b"int a;\n"}
CLEAN = [entry(n, c, mode=0o755 if c.startswith(b"#!") else 0o644) for n, c in FILES.items()]
DATE = (2020, 9, 13, 12, 26, 40)


def zipped(files, *, windows=False, date=DATE, encoding=None):
    """With an `encoding`, names are written in it and not flagged as UTF-8."""

    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            if encoding:
                return self.filename.encode(encoding), self.flag_bits
            return super()._encodeFilenameFlags()

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            info = Entry(name, date)
            info.create_system = 0 if windows else 3
            mode = 0o755 if content.startswith(b"#!") else 0o644
            info.external_attr = 0x20 if windows else mode << 16
            archive.writestr(info, content)
    return buffer.getvalue()


def unpacked(folder, content, **options):
    folder.with_suffix(".archive").write_bytes(content)
    return unpack(folder.with_suffix(".archive"), folder, "demo", **options)


DECOMPOSED = {unicodedata.normalize("NFD", name): content for name, content in FILES.items()}
MAC_FILES = {"__MACOSX/": b"", "__MACOSX/top/._configure": FORK, "top/src/.DS_Store": b"x"}
FOREIGN = {
    "finder": zipped(DECOMPOSED | MAC_FILES, encoding="utf-8"),
    "mac-tar": tar(entry("._top", FORK), entry("top/src/._a", FORK, mtime=MTIME + 9), *CLEAN),
    "settings-beside-top": tar(entry("./.DS_Store", b"x", mtime=MTIME + 9), *CLEAN),
    "backslashes": zipped(
        {"top\\src\\": b""} | {n.replace("/", "\\"): c for n, c in FILES.items()}, windows=True
    ),
    "unflagged-utf-8": zipped(FILES, encoding="utf-8"),
    "code-page": zipped(FILES, windows=True, encoding="cp437"),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_archive_gives_the_clean_archives_tree_and_date(tmp_path, kind):
    assert unpacked(tmp_path / "clean", tar(*CLEAN)) == unpacked(tmp_path / "got", FOREIGN[kind])
    assert contents(tmp_path / "got") == contents(tmp_path / "clean")
    assert tree_digest(tmp_path / "got") == tree_digest(tmp_path / "clean")


def test_files_with_a_zero_date_get_the_fixed_one(tmp_path):
    assert unpacked(tmp_path / "got", zipped(FILES, date=(1980, 0, 0, 0, 0, 0))) == FIXED_TIME
    assert os.stat(tmp_path / "got/configure").st_mtime == FIXED_TIME


def test_a_sources_own_files_stay_whatever_their_names(tmp_path):
    own = {"._notes": b"text", ".DS_Store": b"x", "a\\x2db.mount": b""}
    unpacked(tmp_path / "got", zipped({f"top/{name}": text for name, text in own.items()}))
    assert contents(tmp_path / "got") == own


def test_a_verbatim_unpack_keeps_what_a_mac_added(tmp_path):
    unpacked(tmp_path / "got", FOREIGN["mac-tar"], verbatim=True)
    assert contents(tmp_path / "got")["._top"] == FORK


def test_backslashes_do_not_lead_out_of_the_tree(tmp_path):
    with pytest.raises(InputError, match="outside the tree"):
        unpacked(tmp_path / "got", zipped({"..\\out": b"x"}, windows=True))
