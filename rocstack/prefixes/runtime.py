"""The root in which a prefix's programs have all that they need, whatever this machine lacks."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.execution.machine import Machine
from rocstack.model.folder import is_system_folder
from rocstack.model.relations import Relation, parse_relations
from rocstack.prefixes.generations import Generation, folders_of
from rocstack.prefixes.manage import selection_of
from rocstack.prefixes.selection import applied
from rocstack.sandbox.protocol import BASE_ENV, Job, Mount
from rocstack.util.errors import InputError

# The user's variables that tell a program which GPU to use, and how.
_PASSED_ON = re.compile(r"TERM|(AMD|GPU|HIP|HSA|ROC|CUDA_VISIBLE).*(?<!_PATH)")


@dataclass(frozen=True)
class Needs:
    """What a prefix's components need beside each other: a container's packages, and folders."""

    container: str
    packages: tuple[Relation, ...]
    mounts: tuple[Mount, ...]


def needs_of(components: Mapping[str, Mapping[str, Any]]) -> Needs:
    containers = {facts["container"]: name for name, facts in components.items()}
    if len(containers) > 1:
        builds = ", ".join(f"{name} on {container}" for container, name in containers.items())
        raise InputError(
            f"the prefix would need the packages of several distributions: {builds}",
            kind="conflict",
            hint="install them with the same --container, or under different names",
        )
    folders = folders_of(components)
    entries = [entry for facts in components.values() for entry in facts["depends"]]
    entries += [entry for folder in folders for entry in folder["packages"]]
    relations = parse_relations(", ".join(dict.fromkeys(entries)))
    for path in (folder["path"] for folder in folders if not os.path.isdir(folder["path"])):
        raise InputError(
            f"the prefix stands on the folder {path}, which is gone",
            kind="folder",
            hint="put it back, or install again on top of another",
        )
    places = {place: folder["path"] for folder in folders for place in folder["places"]}
    return Needs(
        next(iter(containers)),
        tuple(relation for relation in relations if not relation.name.startswith("rocstack-")),
        tuple(Mount(Path(path).resolve(), place) for place, path in places.items()),
    )


def run_in_root(
    machine: Machine,
    files: CatalogFiles,
    generation: Generation,
    argv: Sequence[str],
    starting: Callable[[], None],
) -> int:
    """The command sees the prefix, the GPU and the working folder, and writes only to the last."""
    here = Path.cwd()
    if is_system_folder(str(here)):
        raise InputError(
            f"the root has its own {here}, so it cannot show this machine's",
            kind="usage",
            hint="run the command from a folder of your own",
        )
    needs = needs_of(generation.components)
    roots = machine.roots(load_container(files, needs.container))
    root = roots.root(roots.resolve(needs.packages))
    starting()
    mounts = [Mount(here, str(here), writable=True), Mount(generation.tree, str(generation.tree))]
    mounts = sorted([*mounts, *needs.mounts], key=lambda mount: mount.target)
    env = BASE_ENV | {name: text for name, text in os.environ.items() if _PASSED_ON.fullmatch(name)}
    env = applied(env, selection_of(generation, env, with_brought=False))
    with machine.sandbox.open(root, mounts, gpu=True) as session:
        return session.run(Job(argv, env, str(here), interactive=True)).status
