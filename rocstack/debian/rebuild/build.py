"""A source package as a build daemon builds it: to .deb files, a .changes and a .buildinfo."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from rocstack.building.packager import BinaryPackage, DamagedBuild, Packager
from rocstack.debian.rebuild.versions import NewVersion
from rocstack.debian.source_build import SourceBuild
from rocstack.debian.targets import DSC_NAME
from rocstack.distro.plan import LocalPackage
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import BUILD_DIR, EXTRA_SOURCES_DIR, SOURCE_DIR, Recipe
from rocstack.model.stack import LocalSource
from rocstack.store.builds import StoredBuild
from rocstack.util.files import sha256_of

_SOURCE = f"{BUILD_DIR}/source-package"
_ORIGINALS = "originals"
# The binaries are of use even where no source package can be made.
_COLLECT = f"""\
mkdir "$DESTDIR/upload" "$DESTDIR/control"
if env -u DESTDIR sh -ec {{source}}; then
    find {_SOURCE} -maxdepth 1 -type f -exec mv -t "$DESTDIR/upload" {{{{}}}} +
fi
cd ..
for file in $(sed -n '/^Files:/,/^[^ ]/s/^ .* //p' *.changes) *.changes; do
    case $file in *.deb) dpkg-deb --field "$file" > "$DESTDIR/control/$file"; esac
    mv "$file" "$DESTDIR/upload/"
done"""
_MAKE_SOURCE = """\
rm -f debian/files
dpkg-buildpackage --build=source --no-check-builddeps --no-sign --buildinfo-option=--version"""


@dataclass(frozen=True)
class UploadBuild(SourceBuild):
    """A build whose output is all that its .changes lists, and the source package with its own.

    For a tree, `originals` is a folder with upstream's tarballs, and `ignored` has the paths that
    git ignores, which stay out of the source package.
    """

    new: NewVersion = field(default_factory=NewVersion)
    originals: Path | None = None
    ignored: tuple[str, ...] = ()

    @property
    def version(self) -> str:
        return self.new.of(self.source.dsc)

    @cached_property
    def recipe(self) -> Recipe:
        recipe = self.recipe_with(
            before=self.new.changelog_command(self.source.dsc),
            after=_COLLECT.format(source=shlex.quote(self._source_commands())),
        )
        extra = {_ORIGINALS: LocalSource(self.originals)} if self.originals else {}
        return replace(recipe, extra_sources=extra)

    def _source_commands(self) -> str:
        """They run in the built tree. A .dsc that stays as it is keeps its signature."""
        stem = f"{_SOURCE}/{self.name}_{self.version.split(':', 1)[-1]}"
        if self.new.binnmu:
            return f"mkdir {_SOURCE}"
        if not (self.source.tree or self.new.suffix):
            copy = f"cp -r {SOURCE_DIR} {_SOURCE}\nmv {_SOURCE}/{DSC_NAME} {stem}.dsc"
            changes = f"dpkg-genchanges --build=source -f/dev/null -u{_SOURCE}"
            return f"{copy}\n{changes} -O{stem}_source.changes"
        commands = [self.unpacking(_SOURCE), self.new.changelog_command(self.source.dsc)]
        commands += [f"cp {EXTRA_SOURCES_DIR}/{_ORIGINALS}/* .."] if self.originals else []
        return "\n".join([*commands, shlex.join(["rm", "-rf", "--", *self.ignored]), _MAKE_SOURCE])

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
    """The .changes, last, and the files that they list. The build made them, so no link counts."""
    folder = build.tree.resolve() / "upload"
    files = [path for path in folder.iterdir() if path.resolve() == path and path.is_file()]
    return sorted(files, key=lambda path: (path.suffix == ".changes", path.name))
