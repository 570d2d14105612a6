"""Dividing what a component installs among binary packages, as Debian Policy asks."""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rocstack.model.parts import LIBRARY_FOLDER, MULTIARCH, split
from rocstack.model.stack import Component, DebianNames

_SONAME = re.compile(r"(.+)\.so\.([\w.]+)|(.+)-(\d[\w.]*)\.so")
_FOR_TOOLS = re.compile(r"usr/(s?bin|libexec|share/man/man[18])/.*", re.DOTALL)
_SAME_EVERYWHERE = re.compile(rf"usr/(lib/{MULTIARCH}|include|share/doc)/.*", re.DOTALL)


@dataclass(frozen=True)
class BinaryPackage:
    """A package, with its files and links but not their folders."""

    name: str
    files: list[str]

    @property
    def is_coinstallable(self) -> bool:
        """Whether the packages of two architectures can be installed together."""
        return all(map(_SAME_EVERYWHERE.fullmatch, self.files))


def source_name(component: Component) -> str:
    return component.name.replace("_", "-").ljust(2, "0")


def binary_packages(
    component: Component, listing: Mapping[str, str], sonames: Collection[str]
) -> dict[str, BinaryPackage]:
    """By role: `library`, `data` and `tools`, or else `main`; and `dev`.

    A shared library's package holds no path without its version, so that two versions of it can
    be installed together (Policy 8.2).
    """
    debian, name = component.debian, source_name(component)
    leaves = set(listing) - set(map(posixpath.dirname, listing))
    versioned = sorted(filter(_SONAME.fullmatch, sonames))
    libraries = {path: own for path in leaves if (own := _soname_at(path, versioned))}
    parts = split(listing, "/usr", sonames, DebianNames() if libraries else debian)
    dev = leaves.intersection(parts.dev)
    rest = leaves - dev - libraries.keys()
    if libraries:
        documents = {path for path in rest if dev and path.startswith("usr/share/doc/")}
        tools = set(filter(_FOR_TOOLS.fullmatch, rest))
        roles = {
            "library": (
                (*debian.runtime, _named_after(min(libraries.values())))[0],
                set(libraries),
            ),
            "data": (f"{name}-common", rest - documents - tools),
            "tools": (f"{name}-tools", tools),
        }
        dev |= documents
    else:
        roles = {"main": ((*debian.runtime, *(() if dev else debian.dev), name)[0], rest)}
    roles["dev"] = (*debian.dev, f"{name}-dev")[0], dev
    return {
        role: BinaryPackage(package, sorted(files))
        for role, (package, files) in roles.items()
        if files or role == "main"
    }


def _soname_at(path: str, sonames: Collection[str]) -> str | None:
    """That of the public library which `path` is, or links to by its version."""
    folder, name = posixpath.split(path)
    if not re.fullmatch(f"usr/{LIBRARY_FOLDER}", folder):
        return None
    return next((soname for soname in sonames if f"{name}.".startswith(f"{soname}.")), None)


def _named_after(soname: str) -> str:
    """Policy 8.1: libfoo.so.1 is in libfoo1, and libfoo2.so.1 in libfoo2-1."""
    match = _SONAME.fullmatch(soname)
    assert match
    stem, version = match[1] or match[3], match[2] or match[4]
    hyphen = "-" if stem[-1].isdigit() or match[3] else ""
    return f"{stem}{hyphen}{version}".lower().replace("_", "-")
