"""Debian control stanzas for built components."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from rocstack.model.stack import Component

MAINTAINER = "rocstack <rocstack@localhost>"


def upstream_version(version: str) -> str:
    """A component's version as dpkg and rpm accept it."""
    cleaned = re.sub(r"[^A-Za-z0-9.+~]", ".", version)
    return cleaned if cleaned[0].isdigit() else f"0~{cleaned}"


def debian_version(version: str) -> str:
    """It sorts after Debian's repacks (+ds, +dfsg) of the same version."""
    return f"{upstream_version(version)}+rocstack"


def stanza(fields: Mapping[str, str]) -> str:
    """Each value goes on one line, so that no text can add a field. Empty ones are left out."""
    return "".join(f"{name}: {' '.join(text.split())}\n" for name, text in fields.items() if text)


def described(summary: str, paragraph: str) -> str:
    """A Description field with its extended part."""
    lines = textwrap.wrap(" ".join(paragraph.split()), 78, break_on_hyphens=False)
    return stanza({"Description": summary}) + "".join(f" {line}\n" for line in lines)


def standing_in_for(
    packages: Sequence[str], version: str, virtual: Sequence[str] = ()
) -> dict[str, str]:
    """The fields with which a package takes the place of others."""
    return {
        "Provides": ", ".join(f"{name} (= {version})" for name in (*packages, *virtual)),
        "Conflicts": ", ".join(packages),
        "Replaces": ", ".join(packages),
    }


def component_fields(component: Component, architecture: str) -> dict[str, str]:
    """All but Depends, which only the built files can tell."""
    version = debian_version(component.version)
    replaced = (*component.debian.runtime, *component.debian.dev)
    return {
        "Package": component.package,
        "Version": version,
        "Architecture": "all" if component.architecture == "all" else architecture,
        "Maintainer": MAINTAINER,
        **standing_in_for(replaced, version, component.debian.provides),
        "Description": component.summary or component.name,
    }
