"""A Debian source package as an audit builds it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from rocstack.building.packager import BinaryPackage, Packager
from rocstack.debian.audit import source_watch
from rocstack.debian.packaging_files import CONTROL
from rocstack.debian.targets import DSC_NAME, SourcePackage
from rocstack.distro.plan import LocalPackage
from rocstack.execution.spec import BuildSpec
from rocstack.model.audit import BuildKind
from rocstack.model.recipe import BUILD_DIR, Recipe, shell_step
from rocstack.model.relations import parse_relations
from rocstack.model.requirements import Requirements
from rocstack.model.stack import LocalSource
from rocstack.store.builds import StoredBuild
from rocstack.util.files import sha256_of

WHOLE_BUILD = "build"
# These profiles go with a word of the same name in DEB_BUILD_OPTIONS.
OPTION_PROFILES = ("nocheck", "nodoc")
_PARENT = f"{BUILD_DIR}/package"
_DOC_TOOLS = """
    a2x asciidoc asciidoctor db2x_xsltproc dblatex dh_sphinxdoc docbook-to-man docbook2man
    docbook2x-man doxygen gi-docgen go-md2man gtkdoc-scan help2man javadoc latex lowdown makeinfo
    mkdocs pandoc pdflatex po4a ronn rst2html rst2man scdoc sphinx-build texi2any texi2html
    txt2man xmlto xsltproc
"""
# rocstack's own variables would steer the package's makefiles. Nothing reads a .buildinfo, which
# takes half a second, so dpkg-genbuildinfo is only asked for its version.
_BUILD = """\
export DEB_BUILD_OPTIONS="parallel=$JOBS noautodbgsym${DEB_BUILD_OPTIONS:+ $DEB_BUILD_OPTIONS}"
export DPKG_DEB_COMPRESSOR_TYPE=none FAKEROOTDONTTRYCHOWN=1
unset CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL DESTDIR JOBS PREFIX SOURCE_DATE_EPOCH
exec dpkg-buildpackage -d -uc --buildinfo-option=--version"""
# md5sums and Installed-Size follow from the files, and would blur which of those are reproducible.
_UNPACK = f"""\
for deb in {_PARENT}/*.deb {_PARENT}/*.udeb; do
    test -f "$deb" || continue
    into="$DESTDIR/$(dpkg-deb --field "$deb" Package)"
    dpkg-deb --raw-extract "$deb" "$into"
    rm -f "$into/DEBIAN/md5sums"
    sed -i /^Installed-Size:/d "$into/DEBIAN/control"
done"""
_PHASES = {
    "dpkg-buildpackage": WHOLE_BUILD,
    "dh_auto_test": "nocheck",
    **dict.fromkeys(_DOC_TOOLS.split(), "nodoc"),
}
_RUNTIME_FIELD = re.compile(r"^(?:Pre-)?Depends:(.*)", re.MULTILINE)


@dataclass(frozen=True)
class SourcePackageBuild:
    """A run of dpkg-buildpackage. Its output has a folder for each binary package."""

    source: SourcePackage
    requirements: Requirements = field(default_factory=Requirements)
    kind: BuildKind = field(default_factory=BuildKind)
    env: Mapping[str, str] = field(default_factory=dict)
    # A unified diff, applied to the unpacked tree.
    patch: str = ""

    @property
    def name(self) -> str:
        return self.source.dsc.name

    @property
    def version(self) -> str:
        return self.source.dsc.version

    @property
    def tree(self) -> str:
        """Where the source is unpacked in the root."""
        return f"{_PARENT}/{self.source.dsc.name}-{self.source.dsc.upstream_version}"

    @cached_property
    def recipe(self) -> Recipe:
        unpack = "cp -a ." if self.source.is_unpacked else f"dpkg-source --no-check -x {DSC_NAME}"
        prepare = [f"mkdir {_PARENT}", f"{unpack} {self.tree}"]
        if self.patch:
            patch = f"patch --binary --no-backup-if-mismatch -p1 -d {self.tree}"
            # patch refuses a link, which sed turns into a file.
            prepare.append(f"test ! -L {self.tree}/{CONTROL} || sed -i '' {self.tree}/{CONTROL}")
            prepare.append(f"printf %s {shlex.quote(self.patch)} | {patch}")
        prepare += [f"cd {self.tree}", source_watch.BEFORE]
        build = f"cd {self.tree}\n{_BUILD} --build={self.kind.type}"
        commands = ("\n".join(prepare), build, f"cd {self.tree}\n{source_watch.AFTER}\n{_UNPACK}")
        return Recipe(
            LocalSource(self.source.folder),
            tuple(shell_step(f"step {number}", text) for number, text in enumerate(commands, 1)),
            self._variables(),
            artifacts=("package/*.deb", "package/*.udeb"),
            phases=_PHASES,
        )

    def requiring(self, requirements: Requirements) -> Self:
        return replace(self, requirements=requirements)

    def packages(
        self, spec: BuildSpec, build: StoredBuild, packager: Packager
    ) -> Sequence[BinaryPackage]:
        """Those that dpkg-buildpackage made."""
        listing, packages = build.listing(), []
        for deb in build.artifacts:
            name = deb.name.partition("_")[0]
            if listing.get(path := f"{name}/DEBIAN/control", "").startswith("file "):
                control = (build.tree / path).read_text(errors="replace")
                depends = parse_relations(",".join(_RUNTIME_FIELD.findall(control)))
                local = LocalPackage(name, deb, sha256_of(deb), control)
                packages.append(BinaryPackage(local, depends))
        return packages

    def _variables(self) -> dict[str, str]:
        env, profiles = dict(self.env), self.kind.profiles
        if profiles:
            env["DEB_BUILD_PROFILES"] = " ".join(profiles)
        if options := [profile for profile in profiles if profile in OPTION_PROFILES]:
            env["DEB_BUILD_OPTIONS"] = " ".join(
                [*env.get("DEB_BUILD_OPTIONS", "").split(), *options]
            )
        return env
