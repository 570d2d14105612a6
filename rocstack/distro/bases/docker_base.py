"""The base of the Docker back end: the distribution's image where it can be had, or our own."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocstack.distro import apt_access, mirrors
from rocstack.distro.bases.adoption import ADOPT_IMAGE, ADOPT_IMAGE_LOCKED, TRIM_IMAGE
from rocstack.distro.bases.bootstrap import Bootstrap, base_failure
from rocstack.distro.mirrors import AptSource
from rocstack.model.stack import Container, Lock
from rocstack.sandbox import host
from rocstack.sandbox.docker import DockerSandbox
from rocstack.sandbox.docker_engine import REPOSITORY, Engine, Refused, new_tag
from rocstack.sandbox.docker_job import PRIVATE
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.sandbox.protocol import Job, Mount, Sandbox
from rocstack.sandbox.supervisor import Supervisor
from rocstack.store.areas import Area
from rocstack.util.errors import MachineError

_INSIDE = f"{PRIVATE}/base"
_FORGET_INDEX = "find /var/lib/apt/lists -type f -delete\n"
# Jobs run under the id of the user who owns the mounts, unless that is root.
_NAME_THE_USER = rf"""
set -- $(stat -c '%u %g' {PRIVATE})
if [ "$1" != 0 ]; then
    sed -i "/^builder:/d; 1i builder:x:$1:$2::/tmp:/bin/bash" /etc/passwd
    sed -i "/^builder:/d; 1i builder:x:$2:" /etc/group
fi
"""


class DockerBase:
    """The making of a container's base as an image, which the empty folder `layer` then names."""

    def __init__(self, sandbox: Sandbox, container: Container, layer: Path) -> None:
        assert isinstance(sandbox, DockerSandbox)
        self._sandbox, self._container, self._layer = sandbox, container, layer

    def from_mirror(self, mirror: str | None, namespace_key: str) -> None:
        """From the image, or else from mmdebstrap's tree, which may lie under `namespace_key`."""
        image, why_not = _official_image(self._sandbox.engine, self._container)
        with self._sandbox.cache.scratch() as folder:
            if image:
                self._adopt(image, mirror, folder)
                return
            tree = self._sandbox.cache.path(Area.BASES, namespace_key) / "tree"
            if not tree.is_dir():
                tree = folder / "tree"
                try:
                    self._bootstrap(tree).from_mirror(mirror)
                except MachineError as error:
                    raise _without_image(self._container, error, why_not) from None
            self._from_tree(tree, folder)

    def from_lock(self, lock: Lock, debs: Mapping[str, Path], sources: Sequence[AptSource]) -> None:
        """mmdebstrap comes first here, since an image keeps traces of what is taken out of it."""
        with self._sandbox.cache.scratch() as folder:
            try:
                self._bootstrap(folder / "tree").from_lock(lock, debs, sources)
            except MachineError as error:
                if error.kind != "sandbox":
                    raise
                image, why_not = _official_image(self._sandbox.engine, self._container)
                if not image:
                    raise _without_image(self._container, error, why_not) from None
                (folder / "debs").mkdir()
                for name, path in debs.items():
                    os.link(path, folder / "debs" / f"{name}.deb")
                env = {"DEBS": _INSIDE, "SOURCE": self._source_lines(sources)}
                self._commit(image, [Mount(folder / "debs", _INSIDE)], ADOPT_IMAGE_LOCKED, env)
            else:
                self._from_tree(folder / "tree", folder)

    def _bootstrap(self, tree: Path) -> Bootstrap:
        NamespaceSandbox(self._sandbox.cache).check()
        return Bootstrap(self._container, tree, Supervisor(self._sandbox.aborted))

    def _adopt(self, image: str, mirror: str | None, folder: Path) -> None:
        sources = mirrors.pockets(self._container, mirror) if mirror else []
        with apt_access.online(folder, _INSIDE) as settings:
            settings += ['APT::Sandbox::User "root";', 'Acquire::Languages "none";']
            if keyring := self._container.keyring:
                settings.append(f'Dir::Etc::TrustedParts "{_INSIDE}/keys";')
                (folder / "keys").mkdir()
                apt_access.copy_key(keyring, folder / "keys")
            (folder / "apt.conf").write_text("\n".join(settings) + "\n")
            env = {"APT_CONFIG": f"{_INSIDE}/apt.conf", "SOURCE": self._source_lines(sources)}
            mounts = [Mount(folder, _INSIDE), *apt_access.local_mounts(url for url, _ in sources)]
            script = ADOPT_IMAGE + TRIM_IMAGE + _FORGET_INDEX
            self._commit(image, mounts, script, env | host.proxy_env())

    def _source_lines(self, sources: Sequence[AptSource]) -> str:
        return "\n".join(mirrors.source_line(source, self._container.areas) for source in sources)

    def _from_tree(self, tree: Path, folder: Path) -> None:
        image = _import(self._sandbox.engine, tree, folder)
        try:
            self._commit(image, [], "", {})
        finally:
            self._sandbox.engine.remove_image(image)

    def _commit(self, image: str, mounts: list[Mount], script: str, env: dict[str, str]) -> None:
        with self._sandbox.open_image(image, mounts, network=True, gpu=False) as session:
            outcome = session.run(Job(["sh", "-ec", script + _NAME_THE_USER], env, admin=True))
            if not outcome.ok:
                raise base_failure(self._container, outcome)
            session.commit(self._layer)


def _official_image(engine: Engine, container: Container) -> tuple[str | None, list[str]]:
    """The image's id; or none, and why it could not be pulled."""
    image = engine.image_id(container.image) if container.image else None
    if container.image and not image and not os.environ.get("ROCSTACK_NO_PULL"):
        try:
            image = engine.pull(container.image)
        except Refused as refusal:
            return None, [f"{refusal.message}: {line}" for line in refusal.evidence]
    return image, []


def _without_image(container: Container, error: MachineError, why_not: list[str]) -> MachineError:
    error.evidence = (*why_not, *error.evidence)
    if error.kind == "sandbox":
        error.message = f"{container.name} has no image, and {error.message}"
    if error.kind in ("sandbox", "keyring"):
        remedy = (error.hint or "").partition("or use --backend")[0].rstrip(" ,(")
        error.hint = f"pull or load the container's image; or else: {remedy}"
    return error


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
