"""A run's view of the files that users edit: each is read once, when it first enters a key."""

import hashlib
from pathlib import Path

from rocstack.model.folder import Folder
from rocstack.model.recipe import Recipe
from rocstack.model.stack import Source
from rocstack.sources.folder_digest import digest_in
from rocstack.sources.installed import Scan
from rocstack.sources.trees import Sources
from rocstack.util.errors import InputError


class Snapshots:
    """Sources and patches as they were when first asked for. Without `copy` none can be built."""

    def __init__(self, sources: Sources, *, copy: bool) -> None:
        self._sources = sources
        self._copy = copy
        self._patches: dict[Path, bytes] = {}

    def inputs(self, recipe: Recipe) -> dict[str, object]:
        return recipe.inputs(self._identity, self._digest)

    def by_content(self) -> "Snapshots":
        """These, but blind to the order of a folder's file times, as older methods were."""
        return _ByContent(self._sources, copy=False)

    def folder(self, folder: Folder) -> Scan:
        return self._sources.installed(folder)

    def patch(self, path: Path) -> bytes:
        if path not in self._patches:
            try:
                self._patches.setdefault(path, path.read_bytes())
            except OSError as error:
                raise InputError(f"cannot read the patch {path}: {error.strerror}") from None
        return self._patches[path]

    def _identity(self, source: Source) -> str:
        return self._sources.pin(source, copy=self._copy)

    def _digest(self, path: Path) -> str:
        return hashlib.sha256(self.patch(path)).hexdigest()


class _ByContent(Snapshots):
    def _identity(self, source: Source) -> str:
        return digest_in(super()._identity(source))
