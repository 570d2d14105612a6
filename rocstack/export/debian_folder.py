"""The files of a debian/ folder for a component."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from email.utils import formatdate

from rocstack.distro.control import described, standing_in_for, stanza, upstream_version
from rocstack.export.debian_rules import rules_files
from rocstack.model.parts import MULTIARCH, Parts
from rocstack.model.recipe import recipe_for, with_jobs
from rocstack.model.relations import Relation, format_relations
from rocstack.model.stack import Component, Stack

_TO_DO = "To be filled in"


@dataclass(frozen=True)
class Export:
    """All that a debian/ folder is made from.

    `depends` holds what dpkg-shlibdeps cannot find. Relations use Debian's names.
    """

    component: Component
    stack: Stack
    parts: Parts
    build_depends: Sequence[Relation]
    depends: Sequence[Relation]
    maintainer: str
    epoch: int


def source_name(component: Component) -> str:
    return component.name.replace("_", "-").ljust(2, "0")


def binary_names(component: Component, parts: Parts) -> list[str]:
    """The runtime package, and the development package where there is one."""
    debian, name = component.debian, source_name(component)
    if not parts.dev:
        return [(*debian.runtime, *debian.dev, name)[0]]
    return [(*debian.runtime, name)[0], (*debian.dev, f"{name}-dev")[0]]


def patch_names(component: Component) -> list[str]:
    return [
        f"{number:04}-" + re.sub(r"^\d+-|[^\w.+-]", "", patch.name, flags=re.ASCII)
        for number, patch in enumerate(component.patches, 1)
    ]


def debian_files(export: Export) -> dict[str, str]:
    """All but the patches themselves."""
    component, parts = export.component, export.parts
    installed = {*parts.runtime, *parts.dev}
    files = rules_files(component, with_jobs(recipe_for(component, export.stack), 1), installed)
    files |= {
        "changelog": _changelog(export),
        "control": "\n".join([_source_stanza(export), *_binary_stanzas(export)]),
        "copyright": _copyright(component),
        "source/format": "3.0 (quilt)\n",
    }
    sides = ((parts.runtime, parts.dev), (parts.dev, parts.runtime))
    for name, (own, other) in zip(binary_names(component, parts), sides, strict=False):
        files[f"{name}.install"] = "".join(f"{line}\n" for line in _patterns(own, other))
    if component.patches:
        files["patches/series"] = "".join(f"{name}\n" for name in patch_names(component))
    return files


def _source_stanza(export: Export) -> str:
    component = export.component
    build_depends = ["debhelper-compat (= 13)", *sorted(set(map(str, export.build_depends)))]
    head = {"Source": source_name(component), "Section": "devel", "Priority": "optional"}
    tail = {
        "Build-Conflicts": format_relations(component.build_conflicts),
        "Standards-Version": "4.7.2",
        "Rules-Requires-Root": "no",
        "Homepage": component.homepage or "",
    }
    listed = "Build-Depends:\n" + "".join(f" {entry},\n" for entry in build_depends)
    return stanza(head | {"Maintainer": export.maintainer}) + listed + stanza(tail)


def _binary_stanzas(export: Export) -> Iterator[str]:
    component, names = export.component, binary_names(export.component, export.parts)
    debian, summary = component.debian, component.summary or component.name
    theirs = [debian.runtime, debian.dev] if export.parts.dev else [debian.runtime + debian.dev]
    for name, known_as in zip(names, theirs, strict=True):
        is_dev = name != names[0]
        depends = [f"{names[0]} (= ${{binary:Version}})"] if is_dev else []
        depends += [
            str(relation)
            for relation in export.depends
            if len(names) == 1 or relation.name.endswith("-dev") == is_dev
        ]
        others = [other for other in known_as if other != name]
        virtual = () if is_dev else debian.provides
        fields = {
            "Package": name,
            "Section": "libdevel" if is_dev else "libs" if name.startswith("lib") else "",
            "Architecture": component.architecture,
            "Depends": ", ".join([*depends, "${misc:Depends}", "${shlibs:Depends}"]),
            **standing_in_for(others, "${binary:Version}", virtual),
        }
        holds = "the headers and the other files to build against" if is_dev else "the files of"
        text = f"This package holds {holds} {component.name}, a part of the ROCm software stack."
        if component.stand_in:
            text += f" Its source is a stand-in: {component.stand_in}"
        title = f"{summary} - development files" if is_dev else summary
        # dpkg-gencontrol would take these for variables.
        yield stanza(fields) + described(title, text).replace("${", "${}{")


def _changelog(export: Export) -> str:
    component, suite = export.component, export.stack.container.suite
    return (
        f"{source_name(component)} ({upstream_version(component.version)}-1)"
        f" {'unstable' if suite == 'sid' else suite}; urgency=medium\n\n"
        "  * Packaging exported by rocstack.\n\n"
        f" -- {export.maintainer}  {formatdate(export.epoch).replace('-0000', '+0000')}\n"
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
            yield re.sub(f"^usr/lib/{MULTIARCH}", "usr/lib/${DEB_HOST_MULTIARCH}", pattern)
