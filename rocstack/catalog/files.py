"""Finding and reading the catalog's files: a project's own are laid over the shipped ones."""

import os
import re
from functools import cached_property
from pathlib import Path

from rocstack.catalog import schema
from rocstack.catalog.document import compose, text_of
from rocstack.catalog.extension import extended
from rocstack.catalog.shapes import Fields, Reading, Shape
from rocstack.util.errors import InputError, Location, did_you_mean

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the data inside the package; a checkout has it beside the package.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


class CatalogFiles:
    """A project's YAML files, laid over the shipped ones.

    `kind` is a folder's name: components, graphs or containers. Files are read on demand.
    """

    def __init__(self, project: Path) -> None:
        self.project = project.resolve()
        self._listings: dict[str, dict[str, Path]] = {}
        self._documents: dict[Path, tuple[Fields, list[InputError]]] = {}

    def paths(self, kind: str) -> dict[str, Path]:
        if kind not in self._listings:
            found = _listing(SHIPPED / kind) | _listing(self.project / kind)
            self._listings[kind] = dict(sorted(found.items()))
        return self._listings[kind]

    def path(self, kind: str, name: str, location: Location | None = None) -> Path:
        try:
            return self.paths(kind)[name.lower()]
        except KeyError:
            raise InputError(
                f"there is no {kind.removesuffix('s')} '{name}'",
                kind="unknown-name",
                hint=did_you_mean(name, self.paths(kind)),
                location=location,
            ) from None

    def read(self, kind: str, name: str, location: Location | None = None) -> Fields:
        path = self.path(kind, name, location)
        return self.with_shipped(valid(*self.read_leniently(kind, path)), path)

    def with_shipped(self, fields: Fields, path: Path) -> Fields:
        """What a file means: with `extends`, the shipped manifest of its name counts too."""
        if "extends" not in fields:
            return fields
        name, manifests = path.stem.lower(), _listing(SHIPPED / "components")
        if manifests.get(name, path) == path:
            aliased = self._aliases.get(name)
            raise InputError(
                f"there is no shipped manifest '{name}' for this file to extend",
                kind="unknown-name",
                hint=f"name the file {aliased}.yaml"
                if aliased
                else f"remove 'extends', or rename the file: {did_you_mean(name, manifests)}",
                location=fields.locations["extends"],
            )
        return extended(valid(*self.read_leniently("components", manifests[name])), fields)

    def read_leniently(self, kind: str, path: Path) -> tuple[Fields, list[InputError]]:
        if path not in self._documents:
            try:
                self._documents[path] = parsed(schema.BY_FOLDER[kind], self._text(path), path)
            except InputError as problem:
                self._documents[path] = Fields(Location(str(path))), [problem]
        return self._documents[path]

    def _text(self, path: Path) -> str:
        if not re.fullmatch(schema.NAME_PATTERN, path.stem.lower()):
            raise InputError(
                f"{path.stem!r} cannot be a name",
                hint="name the file with letters, digits and '+._-' only",
                location=Location(str(path)),
            )
        return text_of(path)

    def entries(self, graph: str) -> dict[str, Fields]:
        """A graph's entries, by the names of their manifests."""
        listed = self.read("graphs", graph)["components"]
        return {self.component_name(key): entry for key, entry in listed.items()}

    def component_name(self, name: str) -> str:
        """The manifest that a name or an alias stands for; an unknown name comes back as is."""
        name = name.lower()
        return name if name in self.paths("components") else self._aliases.get(name, name)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        found: dict[str, str] = {}
        shipped = _listing(SHIPPED / "components")
        for name, path in self.paths("components").items():
            extends = "extends" in self.read_leniently("components", path)[0]
            for file in (shipped.get(name, path), path) if extends else (path,):
                aliases = self.read_leniently("components", file)[0].get("aliases") or ()
                found |= dict.fromkeys(map(str, aliases), name)
        return found


def _listing(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in sorted(os.listdir(folder)) if folder.is_dir() else ():
        name, _, suffix = file.lower().rpartition(".")
        if suffix not in ("yaml", "yml") or file.startswith("."):
            continue
        if name in found:
            raise InputError(
                f"'{name}' is also defined by {found[name].name}",
                hint="remove one of the two files",
                location=Location(str(folder / file)),
            )
        found[name] = folder / file
    return found


def parsed(shape: Shape, text: str, path: Path) -> tuple[Fields, list[InputError]]:
    """What the text of a file says, and all that is wrong with it."""
    reading, fields = Reading(str(path)), None
    try:
        fields = reading.read(shape, compose(text, str(path)), "the file")
    except InputError as problem:
        reading.problems.append(problem)
    return fields or Fields(Location(str(path))), reading.problems


def valid(fields: Fields, problems: list[InputError]) -> Fields:
    if problems:
        raise problems[0]
    return fields
