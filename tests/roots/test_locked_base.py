"""A lock makes its own base: after the mirror has moved on, and for the first release's locks."""

import json
import os
import stat
from dataclasses import replace

from support.cli import write_files
from support.http import serving

from rocstack.catalog.lock import read_lock
from rocstack.distro.bases.base import base_key
from rocstack.distro.plan import Deb
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.stack import Lock
from rocstack.roots.pins import base_pins
from rocstack.sandbox.docker_engine import image_of
from rocstack.sandbox.protocol import Job, Root
from rocstack.util.reporter import Reporter

LIST_PACKAGES = "dpkg-query --show > $DESTDIR/packages"


def roots_in(cache, container, **settings):
    return Workspace(Settings(cache_dir=cache, **settings), Reporter()).roots(container)


def files_of(roots, pins):
    debs = {n: Deb(n, p["Version"], p["SHA256"], 0, p["Filename"]) for n, p in pins.items()}
    return roots.downloads.debs(debs)


def installed(cache, result):
    text = (cache / "builds" / result["demo"]["key"] / "tree/packages").read_text()
    return {name.partition(":")[0]: version for name, version in map(str.split, text.splitlines())}


def modes(tree):
    paths = [os.path.join(top, n) for top, folders, files in os.walk(tree) for n in folders + files]
    # What is left here depends on the version of mmdebstrap.
    paths = [path for path in paths if not path.startswith(f"{tree}/var/cache/")]
    return {os.path.relpath(p, tree): stat.filemode(os.lstat(p).st_mode) for p in [tree, *paths]}


def without_bases(cache, *kept):
    """Leave the cache with these bases alone. What it makes from now on stays its own."""
    shared = (cache / "bases").resolve()
    for area in ("bases", "layers"):
        (cache / area).unlink()
        (cache / area).mkdir()
    for key in kept:
        (cache / "bases" / key).symlink_to(shared / key)


def test_a_lock_builds_on_an_empty_cache_after_its_base_has_moved_on(
    project, trixie, archive, private_cache, tmp_path
):
    project.component("demo", steps=[LIST_PACKAGES], build_depends=["xxd"])
    project.run("lock")
    lock = read_lock(project.folder / "graphs/test.lock")
    shared = tmp_path / "shared"
    original = project.components("build", "--shared-cache", shared, "--push")
    pins = {**lock.base, "xxd": lock.packages["xxd"]}
    assert {path.stem for path in shared.glob("*.deb")} == {p["SHA256"] for p in pins.values()}

    # The archive now has other versions of two packages, and no separate security updates.
    here = roots_in(project.cache, trixie)
    files = files_of(here, pins)
    for name in pins.keys() - {"sed", "hostname"}:
        path = pins[name]["Filename"].replace("pool/updates/", "pool/")
        archive.server.add(f"/{path}", files[name].read_bytes())
    for name in ("sed", "hostname"):
        archive.add("trixie", "main", name, "99")
    archive.publish()
    # The shared cache has kept one of the old versions, and the snapshot service the other.
    for path in shared.iterdir():
        if not path.name.startswith(pins["hostname"]["SHA256"]):
            path.unlink()
    env = {"ROCSTACK_CACHE_DIR": private_cache, "ROCSTACK_MIRROR": archive.url}
    refused = project.components("build", "--shared-cache", shared, status=2, env=env)
    error = refused["demo"]["failure"]
    assert error["kind"] == "stale-lock" and "has sed" in error["message"]
    assert "ROCSTACK_SNAPSHOT" in error["hint"]
    with serving() as service:
        answer = {"result": [{"architecture": lock.architecture, "hash": "0a1b"}]}
        version = pins["sed"]["Version"].replace("+", "%2B")
        service.add(f"/mr/binary/sed/{version}/binfiles", json.dumps(answer).encode())
        service.add("/file/0a1b", files["sed"].read_bytes())
        env["ROCSTACK_SNAPSHOT"] = service.url
        again = project.components("build", "--shared-cache", shared, env=env)

    assert (again["demo"]["status"], again["demo"]["key"]) == ("built", original["demo"]["key"])
    assert installed(private_cache, again) == {name: pin["Version"] for name, pin in pins.items()}
    (base,) = (private_cache / "bases").iterdir()
    if here.base.fits(lock):
        assert modes(base / "tree") == modes(here.base.layer / "tree")


def test_a_lock_of_the_first_release_keeps_its_larger_base(project, trixie):
    """Its base gave no file's path, and had packages that a build daemon's lacks."""
    project.component("demo", steps=[LIST_PACKAGES], build_depends=["fakeroot", "tzdata", "xxd"])
    project.run("lock")
    lock = json.loads((path := project.folder / "graphs/test.lock").read_text())
    pins = lock["base"] | {
        n: lock["packages"].pop(n) for n in ("fakeroot", "libfakeroot", "tzdata")
    }
    base = {name: {key: pin[key] for key in ("Version", "SHA256")} for name, pin in pins.items()}
    path.write_text(json.dumps(lock | {"format": 1, "base": base}))
    project.component("demo", steps=[LIST_PACKAGES], build_depends=["xxd"])
    expected = {
        name: pin["Version"] for name, pin in (base | {"xxd": lock["packages"]["xxd"]}).items()
    }

    # The files are found by way of today's index.
    without_bases(project.cache, key := base_key("namespace", trixie))
    done = project.run("build", "--json")
    assert installed(project.cache, done.json["components"]) == expected
    assert "has tzdata in its base" in done.stderr

    # A base that a release made lies under another key, and serves without the network.
    (own,) = (path for path in (project.cache / "bases").iterdir() if path.name != key)
    own.rename(own.with_name("0" * 32))
    project.component("demo", steps=[LIST_PACKAGES, "true"], build_depends=["xxd"])
    assert installed(project.cache, project.components("build", "--offline")) == expected
    assert not own.exists()

    project.run("lock")
    done = project.run("build", "--dry-run")
    assert "tzdata" not in read_lock(path).base and "in its base" not in done.stderr


def test_without_namespaces_docker_makes_the_base_from_an_image(
    engine, trixie, new_cache, private_cache, tmp_path, monkeypatch
):
    usual = roots_in(new_cache(), trixie, backend="docker")
    pins = base_pins(usual)
    # The image has a package too many, and lacks one.
    del pins["build-essential"]
    (xxd,) = usual.stanzas(["xxd"])[:1]
    pins["xxd"] = {key: xxd[key] for key in ("Version", "SHA256", "Filename")}
    files_of(usual, pins)
    lock = Lock(tmp_path / "test.lock", "debian trixie", usual.base.architecture, (), {}, pins, {})
    container = replace(trixie, image=image_of(usual.base.layer), lock=lock)
    (private_cache / "downloads").symlink_to(new_cache().resolve() / "downloads")
    write_files(tmp_path, {"bin/unshare": "#!/bin/sh\nexit 1\n"})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    roots = roots_in(private_cache, container, backend="docker", offline=True)
    layer = roots.base.layer
    try:
        assert roots.base.fits(lock)
        with roots.sandbox.open(Root((layer,))) as session:
            assert session.run(Job(["sh", "-c", "id -un | xxd -p -l 1"])).stdout == "62\n"
    finally:
        engine.remove_image(image_of(layer), force=True)
