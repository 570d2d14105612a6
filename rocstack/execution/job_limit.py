"""Holding the builds that a step starts by itself to the step's count of jobs.

No variable is set for this: the variables of a command decide whether it can be replayed.
"""

from collections.abc import Sequence
from pathlib import Path

from rocstack.distro.plan import Plan
from rocstack.execution.machine import Machine
from rocstack.execution.spec import BuildSpec
from rocstack.sandbox.host import chosen_cores
from rocstack.sandbox.protocol import Job, Mount, Root
from rocstack.store.areas import Area
from rocstack.util.errors import MachineError
from rocstack.util.keys import key_of

_INSIDE = "/.rocstack/jobs"
_NINJA, _REAL_NINJA = "/usr/bin/ninja", "/.rocstack/ninja"
# The C library counts these for Python's cpu_count, getconf and C++, whatever the affinity.
_ONLINE = "/sys/devices/system/cpu/online"
# Ninja runs two jobs more than it has cores, and only its command line says otherwise.
_LIMITED_NINJA = f"""#!/bin/sh
read -r most < {_INSIDE}/count
before= in_tool=
for word; do
    shift
    case $word in -t* | --) in_tool=yes ;; esac
    case $in_tool$before$word in -j*[!0-9]* | -j) ;; -j*)
        count=${{word#-j}}
        [ "$count" -gt 0 ] && [ "$count" -le "$most" ] || word=${{word%"$count"}}$most
    esac
    case $word in -j) before=-j ;; *) before= ;; esac
    set -- "$@" "$word"
done
exec {_REAL_NINJA}/ninja -j$most "$@"
"""


class JobLimit:
    """The files in which a session's programs read the limit. They lie in `folder`."""

    def __init__(self, machine: Machine, spec: BuildSpec, root: Root, folder: Path) -> None:
        self._folder = folder
        self.set(range(machine.budget.cores))
        self.mounts = [Mount(folder, _INSIDE), Mount(folder / "online", _ONLINE)]
        if real := _real_ninja(machine, spec.plan, root):
            (folder / "ninja").write_text(_LIMITED_NINJA)
            (folder / "ninja").chmod(0o755)
            # In its place, so that no path changes which a build might record.
            self.mounts += [Mount(real, _REAL_NINJA), Mount(folder / "ninja", _NINJA)]

    def set(self, cores: Sequence[int]) -> None:
        """For a step that is about to run on these of the budget's cores."""
        online = ",".join(map(str, chosen_cores(cores)))
        for name, value in {"count": len(cores), "online": online}.items():
            # Written in place, since a mount keeps to the file that it began with.
            (self._folder / name).write_text(f"{value}\n")
            (self._folder / name).chmod(0o644)


def _real_ninja(machine: Machine, plan: Plan, root: Root) -> Path | None:
    """A folder with a copy of the root's Ninja, if it has one."""
    deb = next((deb for deb in plan.debs.values() if deb.name == "ninja-build"), None)
    if deb is None:
        return None

    def copy_into(folder: Path) -> None:
        with machine.sandbox.open(root, [Mount(folder, _REAL_NINJA, writable=True)]) as session:
            outcome = session.run(Job(["cp", _NINJA, _REAL_NINJA]))
        if not outcome.ok:
            raise MachineError("cannot copy Ninja", evidence=outcome.stderr.splitlines())

    return machine.cache.ensure(Area.TOOLS, key_of(["ninja", deb.sha256]), copy_into)
