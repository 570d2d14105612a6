import io
import json
import os
import tarfile

import pytest
from support.cli import rocstack
from support.http import Reply, serving
from support.nginx import TOKEN, free_port, nginx

from rocstack.store.builds import BuildStore
from rocstack.store.cache import Cache
from rocstack.store.outputs import list_tree
from rocstack.store.records import write_record
from rocstack.store.remote import open_remote
from rocstack.store.shared import SharedCache
from rocstack.util.keys import METHOD, key_of
from rocstack.util.reporter import Reporter

INPUTS = {"method": METHOD, "source": "demo"}
KEY = key_of(INPUTS)


class Machine(Reporter):
    """A cache folder with a shared cache behind it."""

    def __init__(self, folder, location, push=False):
        self.warnings = []
        self.cache = Cache(folder)
        self.builds = BuildStore(self.cache)
        remote = open_remote(str(location), create=push)
        self.shared = SharedCache(remote, self.cache, self, push=push)

    def warning(self, message):
        self.warnings.append(message)

    def build(self):
        tree = self.cache.folder / "tree"
        (tree / "private").mkdir(mode=0o700, parents=True)
        for name, mode in {"setuid": 0o4755, "read only é": 0o444, "private/\udcff": 0o600}.items():
            (tree / name).write_bytes(os.fsencode(name))
            (tree / name).chmod(mode)
        (tree / "absolute").symlink_to("/usr/lib/nowhere")
        (tree / "hard").hardlink_to(tree / "setuid")
        log = self.cache.folder / "log"
        log.write_text("it went well")
        return self.builds.add(
            KEY, tree.parent, list_tree(tree), log, {"inputs": INPUTS, "epoch": 1}
        )

    def push(self):
        self.shared.push("builds", KEY, "demo")

    def pull(self):
        return self.shared.pull("builds", KEY, "demo")


@pytest.fixture
def filled(tmp_path):
    writer = Machine(tmp_path / "writer", tmp_path / "shared", push=True)
    writer.built = writer.build()
    writer.push()
    return writer


def test_modes_and_links_survive(filled, tmp_path):
    reader = Machine(tmp_path / "reader", tmp_path / "shared")
    assert reader.pull() and not reader.warnings
    copy = reader.builds.find(KEY)
    assert list_tree(copy.tree) == filled.built.listing()
    assert copy.listing()["setuid"].startswith("file 4755")
    assert (copy.tree / "private").stat().st_mode & 0o777 == 0o700
    assert copy.log.read_text() == "it went well"


def test_nothing_is_written_without_push(tmp_path):
    (tmp_path / "shared").mkdir()
    machine = Machine(tmp_path / "cache", tmp_path / "shared")
    machine.build()
    machine.push()
    assert not os.listdir(tmp_path / "shared")


def test_a_damaged_local_build_is_not_shared(tmp_path):
    machine = Machine(tmp_path / "cache", tmp_path / "shared", push=True)
    (machine.build().tree / "setuid").write_text("changed")
    machine.push()
    assert len(machine.warnings) == 1 and not (tmp_path / "shared").exists()


def repack(writer, change):
    """Damage that the blob's own checksum does not show."""
    change(writer.built.folder)
    blob = writer.shared.upload_folder(writer.built.folder)
    return json.dumps({"format": 1, "blob": blob})


def log_as_link(folder):
    (folder / "build.log").rename(folder.parent / "outside")
    (folder / "build.log").symlink_to(folder.parent / "outside")


def escaping(writer):
    with tarfile.open(writer.cache.folder / "tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("../../../../escaped"), io.BytesIO())
    return json.dumps({"format": 1, "blob": writer.shared.upload_file(writer.cache.folder / "tar")})


POINTERS = {
    "not json": lambda writer: "<html>",
    "newer": lambda writer: '{"format": 99}',
    "a path": lambda writer: '{"format": 1, "blob": "../writer/log"}',
    "no blob": lambda writer: json.dumps({"format": 1, "blob": "a" * 64}),
    "other mode": lambda writer: repack(writer, lambda f: (f / "tree/setuid").chmod(0o755)),
    "no record": lambda writer: repack(writer, lambda f: write_record(f / "record.json", {})),
    "a link for a log": lambda writer: repack(writer, log_as_link),
    "a path outside": escaping,
}


@pytest.mark.parametrize("damage", ["cut", *POINTERS])
def test_damage_is_one_warning_and_a_push_mends_it(filled, tmp_path, damage):
    if damage == "cut":
        os.truncate(next((tmp_path / "shared").glob("*.blob")), 100)
    else:
        (tmp_path / f"shared/builds-{KEY}.json").write_text(POINTERS[damage](filled))
    reader = Machine(tmp_path / "reader", tmp_path / "shared", push=True)
    assert not reader.pull() and not reader.pull()
    assert len(reader.warnings) == 1 and "damaged" in reader.warnings[0]
    assert not reader.builds.find(KEY) and not list(tmp_path.rglob("escaped"))
    reader.build()
    reader.push()
    assert Machine(tmp_path / "third", tmp_path / "shared").pull()


def test_the_token_reaches_neither_a_redirects_target_nor_a_proxy(tmp_path, monkeypatch):
    with serving() as cache, serving() as other:
        monkeypatch.setenv("ROCSTACK_CACHE_TOKEN", TOKEN)
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        cache.add(f"/builds-{KEY}.json", Reply(status=302, headers={"Location": f"{other.url}/x"}))
        assert not Machine(tmp_path, cache.url).pull()
    assert cache.headers[0]["Authorization"] == f"Bearer {TOKEN}"
    assert other.paths == ["/x"] and TOKEN not in str(other.headers[0])


@pytest.mark.parametrize(
    ("arguments", "token"),
    [
        (["--shared-cache", f"http://me:{TOKEN}@127.0.0.1:1"], ""),
        (["--shared-cache", f"http://127.0.0.1:1/?token={TOKEN}"], ""),
        (["--shared-cache", "http://127.0.0.1:1"], f"{TOKEN}\nX: y"),
        (["--shared-cache", "s3://bucket"], ""),
        (["--push"], ""),
        (["--scheduler", "tcp://127.0.0.1:1"], ""),
    ],
)
def test_bad_usage_of_the_shared_cache_shows_no_token(arguments, token):
    done = rocstack("build", "--json", *arguments, env={"ROCSTACK_CACHE_TOKEN": token}, status=2)
    assert TOKEN not in done.stdout + done.stderr


def two_components(project):
    note = '"$DESTDIR$PREFIX/share/{}"'
    start = 'env; mkdir -p "$DESTDIR$PREFIX/share"'
    project.component("lower", steps=[start, f"date +%N > {note.format('lower')}"])
    copy = f"cp $PREFIX/share/lower {note.format('upper')}"
    project.component("upper", steps=[start, copy], needs=["lower"])


def summary(components, field):
    return [entry[field] for entry in components.values()]


def test_an_empty_cache_gets_everything_from_nginx(project, new_cache, tmp_path):
    two_components(project)
    with nginx(tmp_path / "nginx") as server:
        env = {"ROCSTACK_SHARED_CACHE": server.url, "ROCSTACK_CACHE_TOKEN": f"not-{TOKEN}"}
        refused = project.run("build", "--push", "--json", env=env)
        built = refused.json["components"]
        assert refused.stderr.count("warning") == 1 and "HTTP 401" in refused.stderr
        assert TOKEN not in refused.stdout + refused.stderr and not os.listdir(server.files)

        env["ROCSTACK_CACHE_TOKEN"] = TOKEN
        assert summary(project.components("build", "--push", env=env), "status") == ["cached"] * 2
        uploads = server.log.read_text().count("PUT")
        project.run("build", "--push", env=env)
        assert server.log.read_text().count("PUT") == uploads
        assert all(TOKEN not in path.read_text() for path in project.cache.glob("builds/*/*.log"))

        project.cache = new_cache()
        (project.cache / "layers").unlink()
        taken = project.components("build", "--shared-cache", server.url)
    assert summary(taken, "status") == ["cached"] * 2
    assert summary(taken, "digest") == summary(built, "digest")
    assert not (project.cache / "layers").exists()


def test_an_unreachable_cache_is_one_warning(project):
    two_components(project)
    url = f"http://127.0.0.1:{free_port()}"
    done = project.run("build", "--json", "--shared-cache", url, "--push")
    assert summary(done.json["components"], "status") == ["built"] * 2
    assert done.stderr.count("warning") == 1 and "connection refused" in done.stderr
