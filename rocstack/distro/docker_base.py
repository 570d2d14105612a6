"""The base of the Docker back end: the distribution's image where it can be had, or our own."""

import json
import os
import subprocess
import threading
from pathlib import Path

from rocstack.distro import apt_access
from rocstack.distro.bootstrap import PREPARE_BASE, base_failure, base_key, bootstrap
from rocstack.model.stack import Container
from rocstack.sandbox import host
from rocstack.sandbox.docker import DockerSandbox
from rocstack.sandbox.docker_engine import REPOSITORY, Engine, Refused, new_tag
from rocstack.sandbox.docker_job import PRIVATE
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.sandbox.protocol import BUILD_USER, Job, Mount
from rocstack.sandbox.supervisor import Supervisor
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError

_INSIDE = f"{PRIVATE}/base"
# Turns an official image into a base. SOURCE, where set, replaces the image's apt sources.
ADOPT_IMAGE = f"""
export DEBIAN_FRONTEND=noninteractive
# Images leave out documents and manual pages, which some builds read.
rm -f /etc/dpkg/dpkg.cfg.d/docker* /etc/dpkg/dpkg.cfg.d/excludes /etc/apt/apt.conf.d/docker-*
if [ "$(dpkg-divert --truename /usr/bin/man)" = /usr/bin/man.REAL ]; then
    rm -f /usr/bin/man
    dpkg-divert --quiet --remove --rename /usr/bin/man
fi
# Ubuntu's has a user of its own in the builder's place.
sed -i '/^[^:]*:[^:]*:{BUILD_USER}:/d' /etc/passwd /etc/group
{PREPARE_BASE.strip()}
if [ -n "$SOURCE" ]; then
    rm -f /etc/apt/sources.list.d/*
    printf '%s\\n' "$SOURCE" > /etc/apt/sources.list
fi
apt-get update --error-on=any
apt-get dist-upgrade --yes --no-install-recommends
apt-get install --yes --no-install-recommends build-essential
apt-get clean
"""
_FORGET_INDEX = "find /var/lib/apt/lists -type f -delete\n"
# Jobs run under the id of the user who owns the mounts, unless that is root.
_NAME_THE_USER = rf"""
set -- $(stat -c '%u %g' {PRIVATE})
if [ "$1" != 0 ]; then
    sed -i "/^builder:/d; 1i builder:x:$1:$2::/tmp:/bin/bash" /etc/passwd
    sed -i "/^builder:/d; 1i builder:x:$2:" /etc/group
fi
"""


def create_docker_base(
    sandbox: DockerSandbox, container: Container, mirror: str | None, layer: Path
) -> None:
    with sandbox.cache.scratch() as folder:
        image, mounts, job = _starting_point(
            sandbox.engine, sandbox.cache, container, mirror, folder, sandbox.aborted
        )
        try:
            with sandbox.open_image(image, mounts, network=True, gpu=False) as session:
                if not (outcome := session.run(job)).ok:
                    raise base_failure(container, outcome.stdout + outcome.stderr)
                session.commit(layer)
        finally:
            if image.startswith(f"{REPOSITORY}:"):
                sandbox.engine.remove_image(image)


def _starting_point(
    engine: Engine,
    cache: Cache,
    container: Container,
    mirror: str | None,
    folder: Path,
    aborted: threading.Event,
) -> tuple[str, list[Mount], Job]:
    """An image, and the mounts and the job that make a base of it. `folder` is scratch space."""
    why_not: list[str] = []
    image = container.image and engine.image_id(container.image)
    if container.image and not image and not os.environ.get("ROCSTACK_NO_PULL"):
        try:
            image = engine.pull(container.image)
        except Refused as refusal:
            why_not = [f"{refusal.message}: {line}" for line in refusal.evidence]
    if image:
        return image, *_adoption(container, mirror, folder)
    tree = cache.path("bases", base_key(NamespaceSandbox.name, container)) / "tree"
    if not tree.is_dir():
        tree = folder / "tree"
        try:
            NamespaceSandbox(cache).check()
            bootstrap(container, mirror, tree, Supervisor(aborted))
        except MachineError as error:
            error.evidence = (*why_not, *error.evidence)
            if error.kind == "sandbox":
                error.message = f"{container.name} has no image, and {error.message}"
                remedy = (error.hint or "").partition("or use --backend")[0].rstrip(" ,(")
                error.hint = f"pull or load the container's image; or else: {remedy}"
            raise
    return _import(engine, tree, folder), [], Job(["sh", "-ec", _NAME_THE_USER], admin=True)


def _adoption(container: Container, mirror: str | None, folder: Path) -> tuple[list[Mount], Job]:
    inside = folder / "base"
    inside.mkdir()
    settings, mounts = apt_access.online([mirror] if mirror else [])
    settings += ['APT::Sandbox::User "root";', 'Acquire::Languages "none";']
    if container.keyring:
        settings.append(f'Dir::Etc::TrustedParts "{_INSIDE}/keys";')
        (inside / "keys").mkdir()
        apt_access.copy_key(container.keyring, inside / "keys")
    (inside / "apt.conf").write_text("\n".join(settings) + "\n")
    source = f"deb {mirror} {container.suite} {' '.join(container.areas)}" if mirror else ""
    env = {"APT_CONFIG": f"{_INSIDE}/apt.conf", "SOURCE": source, **host.proxy_env()}
    job = Job(["sh", "-ec", ADOPT_IMAGE + _FORGET_INDEX + _NAME_THE_USER], env, admin=True)
    return [Mount(inside, _INSIDE), *mounts], job


def _import(engine: Engine, tree: Path, session: Path) -> str:
    tar = [host.require_program("tar"), "--create", "--owner=0", "--group=0", "--numeric-owner"]
    archive, name = session / "base.tar", f"{REPOSITORY}:{new_tag()}"
    packed = subprocess.run([*tar, "-f", archive, "-C", tree, "."], capture_output=True, text=True)
    if packed.returncode:
        raise MachineError("cannot pack the base system", evidence=packed.stderr.splitlines()[:3])
    labels = [f"LABEL {key}={_quoted(value)}" for key, value in engine.labels(session).items()]
    with engine.asking("import the base system") as client:
        # Podman ignores a tag that is given apart from the name.
        answer = client.import_image_from_file(str(archive), name, changes=labels)
    if engine.image_id(name) is None:
        raise Refused("the container engine cannot import the base system", evidence=[answer])
    return name


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("$", "\\$")
