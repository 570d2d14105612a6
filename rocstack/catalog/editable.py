"""The project's own manifest or graph, to edit. A shipped file is never changed from outside."""

from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.catalog import schema
from rocstack.catalog.document import SavedText, compose, read_text
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.shapes import Fields, Reading
from rocstack.catalog.yaml_values import plain, with_value
from rocstack.util.errors import InputError
from rocstack.util.files import write_atomically

_EXTENSION = "schema: 1\nextends: shipped\n"


@dataclass(frozen=True)
class Draft:
    """The text that a file of the project's is going to have."""

    kind: str
    path: Path
    text: str
    saved: SavedText
    # The shipped file that this one is going to cover.
    covers: Path | None = None

    @property
    def fields(self) -> Fields:
        """What this file alone says. It is an error if that is not valid."""
        reading = Reading(str(self.path))
        node = compose(self.text, str(self.path))
        fields: Fields = reading.read(schema.BY_FOLDER[self.kind], node, "the file")
        if reading.problems:
            raise reading.problems[0]
        return fields

    def with_value(self, place: tuple[str, ...], value: object) -> "Draft":
        return replace(self, text=with_value(self.text, place, value, self.path))

    def write(self) -> list[Path]:
        """The file, if it had to change."""
        if self.text.rstrip("\n") == self.saved.text.rstrip("\n"):
            return []
        assert self.fields
        write_file(self.path, self.saved.encode(self.text))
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
        saved = read_text(path)
        return Draft(kind, path, saved.text, saved)
    text = _EXTENSION if kind == "components" else read_text(path).text
    own = files.project / kind / path.name
    return Draft(kind, own, text, SavedText(text, b"", "\n"), covers=path)


def with_version(files: CatalogFiles, graph: Draft, name: str, version: str) -> Draft:
    """The graph with this version of the component, which it need not list yet."""
    listed = graph.fields["components"]
    entry = next((listed[key] for key in listed if files.component_name(key) == name), None)
    if entry is None:
        return graph.with_value(("components", name), version)
    if entry.get("version") == version:
        return graph
    written = plain(graph.text)["components"]
    (key,) = (key for key in written if files.component_name(key) == name)
    in_full = ("version",) if isinstance(written[key], dict) else ()
    return graph.with_value(("components", key, *in_full), version)
