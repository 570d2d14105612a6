"""What only the Docker back end has: an engine, images, and what a kill leaves in them."""

import gzip
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
from contextlib import suppress
from dataclasses import replace

import docker
import pytest
from support.cli import rocstack, write_files
from support.http import Reply, serving

from rocstack.distro.bases import bootstrap
from rocstack.distro.bases.base import install_base
from rocstack.sandbox.docker import DockerSandbox
from rocstack.sandbox.docker_engine import CACHE_LABEL, Engine, image_of
from rocstack.sandbox.protocol import Job, Mount, Root
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError
from rocstack.util.files import remove_tree

# Leaves an image of the session's and a container behind, and kills itself.
KILLED = """
import os, sys
from pathlib import Path
from rocstack.sandbox.docker import DockerSandbox
from rocstack.sandbox.protocol import Job, Root
from rocstack.store.cache import Cache
with DockerSandbox(Cache(Path(sys.argv[1]))).open(Root((Path(sys.argv[2]),))) as session:
    session.run(Job(["touch", "/changed"], admin=True))
    session.run(Job(["sleep", "600"], tick=lambda _: os.kill(os.getpid(), 9)))
"""
AS_A_USER = """
import sys
from pathlib import Path
from rocstack.sandbox.docker import DockerSandbox
from rocstack.sandbox.protocol import Job, Mount, Root
from rocstack.store.cache import Cache
home, layer = map(Path, sys.argv[1:])
mounts = [Mount(home, "/home", True), Mount(home / "cache", "/home/deep/point")]
with DockerSandbox(Cache(home / "cache")).open(Root((layer,)), mounts) as session:
    for admin in (False, True):
        script = "mkdir -p /tmp/$(id -u)/a /home/$(id -u)/a; stat -c %u /home"
        print(session.run(Job(["sh", "-ec", script], admin=admin)).stdout, end="")
"""
LIKE_AN_OFFICIAL_IMAGE = r"""
echo 'path-exclude /usr/share/doc/*' > /etc/dpkg/dpkg.cfg.d/excludes
rm /etc/apt/sources.list
printf 'Types: deb\nURIs: %s\nSuites: noble\nComponents: main\n' "$0" \
    > /etc/apt/sources.list.d/ubuntu.sources
sed -i s/^builder:/ubuntu:/ /etc/passwd /etc/group
dpkg --purge build-essential
mkdir -p /tmp/extra/DEBIAN
printf 'Package: extra\nVersion: 1\nArchitecture: all\nPriority: required\nProtected: yes\n' \
    > /tmp/extra/DEBIAN/control
dpkg-deb --build /tmp/extra && dpkg --install /tmp/extra.deb
"""


@pytest.fixture
def backend(engine):
    return "docker"


def held_for(cache, engine):
    ours = {"label": f"{CACHE_LABEL}={cache}"}
    return len(engine.containers(all=True, filters=ours)), len(engine.images(filters=ours))


def layer_with(script, sandbox, root, layer, *arguments):
    layer.mkdir(parents=True)
    with sandbox.open(root) as session:
        assert session.run(Job(["sh", "-ec", script, *arguments], admin=True)).ok
        session.commit(layer)
    return layer


def test_no_engine_is_a_fault_of_the_machine(tmp_path):
    failed = rocstack("build", "thunk", "--backend", "docker", "--json", status=3)
    assert f"no container engine answers at unix://{tmp_path}/none" in failed.stderr
    assert "point DOCKER_HOST" in failed.stderr


def test_an_image_lasts_as_long_as_its_layer(engine, root, private_cache):
    sandbox = DockerSandbox(Cache(private_cache))
    kept, pruned = (
        layer_with(f"touch /{name}", sandbox, root, private_cache / "layers" / name)
        for name in ("kept", "pruned")
    )
    remove_tree(pruned)
    sandbox.engine.sweep()
    assert (sandbox.holds(kept), held_for(private_cache, engine)[1]) == (True, 1)
    engine.remove_image(image_of(kept), force=True)
    assert not sandbox.holds(kept)


def test_the_next_run_clears_away_what_a_kill_left(engine, root, private_cache):
    killed = subprocess.run([sys.executable, "-c", KILLED, private_cache, root.layers[0]])
    assert (killed.returncode, held_for(private_cache, engine)[1]) == (-9, 1)
    cache = Cache(private_cache)
    cache.sweep()
    DockerSandbox(cache).check()
    assert held_for(private_cache, engine) == (0, 0)


def test_a_sweep_spares_a_running_session(engine, root, private_cache):
    cache = Cache(private_cache)
    with DockerSandbox(cache).open(root) as session:
        session.run(Job(["touch", "/changed"], admin=True))
        for _ in range(2):
            DockerSandbox(cache).check()
            assert session.run(Job(["test", "-e", "/changed"])).ok
    assert held_for(private_cache, engine) == (0, 0)


def test_work_begun_on_an_overlay_goes_on(sandbox, root, tmp_path):
    source = write_files(tmp_path / "source", {"kept": "k", "edited": "old"})
    changes = write_files(tmp_path / "changes", {"edited": "new"})
    with sandbox.open(root, [Mount(source, "/src", changes=changes)]) as session:
        assert session.run(Job(["cat", "kept", "edited"], cwd="/src")).stdout == "knew"


def test_an_ordinary_user_owns_all_that_is_left(engine_address, root, private_cache):
    """Their jobs run under their own id, so that even a power cut leaves files they can remove."""
    os.chown(private_cache, 1234, 1235)
    group = os.stat(engine_address.removeprefix("unix://")).st_gid
    user = ["setpriv", "--reuid=1234", "--regid=1235", f"--groups={group}"]
    # The checkout and the test's folders may lie in root's home.
    user += ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    argv = [*user, sys.executable, "-B", "-c", AS_A_USER, private_cache, root.layers[0]]
    assert subprocess.run(argv, stdout=subprocess.PIPE, text=True).stdout == "1234\n1234\n"
    paths = list(private_cache.rglob("*"))
    assert {private_cache / name for name in ("0/a", "1234/a", "deep/point")} <= set(paths)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in paths} == {(1234, 1235)}


def serve_image(server, name, architecture):
    """The least of the registry protocol that a pull takes. Returns the image's id."""

    def blob(kind, data):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        server.add(f"/v2/{name}/blobs/{digest}", data)
        return {"mediaType": f"application/vnd.docker.{kind}", "size": len(data), "digest": digest}

    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as layer:
        layer.addfile(tarfile.TarInfo("empty"))
    unpacked = f"sha256:{hashlib.sha256(tar.getvalue()).hexdigest()}"
    rootfs = {"type": "layers", "diff_ids": [unpacked]}
    config = json.dumps({"architecture": architecture, "os": "linux", "rootfs": rootfs}).encode()
    kind = "application/vnd.docker.distribution.manifest.v2+json"
    manifest = {
        "schemaVersion": 2,
        "mediaType": kind,
        "config": blob("container.image.v1+json", config),
        "layers": [blob("image.rootfs.diff.tar.gzip", gzip.compress(tar.getvalue()))],
    }
    body = json.dumps(manifest).encode()
    server.add("/v2/", b"{}")
    for reference in ("1", f"sha256:{hashlib.sha256(body).hexdigest()}"):
        server.add(f"/v2/{name}/manifests/{reference}", Reply(body, headers={"Content-Type": kind}))
    return manifest["config"]["digest"]


def test_an_image_is_pulled(engine, private_cache):
    with serving() as registry:
        image = serve_image(registry, "tiny", engine.version()["Arch"])
        name = f"127.0.0.1:{registry.server_port}/tiny:1"
        try:
            assert Engine(Cache(private_cache)).pull(name) == image
        finally:
            with suppress(docker.errors.NotFound):
                engine.remove_image(name)


@pytest.mark.parametrize("pulling", [True, False])
def test_without_an_image_the_base_is_bootstrapped(
    engine, trixie, private_cache, monkeypatch, pulling
):
    """An Ubuntu base with no keyring fails at once, which shows that it was tried."""
    monkeypatch.setattr(bootstrap, "UBUNTU_KEYRING", private_cache / "absent")
    monkeypatch.setenv("ROCSTACK_NO_PULL", "" if pulling else "1")
    with serving() as registry, pytest.raises(MachineError) as failed:
        image = f"127.0.0.1:{registry.server_port}/absent:1"
        container = replace(trixie, distribution="ubuntu", image=image)
        install_base(DockerSandbox(Cache(private_cache)), container, registry.url, private_cache)
    assert failed.value.kind == "keyring"
    assert bool(registry.paths) == (f"cannot pull {image}" in str(failed.value.evidence)) == pulling


@pytest.mark.parametrize("own_mirror", [True, False])
def test_an_official_image_becomes_a_base(engine, root, trixie, archive, private_cache, own_mirror):
    archive.add("noble", "main", "build-essential", files={"usr/share/doc/b/README": "read me"})
    archive.publish()
    sandbox = DockerSandbox(Cache(private_cache))
    url = f"{archive.url}/absent" if own_mirror else archive.url
    official = layer_with(LIKE_AN_OFFICIAL_IMAGE, sandbox, root, private_cache / "official", url)
    container = replace(trixie, suite="noble", image=image_of(official), keyring=archive.key)
    (base := private_cache / "base").mkdir()
    try:
        install_base(sandbox, container, archive.url if own_mirror else None, base)
        with sandbox.open(Root((base,))) as session:
            outcome = session.run(Job(["sh", "-c", "id -un; cat /usr/share/doc/b/README"]))
            left = session.run(Job(["dpkg-query", "--show", "--showformat=${Package} "])).stdout
    finally:
        sandbox.engine.sweep()
    assert outcome.stdout == "builder\nread me"
    assert {"apt", "bash", "mawk", "extra"} & set(left.split()) == {"apt", "bash", "mawk"}
    assert held_for(private_cache, engine) == (0, 0)
