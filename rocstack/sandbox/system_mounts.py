"""The mounts that every session has on every back end: /tmp, /var/tmp and /sys."""

from pathlib import Path

from rocstack.sandbox.protocol import Mount

# What lscpu, hwloc and allocators read. The rest of the host's /sys would tell a build of the
# machine's GPUs, disks, serial numbers and network, and its result could then depend on them.
_SHOWN = ("devices/system/cpu", "devices/system/node", "kernel/mm")
_EMPTY = ("block", "bus", "class", "dev", "firmware", "fs/cgroup", "module")


def system_mounts(folder: Path, *, gpu: bool) -> list[Mount]:
    """Their files lie in the session's `folder`. A GPU's runtime needs all of /sys."""
    mounts = []
    for name, target in (("tmp", "/tmp"), ("var-tmp", "/var/tmp")):
        (folder / name).mkdir()
        (folder / name).chmod(0o1777)
        mounts.append(Mount(folder / name, target, writable=True))
    return mounts + ([Mount(Path("/sys"), "/sys")] if gpu else _partial_sys(folder / "sys"))


def _partial_sys(top: Path) -> list[Mount]:
    for name in (*_SHOWN, *_EMPTY):
        (top / name).mkdir(parents=True)
    for path in (top, *top.rglob("*")):
        path.chmod(0o755)
    # The job limit is mounted on this file, also where the host has no /sys.
    (top / "devices/system/cpu/online").write_text("0\n")
    shown = [Mount(path, str(path)) for name in _SHOWN if (path := Path("/sys", name)).is_dir()]
    # A container engine would put the container's own cgroup there.
    return [Mount(top, "/sys"), *shown, Mount(top / "fs/cgroup", "/sys/fs/cgroup")]
