"""The limits on memory and CPU time that control groups put on this process."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_SELF = Path("/proc/self")
# In mountinfo: the group that shows at the mount point, that point, the type and its options.
_GROUP_MOUNT = re.compile(r"(?m)^\d+ \d+ \S+ (\S+) (\S+) .* - (cgroup2?) \S* (\S+)$")


def memory_limit(process: Path = _SELF) -> int | None:
    """In bytes. Above `memory.high` a group is slowed to a crawl, so that counts too."""
    limits = []
    for folder in _groups(process, "memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                limits.append(int((folder / name).read_text()))
    return min(limits, default=None)


def core_limit(process: Path = _SELF) -> int | None:
    """How many cores the tightest quota keeps busy."""
    limits = []
    for folder in _groups(process, "cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError, ZeroDivisionError):
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                limits += [math.ceil(quota / period)] if quota > 0 else []
    return min(limits, default=None)


def _groups(process: Path, controller: str) -> Iterator[Path]:
    """The folder of the process's group and of each one above it, in versions 1 and 2."""
    try:
        rows = [line.split(":", 2) for line in (process / "cgroup").read_text().splitlines()]
        mounts = (process / "mountinfo").read_text(errors="surrogateescape")
    except OSError:
        return
    for root, point, kind, options in _GROUP_MOUNT.findall(mounts):
        if kind == "cgroup" and controller not in options.split(","):
            continue
        # Version 2 has one hierarchy, and names no controller.
        wanted = "" if kind == "cgroup2" else controller
        for _, controllers, path in rows:
            if wanted in controllers.split(","):
                # A container may see its own group at the mount's top, under another name.
                group, top = Path(path), _path(root)
                inner = group.relative_to(top) if group.is_relative_to(top) else Path()
                yield from (_path(point) / folder for folder in (inner, *inner.parents))


def _path(text: str) -> Path:
    return Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), text))
