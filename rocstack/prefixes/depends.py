"""Bringing the distribution's runtime libraries into a prefix."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from rocstack.distro.component_deb import checked
from rocstack.execution.machine import Machine
from rocstack.model.parts import LIBRARY_FOLDER
from rocstack.model.stack import Container
from rocstack.prefixes.generations import ALL_BROUGHT, LACKING_BROUGHT, folders_of
from rocstack.prefixes.manage import is_library_package
from rocstack.prefixes.runtime import needs_of
from rocstack.prefixes.which import is_rocm
from rocstack.sandbox.protocol import Job, Mount

_TREE, _WORK = "/.rocstack/prefix", "/.rocstack/work"
# All that the packages have in the loader's folder, since a library may open another one or its
# data by name. Then all that the loader finds for those and for the prefix's files.
_COPY = rf"""
lib=/usr/lib/$(gcc -print-multiarch)
xargs -r -a packages dpkg --listfiles | sed -n "s|^\(/usr\)\?${{lib#/usr}}/||p" |
while read -r name; do
    [ -f "$lib/$name" ] || continue
    (cd "$lib" && cp --parents --no-dereference "$name" {_WORK}/all)
    case $name in *.so*) printf '%s\0' "$lib/$name" >> seeds; esac
    # A link to another folder would dangle.
    [ -f "all/$name" ] || cp --remove-destination "$lib/$name" "all/$name"
done
printf '%s\0' /bin/sh "$lib/libstdc++.so.6" >> seeds
{{ xargs -0 -a seeds -n 1 ldd 2> /dev/null || true; }} |
sed -n 's|^\t\(.* => \)\?\(/.*\) (0x.*|\2|p' | sort -u |
while read -r path; do
    case $path in /lib/*|/lib64/*|/usr/lib/*)
        [ -e "all/${{path##*/}}" ] || cp "$path" all
    esac
done
# These belong to one libc, and a program of this machine may ask for any of them.
dpkg --listfiles libc6 | grep -E "^(/usr)?${{lib#/usr}}/[^/]*\.so\.[0-9]+$" | xargs cp -t all
"""


def bring_libraries(
    machine: Machine,
    container: Container,
    components: Mapping[str, Mapping[str, Any]],
    tree: Path,
    binaries: Sequence[str],
    folders: Sequence[str],
) -> dict[str, str]:
    """Copy them into `tree`, and return the versions of the packages that came beyond the base's.

    `binaries` and `folders` are paths in the tree.
    """
    roots, needs = machine.roots(container), needs_of(components)
    tops = [(_TREE, folders), *((f["path"], f["searched"]) for f in folders_of(components))]
    searched = [
        os.path.join(top, inner)
        for top, inners in tops
        for inner in inners
        if re.fullmatch(LIBRARY_FOLDER, inner)
    ]
    libraries = [relation for relation in needs.packages if is_library_package(relation.name)]
    plan = roots.resolve(libraries)
    root = roots.root(plan)
    packages = sorted(name for name in plan.debs if not name.endswith("-dev"))
    with machine.cache.scratch() as work:
        (work / "all").mkdir()
        (work / "packages").write_text("".join(f"{name}\n" for name in packages))
        seeds = (os.fsencode(f"{_TREE}/{path}\0") for path in binaries)
        (work / "seeds").write_bytes(b"".join(seeds))
        mounts = [Mount(tree, _TREE), Mount(work, _WORK, writable=True), *needs.mounts]
        env = {"LD_LIBRARY_PATH": ":".join(searched)}
        with machine.sandbox.open(root, mounts) as session:
            checked(session.run(Job(["sh", "-ec", _COPY], env, _WORK)), "copying the libraries")
        (tree / ALL_BROUGHT).parent.mkdir()
        shutil.move(work / "all", tree / ALL_BROUGHT)
    _link_lacking(tree, _host_libraries())
    return {name: plan.debs[name].version for name in packages}


def _link_lacking(tree: Path, on_host: Collection[str]) -> None:
    """Only these go into the search path: a newer libz or libc would break the machine's tools."""
    (tree / LACKING_BROUGHT).mkdir()
    for name in sorted(os.listdir(tree / ALL_BROUGHT)):
        if name not in on_host:
            target = os.path.relpath(f"{ALL_BROUGHT}/{name}", LACKING_BROUGHT)
            (tree / LACKING_BROUGHT / name).symlink_to(target)


def _host_libraries() -> set[str]:
    """But for ROCm's, whose versions have to match each other and not the machine's."""
    ldconfig = shutil.which("ldconfig", path=f"/sbin:/usr/sbin:{os.environ.get('PATH', '')}")
    listed = subprocess.run([ldconfig, "-p"], capture_output=True).stdout if ldconfig else b""
    names = re.findall(r"(?m)^\t(\S+)", os.fsdecode(listed))
    return {name for name in names if not is_rocm(name)} | {"libc.so.6", "libm.so.6"}
