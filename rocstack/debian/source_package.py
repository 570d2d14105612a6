"""A Debian source package as the subject of a derivation: how it is fetched and built."""

import re
import shlex
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from rocstack.build.packager import BinaryPackage, Packager
from rocstack.build.spec import BuildSpec
from rocstack.build.workspace import Workspace
from rocstack.derive.subject import Subject, merged
from rocstack.distro.dsc import DEPENDS_FIELDS, Dsc, find_in_index, read_dsc
from rocstack.distro.plan import LocalPackage
from rocstack.model.derivation import Candidate
from rocstack.model.recipe import BUILD_DIR, Recipe, shell_step
from rocstack.model.relations import (
    Relation,
    architecture_matcher,
    format_relations,
    parse_relations,
)
from rocstack.model.requirements import Requirements
from rocstack.model.stack import Container, LocalSource
from rocstack.sources.download import WrongChecksum
from rocstack.store.builds import StoredBuild
from rocstack.util.errors import InputError, Location
from rocstack.util.files import sha256_of

# The output has a folder for each binary package, and this copy of debian/rules.
RULES_COPY = ".rules"
WHOLE_BUILD = "build"
DSC_NAME = "package.dsc"
_PARENT = f"{BUILD_DIR}/package"
_DOC_TOOLS = """
    a2x asciidoc asciidoctor db2x_xsltproc dblatex dh_sphinxdoc docbook-to-man docbook2man
    docbook2x-man doxygen gi-docgen go-md2man gtkdoc-scan help2man javadoc latex lowdown makeinfo
    mkdocs pandoc pdflatex po4a ronn rst2html rst2man scdoc sphinx-build texi2any texi2html
    txt2man xmlto xsltproc
"""
# debhelper and pybuild read these in debian/control, and dpkg-shlibdeps a -dev package's version.
_ACTS_BY_NAME = re.compile(
    r"debhelper-compat|dh-sequence-|pybuild-plugin-|python3(-all)?(-dev|-dbg)?($|[ :])|\S+-dev \("
)
_SET_FIELDS = (
    "my $control = Dpkg::Control::Info->new; my %fields = @ARGV;"
    " $control->get_source->{$_} = $fields{$_} for keys %fields;"
    ' $control->save("debian/control")'
)
# rocstack's own variables would steer the package's makefiles.
_BUILD = """\
export DEB_BUILD_OPTIONS="parallel=$JOBS noautodbgsym${DEB_BUILD_PROFILES:+ $DEB_BUILD_PROFILES}"
export DPKG_DEB_COMPRESSOR_TYPE=none FAKEROOTDONTTRYCHOWN=1
unset CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL DESTDIR JOBS PREFIX SOURCE_DATE_EPOCH
exec dpkg-buildpackage -b -d -uc"""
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
    """A Debian source package as something to build. `folder` is what `gather` has filled."""

    dsc: Dsc
    folder: Path
    requirements: Requirements = field(default_factory=Requirements)
    # Build-Depends fields that replace those of debian/control.
    fields: Mapping[str, str] = field(default_factory=dict)
    profile: str | None = None

    @property
    def name(self) -> str:
        return self.dsc.name

    @property
    def version(self) -> str:
        return self.dsc.version

    @cached_property
    def recipe(self) -> Recipe:
        tree = f"{_PARENT}/{self.dsc.name}-{self.dsc.upstream_version}"
        prepare = [
            f"mkdir {_PARENT}",
            f"dpkg-source --no-check -x {DSC_NAME} {tree}",
            f"cd {tree}",
            f'cat debian/rules > "$DESTDIR/{RULES_COPY}"',
        ]
        if values := [word for pair in self.fields.items() for word in pair]:
            prepare.append(
                shlex.join(["perl", "-MDpkg::Control::Info", "-e", _SET_FIELDS, *values])
            )
        commands = ("\n".join(prepare), f"cd {tree}\n{_BUILD}", _UNPACK)
        return Recipe(
            LocalSource(self.folder),
            tuple(shell_step(f"step {number}", text) for number, text in enumerate(commands, 1)),
            {"DEB_BUILD_PROFILES": self.profile} if self.profile else {},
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


@dataclass(frozen=True)
class DebianSubject(Subject):
    """A source package under audit.

    Its candidates are the entries that apply to a native build without profiles.
    """

    buildable: SourcePackageBuild
    architecture: str
    # In every root, without being a candidate.
    given: tuple[Relation, ...] = ()
    profile: str | None = None

    @property
    def dsc(self) -> Dsc:
        return self.buildable.dsc

    def applying(self, relation: Relation, profile: str | None = None) -> Relation | None:
        return relation.reduced(architecture_matcher(self.architecture), [profile or ""])

    def key_of(self, relation: Relation) -> str | None:
        """The candidate that an entry belongs to; none if it is for other builds than ours."""
        reduced = self.applying(relation)
        return reduced.name if reduced else None

    def fields_with(self, kept: Collection[str]) -> dict[str, list[Relation]]:
        """The Build-Depends fields as written, less what is dropped, plus what is new."""
        fields = {
            name: [entry for entry in entries if self.key_of(entry) in (None, *kept)]
            for name, entries in self.dsc.depends.items()
        }
        written = {entry for entries in self.dsc.depends.values() for entry in entries}
        fields[DEPENDS_FIELDS[0]] += [
            entry
            for key in sorted(kept)
            for entry in self.candidates[key].relations
            if entry not in written
        ]
        return fields

    def keeping(self, kept: Collection[str], *, exact: bool = False) -> SourcePackageBuild:
        """Unless `exact`, debian/control loses only the entries that act by their name.

        Trials with equal roots are then one trial.
        """
        named = {key for key, entry in self.candidates.items() if _acts_by_name(entry)}
        fields = self.fields_with(kept if exact else (named & {*kept}) | (self._written() - named))
        changed = {
            name: format_relations(entries)
            for name, entries in fields.items()
            if tuple(entries) != self.dsc.depends[name]
        }
        required = self.requirements(kept)
        return replace(self.buildable, requirements=required, fields=changed, profile=self.profile)

    def requirements(self, kept: Iterable[str]) -> Requirements:
        def applying(relations: Iterable[Relation]) -> tuple[Relation, ...]:
            reduced = (self.applying(entry, self.profile) for entry in relations)
            return tuple(filter(None, reduced))

        chosen = [entry for key in kept for entry in self.candidates[key].relations]
        # What a profile brings in place of something else is not up for trial.
        chosen += [
            e for entries in self.dsc.depends.values() for e in entries if not self.key_of(e)
        ]
        return Requirements(
            applying([*chosen, *self.given]), conflicts=applying(self.dsc.conflicts)
        )

    def _written(self) -> set[str]:
        entries = (entry for entries in self.dsc.depends.values() for entry in entries)
        return {key for entry in entries if (key := self.key_of(entry))}


def gather(workspace: Workspace, container: Container, target: Path | str, folder: Path) -> Dsc:
    """Fill `folder` with the source package's files, each checked against its sha256."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(target, Path):
        dsc = read_dsc(target)
        shutil.copyfile(target, folder / DSC_NAME)
        for name, sha256 in dsc.files.items():
            _copy_checked(target, name, sha256, folder)
        return dsc
    roots = workspace.roots(container)
    place, sha256 = find_in_index(roots.index_file("Sources"), target, container.name)
    pool, _, dsc_name = place.rpartition("/")

    def fetch(name: str, sha256: str) -> Path:
        return roots.downloads.source_file(f"{pool}/{name}", sha256)

    dsc = read_dsc(shutil.copyfile(fetch(dsc_name, sha256), folder / DSC_NAME), dsc_name)
    for name, sha256 in dsc.files.items():
        shutil.copyfile(fetch(name, sha256), folder / name)
    return dsc


def debian_subject(
    dsc: Dsc, folder: Path, architecture: str, extra: Sequence[Relation] = ()
) -> DebianSubject:
    """`folder` is what `gather` has filled."""
    native = architecture_matcher(architecture)
    if not any(name == "all" or native(name) for name in dsc.architectures):
        raise InputError(
            f"{dsc.name} does not build on {architecture}",
            hint=f"audit it on one of its architectures: {' '.join(dsc.architectures)}",
        )
    entries = [*(entry for entries in dsc.depends.values() for entry in entries), *extra]
    candidates = merged(
        Candidate(reduced.name, (entry,)) for entry in entries if (reduced := entry.reduced(native))
    )
    # dpkg-buildpackage may need fakeroot, which build daemons supply unasked.
    given = () if "fakeroot" in candidates else (Relation.on("fakeroot"),)
    build = SourcePackageBuild(dsc, folder)
    return DebianSubject(build, candidates, frozenset(candidates), architecture, given)


def _acts_by_name(candidate: Candidate) -> bool:
    return any(_ACTS_BY_NAME.match(str(relation)) for relation in candidate.relations)


def _copy_checked(dsc: Path, name: str, sha256: str, folder: Path) -> None:
    beside, location = dsc.parent / name, Location(str(dsc))
    if name == DSC_NAME or not beside.is_file():
        hint = "put every file that the .dsc lists into its folder"
        raise InputError(f"{name} is missing", hint=hint, location=location)
    try:
        found = sha256_of(beside)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}", location=location) from None
    if found != sha256:
        raise WrongChecksum(
            f"{name} has the sha256 {found}, and the .dsc says {sha256}",
            hint="fetch it again, or make the .dsc anew with 'dpkg-source -b'",
            location=location,
        )
    shutil.copyfile(beside, folder / name)
