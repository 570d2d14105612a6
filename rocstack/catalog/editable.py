"""The project's own manifest or graph, to edit. A shipped file is never changed from outside."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.catalog import schema
from rocstack.catalog.document import text_of
from rocstack.catalog.files import CatalogFiles, parsed, valid
from rocstack.catalog.shapes import Fields
from rocstack.util.errors import InputError
from rocstack.util.files import write_atomically

_EXTENSION = "schema: 1\nextends: shipped\n"


@dataclass(frozen=True)
class Draft:
    """The text that a file of the project's is going to have."""

    kind: str
    path: Path
    text: str
    is_changed: bool = False
    # The shipped file that this one is going to cover.
    covers: Path | None = None

    @property
    def fields(self) -> Fields:
        """What this file alone says. It is an error if that is not valid."""
        return valid(*parsed(schema.BY_FOLDER[self.kind], self.text, self.path))

    def with_value(self, place: tuple[str, ...], value: object) -> "Draft":
        from rocstack.catalog.yaml_edit import with_value

        return replace(self, text=with_value(self.text, place, value, self.path), is_changed=True)

    def write(self) -> list[Path]:
        """The file, if it had to change. It keeps its byte-order mark and its line ends."""
        if not self.is_changed:
            return []
        assert self.fields
        old = self.path.read_bytes() if self.path.exists() else b""
        text = self.text.replace("\n", "\r\n") if b"\r" in old else self.text
        write_file(self.path, text.encode(json.detect_encoding(old)))
        # Its entries count only for recipes that are still the same.
        if self.kind == "graphs" and self.covers:
            status = self.covers.with_suffix(".status")
            if status.is_file() and not self.path.with_suffix(".status").exists():
                write_file(self.path.with_suffix(".status"), status.read_bytes())
        return [self.path]


def write_file(path: Path, content: bytes) -> None:
    try:
        write_atomically(path.resolve(), content, durable=True)
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}", hint="name a folder of your own with -C"
        ) from None


def draft_of(files: CatalogFiles, kind: str, name: str) -> Draft:
    """A shipped manifest is extended, and a shipped graph is copied."""
    path = files.path(kind, name)
    if path.parent == files.project / kind:
        return Draft(kind, path, text_of(path))
    text = _EXTENSION if kind == "components" else text_of(path)
    return Draft(kind, files.project / kind / path.name, text, covers=path)


def with_version(files: CatalogFiles, graph: Draft, name: str, version: str) -> Draft:
    """The graph with this version of the component, which it need not list yet."""
    from rocstack.catalog.yaml_edit import plain

    listed = plain(graph.text)["components"] or {}
    key = next((key for key in listed if files.component_name(key) == name), name)
    entry = listed.get(key)
    if not isinstance(entry, dict):
        return graph if entry == version else graph.with_value(("components", key), version)
    is_same = entry.get("version") == version
    return graph if is_same else graph.with_value(("components", key, "version"), version)
