"""A source package as a build daemon builds it: to .deb files, a .changes and a .buildinfo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from rocstack.building.packager import BinaryPackage, DamagedBuild, Packager
from rocstack.debian.targets import DSC_NAME, SourcePackage
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.plan import LocalPackage
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import BUILD_DIR, Recipe, shell_step
from rocstack.model.relations import Relation
from rocstack.model.requirements import Requirements
from rocstack.model.stack import LocalSource
from rocstack.store.builds import StoredBuild
from rocstack.util.files import sha256_of

# sbuild's own, since the path reaches debug information.
_PARENT = f"{BUILD_DIR}/reproducible-path"
# Policy wants these profiles to come with the same word in DEB_BUILD_OPTIONS.
_ALSO_OPTIONS = ("nocheck", "nodoc")
# rocstack's own variables would steer the package's makefiles.
_BUILD = """\
export DEB_BUILD_OPTIONS="parallel=$JOBS${DEB_BUILD_OPTIONS:+ $DEB_BUILD_OPTIONS}"
export FAKEROOTDONTTRYCHOWN=1
unset CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL DESTDIR JOBS PREFIX SOURCE_DATE_EPOCH TZ
exec dpkg-buildpackage --no-check-builddeps --no-sign"""
_COLLECT = f"""\
cd {_PARENT}
mkdir "$DESTDIR/upload" "$DESTDIR/control"
for file in $(sed -n '/^Files:/,/^[^ ]/s/^ .* //p' *.changes) *.changes; do
    case $file in *.deb) dpkg-deb --field "$file" > "$DESTDIR/control/$file"; esac
    mv "$file" "$DESTDIR/upload/"
done"""


@dataclass(frozen=True)
class UploadBuild:
    """A run of dpkg-buildpackage whose output is all that its .changes lists.

    `options` are words for DEB_BUILD_OPTIONS.
    """

    source: SourcePackage
    mode: BuildMode
    options: tuple[str, ...] = ()
    requirements: Requirements = field(default_factory=Requirements)

    @property
    def name(self) -> str:
        return self.source.dsc.name

    @property
    def version(self) -> str:
        return self.source.dsc.version

    @cached_property
    def recipe(self) -> Recipe:
        tree = f"{_PARENT}/{self.name}-{self.source.dsc.upstream_version}"
        unpack = "cp -a ." if self.source.is_unpacked else f"dpkg-source --no-check -x {DSC_NAME}"
        kind = "any" if self.mode.arch_only else "binary"
        steps = (
            shell_step("unpack", f"mkdir {_PARENT}\n{unpack} {tree}"),
            shell_step("dpkg-buildpackage", f"cd {tree}\n{_BUILD} --build={kind}"),
            shell_step("collect", _COLLECT),
        )
        options = {*self.options, *self.mode.profiles.intersection(_ALSO_OPTIONS)}
        words = {"DEB_BUILD_PROFILES": self.mode.profiles, "DEB_BUILD_OPTIONS": options}
        env = {name: " ".join(sorted(each)) for name, each in words.items() if each}
        return Recipe(LocalSource(self.source.folder), steps, env)

    def declared(self, *, alternatives: bool) -> Requirements:
        """A build daemon takes no alternative that names another package than the first."""
        dsc, mode = self.source.dsc, self.mode

        def applying(fields: Mapping[str, Sequence[Relation]]) -> list[Relation]:
            names = [name for name in fields if not (mode.arch_only and name.endswith("-Indep"))]
            entries = (entry for name in names for entry in fields[name])
            return [
                *filter(None, (e.reduced(mode.is_architecture, mode.profiles) for e in entries))
            ]

        wanted = [
            Relation(tuple(c for c in entry.alternatives if alternatives or c.name == entry.name))
            for entry in applying(dsc.depends)
        ]
        # dpkg-buildpackage may need fakeroot, which build daemons supply unasked.
        relations = (*wanted, Relation.on("fakeroot"))
        return Requirements(relations, conflicts=tuple(applying({"": dsc.conflicts})))

    def requiring(self, requirements: Requirements) -> Self:
        return replace(self, requirements=requirements)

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
