"""A source package as a build daemon builds it: to .deb files, a .changes and a .buildinfo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rocstack.building.packager import BinaryPackage, DamagedBuild, Packager
from rocstack.debian.source_build import SourceBuild
from rocstack.distro.plan import LocalPackage
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import Recipe
from rocstack.store.builds import StoredBuild
from rocstack.util.files import sha256_of

_COLLECT = """\
cd ..
mkdir "$DESTDIR/upload" "$DESTDIR/control"
for file in $(sed -n '/^Files:/,/^[^ ]/s/^ .* //p' *.changes) *.changes; do
    case $file in *.deb) dpkg-deb --field "$file" > "$DESTDIR/control/$file"; esac
    mv "$file" "$DESTDIR/upload/"
done"""


@dataclass(frozen=True)
class UploadBuild(SourceBuild):
    """A build whose output is all that its .changes lists."""

    @cached_property
    def recipe(self) -> Recipe:
        return self.recipe_with(after=_COLLECT)

    def packages(
        self, spec: BuildSpec, build: StoredBuild, packager: Packager
    ) -> Sequence[BinaryPackage]:
        if not build.is_intact():
            raise DamagedBuild
        packages = []
        for deb in (path for path in upload_of(build) if path.suffix == ".deb"):
            control = (build.tree / "control" / deb.name).read_text(errors="replace")
            local = LocalPackage(deb.name.partition("_")[0], deb, sha256_of(deb), control)
            packages.append(BinaryPackage(local, ()))
        return packages


def upload_of(build: StoredBuild) -> list[Path]:
    """The .changes, last, and the files that it lists. The build made them, so no link counts."""
    folder = build.tree.resolve() / "upload"
    files = [path for path in folder.iterdir() if path.resolve() == path and path.is_file()]
    return sorted(files, key=lambda path: (path.suffix == ".changes", path.name))
