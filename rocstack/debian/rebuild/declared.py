"""What source packages say of their binaries before they are built, as stanzas of an index."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from rocstack.debian.control_file import DEPENDS_FIELDS, ControlFile
from rocstack.debian.dsc import Dsc
from rocstack.distro.archive.packages_index import BinaryIndex, BinaryStanza
from rocstack.distro.archive.source_packages import BuildMode, SourceStanza
from rocstack.model.extra_package import ExtraPackage
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.util.errors import InputError

_RELATION_FIELDS = ("pre-depends", "depends", "provides")


def declared_stanzas(
    dsc: Dsc, control: ControlFile, mode: BuildMode
) -> tuple[SourceStanza, list[BinaryStanza]]:
    """Binaries that `mode` does not build are left out."""
    paragraphs = control.binaries()
    source = SourceStanza(
        dsc.name,
        dsc.version,
        " ".join(fields.get("architecture", "any") for fields in paragraphs),
        [],
        "".join(map(_package_list_row, paragraphs)),
        {field: format_relations(dsc.relations.get(field, ())) for field in DEPENDS_FIELDS},
        "debian/control",
        1,
    )
    binaries = []
    for fields in paragraphs:
        if source.restrictions(fields["package"]).applies(mode.builds, mode.profiles):
            known = {name: _known(fields.get(name, ""), dsc, mode) for name in _RELATION_FIELDS}
            fields |= known | {"source": dsc.name, "version": dsc.version}
            binaries.append(BinaryStanza.of(fields, source.file, 1))
    architectures = " ".join(dict.fromkeys(source.architectures.split()))
    source = source._replace(architectures=architectures, binaries=[b.name for b in binaries])
    if not binaries:
        under = f" under {', '.join(sorted(mode.profiles))}" if mode.profiles else ""
        raise InputError(f"{dsc.name} has no binary package to build{under}")
    return source, binaries


def stanza_of(package: ExtraPackage) -> BinaryStanza:
    return BinaryStanza.of(ControlFile(package.control).binaries()[0], str(package.path), 1)


def laid_over(archive: Mapping[str, BinaryStanza], newer: Iterable[BinaryStanza]) -> BinaryIndex:
    """The archive's relations stay beside the newer ones, in which variables may leave gaps."""
    packages = dict(archive)
    for package in newer:
        old = packages.get(package.name, package)
        packages[package.name] = package._replace(
            depends=f"{package.depends},{old.depends}",
            provides=f"{package.provides},{old.provides}",
        )
    return BinaryIndex(packages)


def _package_list_row(fields: Mapping[str, str]) -> str:
    formula = re.findall(r"<([^>]*)>", fields.get("build-profiles", ""))
    profiles = "+".join(",".join(terms.split()) for terms in formula)
    architectures = ",".join(fields.get("architecture", "any").split())
    return f"\n {fields['package']} arch={architectures} profile={profiles}"


def _known(text: str, dsc: Dsc, mode: BuildMode) -> str:
    """The entries of a relation field that do not wait for the build to fill them in."""
    text = re.sub(r"\$\{(?:binary|source):Version\}", dsc.version, text)
    text = text.replace("${source:Upstream-Version}", dsc.upstream_version)
    entries: list[Relation] = []
    for entry in re.sub(r"\([^()]*\$[^()]*\)", "", text).split(","):
        with suppress(InputError):
            entries += parse_relations(entry)
    reduced = (entry.reduced(mode.is_architecture, mode.profiles) for entry in entries)
    return format_relations(filter(None, reduced))
