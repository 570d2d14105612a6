"""An SDK as a container image: one archive in the OCI layout, which `docker load` takes too."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocstack.distro.component_deb import checked
from rocstack.packaging.release import NEUTRAL_TAR, WORK, Tools
from rocstack.packaging.sdk.activation import TOP, Environment
from rocstack.sandbox.protocol import BASE_ENV, Job, Mount, Root, Sandbox
from rocstack.util.files import sha256_of

PLACE = "opt/rocm-sdk"
_ARCHITECTURES = {"ppc64el": "ppc64le"}
_MEDIA = "application/vnd.oci.image"
# Nothing that tells of this machine or its network goes into the image, and no login.
_SYSTEM_LAYER = rf"""
find /etc/apt -type f \( -name '*.list' -o -name '*.sources' \) \
    -exec sed -i -E 's,://[^/[:space:]]*@,://,' {{}} +
find /etc/apt/apt.conf.d -type f -exec grep -q -e '://' {{}} \; -delete
cd /
tar --create --file={WORK}/system.tar --format=gnu --sort=name --numeric-owner \
    --mtime="@$SOURCE_DATE_EPOCH" --anchored \
    --exclude=./{{.rocstack,build,.dockerenv,etc/{{hostname,hosts,resolv.conf,machine-id}}}} \
    --exclude=./{{dev,proc,sys,run,tmp,var/tmp,var/lib/apt/lists,etc/apt/auth.conf.d}}'/*' \
    --exclude=./etc/apt/auth.conf --exclude='./var/log/*.log' --exclude='./var/log/apt/*' \
    --exclude=./var/cache/ldconfig/aux-cache .
chmod 644 {WORK}/system.tar
"""


def system_layer(sandbox: Sandbox, root: Root, epoch: int, work: Path) -> Path:
    """The whole root as a tar file."""
    job = Job(["bash", "-ec", _SYSTEM_LAYER], {"SOURCE_DATE_EPOCH": str(epoch)}, admin=True)
    with sandbox.open(root, [Mount(work, WORK, writable=True)]) as session:
        checked(session.run(job), "packing the image's root")
    return work / "system.tar"


def image_config(environment: Environment, architecture: str, epoch: int) -> dict[str, object]:
    env = {"ROCSTACK_SDK": TOP, **environment.variables}
    for name, entries in environment.paths.items():
        if entries := [*entries, *([BASE_ENV["PATH"]] if name == "PATH" else [])]:
            env[name] = ":".join(entries)
    variables = [f"{name}={value.replace(TOP, f'/{PLACE}')}" for name, value in env.items()]
    return {
        "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch)),
        "architecture": _ARCHITECTURES.get(architecture, architecture),
        "os": "linux",
        "config": {"Env": variables, "Cmd": ["/bin/bash"]},
    }


def write_image(
    tools: Tools,
    tag: str,
    config: Mapping[str, object],
    layers: Sequence[Path],
    epoch: int,
    work: Path,
) -> Path:
    """The layers are moved into it."""
    (blobs := work / "image/blobs/sha256").mkdir(parents=True)

    def blob(file: Path, kind: str) -> dict[str, object]:
        stored = file.rename(blobs / sha256_of(file))
        size = stored.stat().st_size
        return {"mediaType": f"{_MEDIA}.{kind}", "digest": f"sha256:{stored.name}", "size": size}

    def written(name: str, document: object) -> Path:
        (file := work / "image" / name).write_text(json.dumps(document))
        return file

    def path_of(descriptor: Mapping[str, object]) -> str:
        return "blobs/" + str(descriptor["digest"]).replace(":", "/")

    stored = [blob(layer, "layer.v1.tar") for layer in layers]
    rootfs = {"type": "layers", "diff_ids": [layer["digest"] for layer in stored]}
    settings = blob(written("config", {**config, "rootfs": rootfs}), "config.v1+json")
    manifest = {"schemaVersion": 2, "mediaType": f"{_MEDIA}.manifest.v1+json"}
    listed = {**manifest, "config": settings, "layers": stored}
    entry = blob(written("manifest", listed), "manifest.v1+json")
    entry["annotations"] = {
        "io.containerd.image.name": f"docker.io/library/{tag}",
        "org.opencontainers.image.ref.name": tag.partition(":")[2],
    }
    written("index.json", {"schemaVersion": 2, "manifests": [entry]})
    written("oci-layout", {"imageLayoutVersion": "1.0.0"})
    # Docker before version 25 reads only this.
    docker = {"Config": path_of(settings), "RepoTags": [tag], "Layers": list(map(path_of, stored))}
    written("manifest.json", [docker])
    pack = f"cd image && tar --create --file=../image.tar --sort=name {NEUTRAL_TAR} -- *"
    tools.run(pack, work, epoch)
    return work / "image.tar"
