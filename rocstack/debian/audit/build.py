"""A Debian source package as an audit builds it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rocstack.building.packager import BinaryPackage, Packager
from rocstack.debian.audit import source_watch
from rocstack.debian.source_build import SourceBuild
from rocstack.distro.plan import LocalPackage
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import Recipe
from rocstack.model.relations import parse_relations
from rocstack.store.builds import StoredBuild
from rocstack.util.files import sha256_of

WHOLE_BUILD = "build"
_DOC_TOOLS = """
    a2x asciidoc asciidoctor db2x_xsltproc dblatex dh_sphinxdoc docbook-to-man docbook2man
    docbook2x-man doxygen gi-docgen go-md2man gtkdoc-scan help2man javadoc latex lowdown makeinfo
    mkdocs pandoc pdflatex po4a ronn rst2html rst2man scdoc sphinx-build texi2any texi2html
    txt2man xmlto xsltproc
"""
# md5sums and Installed-Size follow from the files, and would blur which of those are reproducible.
# Unpacking loses the owners, so those other than root are listed in a file.
_UNPACK = """\
for deb in ../*.deb ../*.udeb; do
    test -f "$deb" || continue
    into="$DESTDIR/$(dpkg-deb --field "$deb" Package)"
    dpkg-deb --raw-extract "$deb" "$into"
    dpkg-deb --contents "$deb" |
        awk '$2 != "root/root" { $1 = $3 = $4 = $5 = ""; print }' > "$into/DEBIAN/owners"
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
class AuditBuild(SourceBuild):
    """A build whose output has a folder for each binary package."""

    # As under the profile nocheck, whatever kind of build it is and whatever its root holds.
    skips_tests: bool = False

    @cached_property
    def recipe(self) -> Recipe:
        kind = replace(self.kind, profiles=(*self.kind.profiles, *["nocheck"] * self.skips_tests))
        # Nothing reads a .buildinfo, which takes half a second, so its tool only says its version.
        recipe = replace(self, kind=kind).recipe_with(
            before=source_watch.BEFORE,
            options="--buildinfo-option=--version",
            after=f"{source_watch.AFTER}\n{_UNPACK}",
        )
        options = f"noautodbgsym {recipe.env.get('DEB_BUILD_OPTIONS', '')}".strip()
        env = {**recipe.env, "DEB_BUILD_OPTIONS": options, "DPKG_DEB_COMPRESSOR_TYPE": "none"}
        return replace(recipe, env=env, artifacts=("reproducible-path/*deb",), phases=_PHASES)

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
