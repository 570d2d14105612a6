"""The files of a debian/ folder for a component."""

import posixpath
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from email.utils import formatdate

from rocstack.distro.control import described, standing_in_for, stanza, upstream_version
from rocstack.export.binary_packages import BinaryPackage, source_name
from rocstack.export.debian_rules import rules_files
from rocstack.model.parts import MULTIARCH, with_folders
from rocstack.model.recipe import standalone_recipe, with_jobs
from rocstack.model.relations import Relation, format_relations
from rocstack.model.stack import Archive, Component, LocalSource, Stack
from rocstack.util.urls import file_name

_TO_DO = "To be filled in"
# A version of Policy, and a time soon after it came out: no changelog may be older than it.
_POLICY, _POLICY_TIME = "4.7.2", 1740787200
# By role, the end of a package's synopsis, and what it holds.
_DESCRIPTIONS = {
    "main": ("", "the files of"),
    "library": ("", "the shared libraries of"),
    "data": (" - data files", "the files that go with the libraries of"),
    "tools": (" - programs", "the programs of"),
    "dev": (" - development files", "the headers and the other files to build against"),
}


@dataclass(frozen=True)
class Export:
    """All that a debian/ folder is made from.

    `depends` holds what dpkg-shlibdeps cannot find. Relations use Debian's names.
    """

    component: Component
    stack: Stack
    packages: Mapping[str, BinaryPackage]
    build_depends: Sequence[Relation]
    depends: Sequence[Relation]
    maintainer: str
    epoch: int


def source_version(component: Component) -> str:
    """With the mark of a repacked tarball, such as +ds, lest it sort below Debian's own."""
    source, version = component.source, upstream_version(component.version)
    names = list(map(file_name, source.places)) if isinstance(source, Archive) else []
    names += [source.path.name] if isinstance(source, LocalSource) else []
    marked = rf".*_({re.escape(version)}(?:[+~]|\.(?=ds|dfsg))[A-Za-z0-9.+~]+)\.orig\.tar\.\w+"
    return next((match[1] for name in names if (match := re.fullmatch(marked, name))), version)


def patch_names(component: Component) -> list[str]:
    return [
        f"{number:04}-" + re.sub(r"^\d+-|[^\w.+-]", "", patch.name, flags=re.ASCII)
        for number, patch in enumerate(component.patches, 1)
    ]


def debian_files(export: Export) -> dict[str, str]:
    """All but the patches themselves."""
    component, packages = export.component, export.packages.values()
    installed = with_folders(path for package in packages for path in package.files)
    recipe = with_jobs(standalone_recipe(component, export.stack), 1)
    files = rules_files(component, recipe, installed)
    files |= {
        "changelog": _changelog(export),
        "control": "\n".join([_source_stanza(export), *_binary_stanzas(export)]),
        "copyright": _copyright(component),
        "source/format": "3.0 (quilt)\n",
    }
    for package in packages:
        others = (path for other in packages if other != package for path in other.files)
        patterns = _patterns(with_folders(package.files), with_folders(others))
        files[f"{package.name}.install"] = "".join(f"{line}\n" for line in patterns)
    if component.patches:
        files["patches/series"] = "".join(f"{name}\n" for name in patch_names(component))
    return files


def _source_stanza(export: Export) -> str:
    component = export.component
    build_depends = ["debhelper-compat (= 13)", *sorted(set(map(str, export.build_depends)))]
    head = {"Source": source_name(component), "Section": "devel", "Priority": "optional"}
    tail = {
        "Build-Conflicts": format_relations(component.build_conflicts),
        "Standards-Version": _POLICY,
        "Rules-Requires-Root": "no",
        "Homepage": component.homepage or "",
    }
    listed = "Build-Depends:\n" + "".join(f" {entry},\n" for entry in build_depends)
    return stanza(head | {"Maintainer": export.maintainer}) + listed + stanza(tail)


def _binary_stanzas(export: Export) -> Iterator[str]:
    component, packages = export.component, export.packages
    debian, summary = component.debian, component.summary or component.name
    first = next(iter(packages))
    theirs = {first: debian.runtime, "dev": debian.dev}
    theirs = theirs if "dev" in packages else {first: debian.runtime + debian.dev}
    for role, package in packages.items():
        ending, holds = _DESCRIPTIONS[role]
        others = [other for other in theirs.get(role, ()) if other != package.name]
        is_same = "library" in packages and all(p.is_coinstallable for p in packages.values())
        is_same |= role == "library" and package.is_coinstallable and "data" not in packages
        is_library = role == "library" or package.name.startswith("lib")
        fields = {
            "Package": package.name,
            "Section": "libdevel" if role == "dev" else "libs" if is_library else "",
            "Architecture": component.architecture,
            "Multi-Arch": "same" if is_same else "",
            "Depends": ", ".join([*_depends(export, role), "${misc:Depends}", "${shlibs:Depends}"]),
            **standing_in_for(others, "${binary:Version}", debian.provides * (role == first)),
        }
        text = f"This package holds {holds} {component.name}, a part of the ROCm software stack."
        if component.stand_in:
            text += f" Its source is a stand-in: {component.stand_in}"
        title = textwrap.shorten(summary, 79 - len(ending), placeholder="") or component.name
        # dpkg-gencontrol would take these for variables.
        yield stanza(fields) + described(title + ending, text).replace("${", "${}{")


def _depends(export: Export, role: str) -> Iterator[str]:
    packages = export.packages
    beside = {"library": ["data"], "tools": ["library"], "dev": ["main", "library", "tools"]}
    for other in (packages[each] for each in beside.get(role, ()) if each in packages):
        # An older library has to stay installable beside the next one's data.
        yield f"{other.name} ({'>=' if role == 'library' else '='} ${{binary:Version}})"
    for relation in export.depends:
        is_for_dev = relation.name.endswith("-dev") and "dev" in packages
        if role == ("dev" if is_for_dev else next(iter(packages))):
            yield str(relation)


def _changelog(export: Export) -> str:
    component, suite = export.component, export.stack.container.suite
    date = formatdate(max(export.epoch, _POLICY_TIME)).replace("-0000", "+0000")
    return (
        f"{source_name(component)} ({source_version(component)}-1)"
        f" {'unstable' if suite == 'sid' else suite}; urgency=medium\n\n"
        "  * Packaging exported by rocstack.\n\n"
        f" -- {export.maintainer}  {date}\n"
    )


def _copyright(component: Component) -> str:
    header: Mapping[str, str] = {
        "Format": "https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/",
        "Upstream-Name": component.name,
        "Source": component.homepage or "",
    }
    files = {"Files": "*", "Copyright": _TO_DO, "License": component.license or "unknown"}
    return f"{stanza(header)}\n{stanza(files)} {_TO_DO}, after a review of every source file.\n"


def _patterns(own: Sequence[str], other: Sequence[str]) -> Iterator[str]:
    """For dh_install: whole folders where the other package has nothing in them."""
    shared = {"", "usr", *other}
    folders = set(map(posixpath.dirname, own))
    for path in own:
        if posixpath.dirname(path) in shared and not (path in shared and path in folders):
            pattern = re.sub(r"[^\w/.+,@=-]", "?", path, flags=re.ASCII)
            # CMake names these files after the build type, which is debhelper's.
            pattern = re.sub(r"-release\.cmake$", "-*.cmake", pattern)
            yield re.sub(f"^usr/lib/{MULTIARCH}", "usr/lib/${DEB_HOST_MULTIARCH}", pattern)
