"""Whether an installed tree holds code for the GPUs that it was built for."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocstack.binaries.gpu_files import GpuFile, families, family_name, without_targets
from rocstack.binaries.gpu_verdict import judge, spell
from rocstack.binaries.scan import scan_folder
from rocstack.model.gpu import Target, recorded_target


def missing_targets(tree: Path, targets: Sequence[str]) -> list[str]:
    """A sentence for each file, or family of per-target files, that cannot run on a target.

    NVIDIA targets and files that cannot be read are passed over: neither shows that code is absent.
    """
    gpus = [gpu for gpu in map(recorded_target, targets) if gpu.is_amd]
    return unserved(gpu_files_in(tree), gpus) if gpus else []


def gpu_files_in(tree: Path) -> list[GpuFile]:
    """By their paths in the tree."""
    return [
        replace(found, path=os.path.relpath(found.path, tree))
        for found in scan_folder(tree, packages=False)
        if isinstance(found, GpuFile) and found.sets
    ]


def unserved(files: Sequence[GpuFile], gpus: Sequence[Target]) -> list[str]:
    sentences = []
    for family in families(files, _widest_family):
        failures = filter(None, (judge(family, gpu).failure for gpu in gpus))
        if reasons := " and ".join(dict.fromkeys(failure.reason for failure in failures)):
            held = ", ".join(spell(family.targets))
            sentences.append(f"{family.name} {reasons} (it holds {held})")
    return sentences


def _widest_family(file: GpuFile) -> str:
    """A build for several targets may give each a library, or code objects under any names."""
    if file.kind in ("binary", "archive"):
        return without_targets(file.path)
    if file.kind == "code-object" and without_targets(file.path) == file.path:
        return posixpath.join(posixpath.dirname(file.path), "*" + posixpath.splitext(file.path)[1])
    return family_name(file)
