"""Whether an installed tree holds code for the GPUs that it was built for."""

import re
from collections.abc import Sequence
from pathlib import Path

from rocstack.binaries.code import target_sets
from rocstack.binaries.region import Damaged, open_region
from rocstack.core.gpu import Target, parse_target


def missing_targets(tree: Path, targets: Sequence[str]) -> list[str]:
    """A sentence for each file, or family of per-target files, that cannot run on a target."""
    gpus = [gpu for gpu in map(parse_target, targets) if gpu.is_amd]
    families: dict[str, set[Target]] = {}
    for path in sorted(tree.rglob("*")):
        try:
            with open_region(path) as region:
                for group in target_sets(region):
                    name = re.sub(r"gfx[^./]*", "*", str(path.relative_to(tree)))
                    families.setdefault(name, set()).update(group)
        except Damaged:
            continue
    return [
        f"{name} has no code for {gpu}"
        for name, held in families.items()
        for gpu in gpus
        if not any(target.runs_on(gpu) for target in held)
    ]
