"""Adding a patch to one version of a manifest."""

import os
import re
from itertools import count
from pathlib import Path

from rocstack.catalog.editable import Draft, draft_of
from rocstack.catalog.files import CatalogFiles
from rocstack.model.stack import Component
from rocstack.util.errors import InputError


def patch_path(files: CatalogFiles, component: str, name: str | None, edited: str) -> Path:
    """A free place for a patch. Without a name it is called after the file `edited`."""
    folder = files.project / "components" / component
    if name is None:
        stem = re.sub(r"[^a-z0-9]+", "-", f"fix-{Path(edited).name.lower()}")[:60].strip("-")
        paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.patch" for n in count(1))
        return next(path for path in paths if not os.path.lexists(path))
    if not re.fullmatch(r"\w[\w.+-]{0,99}", name, re.ASCII):
        raise InputError(
            f"{name!r} cannot be a patch's name", kind="usage", hint="give one such as gcc-15"
        )
    path = folder / (name if name.endswith((".patch", ".diff")) else f"{name}.patch")
    if os.path.lexists(path):
        raise InputError(f"{path} is there already", hint="choose another name")
    return path


def with_patch(files: CatalogFiles, component: Component, path: Path, old: Path | None) -> Draft:
    """The manifest with `path` last in the version's patches, or in the place of `old`."""
    draft = draft_of(files, "components", component.name)
    own, folder = draft.fields, draft.path.parent
    version = (own.get("versions") or {}).get(component.version, {})
    listed = list(map(str, version.get("patches", own.get("patches", ()))))
    new, replaced = (
        os.path.relpath(path, folder),
        next((n for n in listed if folder / n == old), None),
    )
    if old and not replaced:
        raise InputError(
            f"the failed patch {old.name} belongs to the shipped version {component.version}",
            hint="give this source a version of its own with 'rocstack bump', and mend that",
        )
    patches = [new if each == replaced else each for each in listed] + [new] * (not old)
    return draft.with_value(("versions", component.version, "patches"), patches)
