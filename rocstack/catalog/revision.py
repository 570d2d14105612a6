"""What has changed in a git checkout since a revision, and the catalog as it was then."""

import os
import shutil
import subprocess
from pathlib import Path

from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.util.errors import InputError, MachineError
from rocstack.util.text import decode


class Revision:
    """A commit of a git checkout, beside its working tree.

    `changed` holds what differs in the working tree: committed, staged, edited or untracked.
    """

    def __init__(self, folder: Path, name: str) -> None:
        if not shutil.which("git"):
            hint = "install git, or leave out --changed-since"
            raise MachineError("git is not installed", kind="missing-program", hint=hint)
        self.top = folder
        found = self._git("rev-parse", "--show-toplevel")
        if found.returncode:
            raise InputError(
                f"{folder} is not in a git checkout",
                kind="usage",
                hint="point -C at the checkout, or leave out --changed-since",
                evidence=_complaint(found),
            )
        self.top = Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve()
        found = self._git("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
        self.commit = found.stdout.decode().strip()
        if found.returncode or not self.commit.isalnum():
            raise InputError(
                f"the checkout {self.top} has no commit {name!r}",
                kind="usage",
                hint="a shallow clone, as CI services make, has to fetch it first",
            )
        self.changed = {
            *self._paths("diff", "-z", "--name-only", "--no-renames", self.commit, "--"),
            *self._paths("ls-files", "-z", "--others", "--exclude-standard"),
        }

    def changes_to(self, path: Path) -> list[Path]:
        """What has changed at or under `path`. A submodule above it counts as a whole."""
        places = {path.resolve(), path.parent.resolve() / path.name}
        return sorted(
            changed
            for changed in self.changed
            if any(changed.is_relative_to(at) or at.is_relative_to(changed) for at in places)
        )

    def watches(self, path: Path) -> bool:
        """Whether git would notice a change to `path`."""
        path = path.resolve()
        return path.is_relative_to(self.top) and bool(
            self._git("check-ignore", "-q", "--", str(path)).returncode
        )

    def content(self, path: Path) -> bytes | None:
        """A file as the revision has it."""
        found = self._git("cat-file", "blob", f"{self.commit}:{path.relative_to(self.top)}")
        return None if found.returncode else found.stdout

    def _paths(self, *arguments: str) -> list[Path]:
        done = self._git(*arguments)
        if done.returncode:
            raise InputError(f"git cannot read the checkout {self.top}", evidence=_complaint(done))
        return [self.top / os.fsdecode(name) for name in done.stdout.split(b"\0") if name]

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            ["git", "--no-optional-locks", "-C", self.top, *arguments],
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )


class EarlierFiles(CatalogFiles):
    """The catalog at a revision. Files keep their places, so relative paths mean the same."""

    def __init__(self, project: Path, revision: Revision) -> None:
        super().__init__(project)
        self._contents = {
            path: revision.content(path)
            for path in revision.changed
            if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
        }

    def paths(self, kind: str) -> dict[str, Path]:
        if kind not in self._listings:
            found: dict[str, Path] = {}
            for top in (SHIPPED, self.project):
                folder = top / kind
                now = [p for p in CatalogFiles(top).paths(kind).values() if p.parent == folder]
                then = [folder / p.name for p in self._contents if p.parent == folder.resolve()]
                found |= {
                    path.stem.lower(): path
                    for path in now + then
                    if self._contents.get(self._changed_at(path), b"") is not None
                }
            self._listings[kind] = found
        return self._listings[kind]

    def _text(self, path: Path) -> str:
        content = self._contents.get(self._changed_at(path))
        return super()._text(path) if content is None else decode(content, str(path))

    def _changed_at(self, path: Path) -> Path:
        """git knows a link and the file behind it apart, and either may have changed."""
        link = path.parent.resolve() / path.name
        return link if link in self._contents else path.resolve()


def _complaint(done: subprocess.CompletedProcess[bytes]) -> list[str]:
    return done.stderr.decode(errors="replace").splitlines()[:4]
