"""The file systems that a process sees."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class MountedSystem:
    """A line of mountinfo. `root` is the folder of the file system that shows at `point`."""

    root: Path
    point: Path
    kind: str
    options: tuple[str, ...]


def mount_table(process: Path = Path("/proc/self")) -> list[MountedSystem]:
    try:
        lines = (process / "mountinfo").read_text(errors="surrogateescape").split("\n")
    except OSError:
        return []
    table = []
    for line in filter(None, lines):
        mount, system = (part.split(" ") for part in line.split(" - ", 1))
        options = tuple(system[-1].split(","))
        table.append(MountedSystem(_path(mount[3]), _path(mount[4]), system[0], options))
    return table


def file_system_of(folder: Path, process: Path = Path("/proc/self")) -> str | None:
    """Its type, such as "ext4". Of two mounts at one point, the later hides the earlier."""
    around = [mount for mount in mount_table(process) if folder.is_relative_to(mount.point)]
    return max(reversed(around), key=lambda m: len(m.point.parts)).kind if around else None


def _path(text: str) -> Path:
    return Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), text))
