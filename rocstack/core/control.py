"""Debian control stanzas for built components."""

import re
from collections.abc import Mapping

from rocstack.core.model import Component


def debian_version(version: str) -> str:
    """A component's version as dpkg accepts it, sorting after Debian's repacks (+ds, +dfsg)."""
    cleaned = re.sub(r"[^A-Za-z0-9.+~]", ".", version)
    return f"{cleaned if cleaned[0].isdigit() else f'0~{cleaned}'}+rocstack"


def stanza(fields: Mapping[str, str]) -> str:
    """Each value goes on one line, so that no text can add a field. Empty ones are left out."""
    return "".join(f"{name}: {' '.join(text.split())}\n" for name, text in fields.items() if text)


def component_fields(component: Component, architecture: str) -> dict[str, str]:
    """All but Depends, which only the built files can tell."""
    version = debian_version(component.version)
    replaced = (*component.debian.runtime, *component.debian.dev)
    return {
        "Package": component.package,
        "Version": version,
        "Architecture": "all" if component.architecture == "all" else architecture,
        "Maintainer": "rocstack <rocstack@localhost>",
        "Provides": ", ".join(f"{name} (= {version})" for name in replaced),
        "Conflicts": ", ".join(replaced),
        "Replaces": ", ".join(replaced),
        "Description": component.summary or component.name,
    }
