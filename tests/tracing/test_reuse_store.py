"""The store of reusable work takes only what is well-formed, and stays bounded."""

import hashlib
import os

import pytest

from rocstack.store.cache import Cache
from rocstack.tracing.reuse import ReuseStore, reuse_damage

KEY = "a" * 40


def digest(data):
    return hashlib.blake2b(data, digest_size=20).hexdigest()


@pytest.fixture
def store(tmp_path):
    return ReuseStore(Cache(tmp_path / "cache"), "one")


def absorb(store, folder, *outputs, replayed=()):
    ids = []
    for output in outputs:
        body = f"W1\0B{digest(output)}\0".encode()
        ids.append(f"{KEY[:2]}/{KEY}-{digest(body)}")
        for name, data in {
            f"records/{ids[-1]}": b"1\0" + body,
            f"blobs/{digest(output)}": output,
        }.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    store.absorb(folder, replayed)
    return ids


def blobs(store):
    return {path.read_bytes() for path in store.contents.glob("blobs/*")}


def test_links_and_odd_names_from_a_build_stay_out(store, tmp_path):
    new = tmp_path / "new"
    (new / "blobs").mkdir(parents=True)
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / KEY).write_text("private")
    (new / "blobs" / KEY).symlink_to(tmp_path / "private" / KEY)
    (new / "blobs/odd").write_text("odd")
    os.mkfifo(new / "blobs" / ("b" * 40))
    (new / "hashes").symlink_to(tmp_path / "private")
    absorb(store, new, b"good", replayed=["../../../x"])
    assert blobs(store) == {b"good"}
    assert (tmp_path / "private" / KEY).exists()


def test_a_key_keeps_only_its_latest_records(store, tmp_path):
    for number in range(12):
        [record] = absorb(store, tmp_path / "new", b"%d" % number)
        os.utime(store.contents / "records" / record, (number, number))
    assert blobs(store) == {b"%d" % number for number in range(4, 12)}


def test_trimming_keeps_what_has_been_replayed_lately(store, tmp_path):
    used, _ = records = absorb(store, tmp_path / "new", b"used", b"unused")
    for record in records:
        os.utime(store.contents / "records" / record, (1, 1))
    absorb(store, tmp_path / "new", replayed=[used])
    size = store.trim(3600, dry_run=True)
    assert blobs(store) == {b"used", b"unused"}
    assert store.trim(3600) == size > 0
    assert blobs(store) == {b"used"}


def test_a_store_keeps_its_latest_build_and_as_much_again(store, tmp_path):
    for number in range(4):
        [record] = absorb(store, tmp_path / "new", bytes([number]) * ((5 << 20) + number))
        os.utime(store.contents / "records" / record, (number, number))
        store.shrink([record])
    assert {blob[0] for blob in blobs(store)} == {2, 3}
    # A build that ran one small command leaves the whole one before it.
    store.shrink(absorb(store, tmp_path / "new", b"\4"))
    assert {blob[0] for blob in blobs(store)} == {3, 4}


def test_a_copy_from_another_machine_is_merged(store, tmp_path):
    other = ReuseStore(Cache(tmp_path / "other"), "one")
    absorb(other, tmp_path / "new", b"theirs")
    absorb(store, tmp_path / "new", b"ours")
    other.copy_to(tmp_path / "pack", other.files())
    store.merge_from(tmp_path / "pack")
    assert (blobs(store), blobs(other)) == ({b"ours", b"theirs"}, {b"theirs"})
    assert len(list(store.contents.glob("records/*/*"))) == 2
    assert reuse_damage(store.folder, "one") is None
