"""What a source package says of itself: in its .dsc, in its tree, or in a Sources index."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.debian.control_file import CONFLICTS_FIELDS, DEPENDS_FIELDS, ControlFile
from rocstack.distro.archive.sources_index import read_sources
from rocstack.distro.archive.stanzas import version_of
from rocstack.model.relations import PACKAGE_NAME, Relation
from rocstack.util.compression import read_pieces
from rocstack.util.errors import InputError, Location, did_you_mean

VERSION = r"(?:\d+:)?\d[A-Za-z0-9.+~:-]*"
# No slash, and no dash or dot in front: the name goes into paths and commands.
_FILE_LINE = re.compile(r"([0-9a-f]{64}) \d+ ([A-Za-z0-9][\w.+~:-]*)(?: |$)", re.ASCII)
_CHANGELOG_HEAD = re.compile(rf"^{PACKAGE_NAME} \(({VERSION})\)", re.MULTILINE)
_SIGNED = re.compile(r"\A\s*-----BEGIN PGP SIGNED MESSAGE-----.*\n(?:.*\S.*\n)*")
_LARGEST = 8 << 20
_HINT = "give a .dsc as 'dpkg-source -b' writes it"


@dataclass(frozen=True)
class Dsc:
    """A source package's description.

    `files` has each file's sha256 by name, and `relations` the entries by field.
    """

    name: str
    version: str
    architectures: tuple[str, ...]
    files: Mapping[str, str]
    relations: Mapping[str, tuple[Relation, ...]]

    @property
    def upstream_version(self) -> str:
        return re.sub(r"^\d+:|-[^-]*$", "", self.version)


def read_dsc(path: Path, shown: str | None = None) -> Dsc:
    """Errors name the file as `shown`. A signature is passed over, not verified."""
    text = _SIGNED.sub(lambda head: "\n" * head[0].count("\n"), _read(path))
    stanza = ControlFile(text, shown or str(path))
    return Dsc(
        _valid(stanza, "Source", PACKAGE_NAME),
        _valid(stanza, "Version", VERSION),
        tuple((stanza.value("Architecture") or "any").split()),
        _files(stanza),
        _relations(stanza),
    )


def read_tree(tree: Path) -> Dsc:
    """What a .dsc would say of the tree as it is now, but for the files."""
    control = ControlFile(_read(tree / "debian/control"), str(tree / "debian/control"))
    name = _valid(control, "Source", PACKAGE_NAME, "begin the file with 'Source: NAME'")
    changelog = tree / "debian/changelog"
    if not (head := _CHANGELOG_HEAD.search(_read(changelog))):
        hint = "begin it with a line such as 'demo (1.0-1) unstable; urgency=medium'"
        raise InputError("no version is given", hint=hint, location=Location(str(changelog)))
    words = (word for each in control.binaries() for word in each.get("architecture", "").split())
    if not (architectures := tuple(dict.fromkeys(words))):
        hint = "add a stanza with the fields Package and Architecture"
        raise InputError("there is no binary package", hint=hint, location=Location(control.shown))
    return Dsc(name, head[1], architectures, {}, _relations(control))


def find_in_index(indexes: Sequence[Path], name: str, where: str) -> tuple[str, str]:
    """The place under the mirror and the sha256 of the newest .dsc of the source `name`."""
    stanzas = (stanza for index in indexes for stanza in _stanzas_of(index, name))
    if not (found := [each for each in stanzas if each.value("Extra-Source-Only") != "yes"]):
        raise InputError(
            f"{where} has no source package {name[:80]!r}",
            kind="unknown-name",
            hint=_other_name(indexes, name),
        )
    newest = max(found, key=lambda s: version_of(name, s.value("Version"), Location(s.shown)))
    for file, sha256 in _files(newest).items():
        if file.endswith(".dsc"):
            return f"{_valid(newest, 'Directory', r'[!-~]+')}/{file}", sha256
    raise InputError(f"the index of {where} lists no .dsc for {name}")


def _valid(stanza: ControlFile, field: str, pattern: str, hint: str = _HINT) -> str:
    if not re.fullmatch(pattern, value := stanza.value(field)):
        message = f"the {field} field is missing or not valid"
        raise InputError(message, hint=hint, location=stanza.location(field))
    return value


def _files(stanza: ControlFile) -> dict[str, str]:
    hint = "each of its lines has a checksum, a size and a plain file name"
    lines = _valid(stanza, "Checksums-Sha256", f"(?a)(?:{_FILE_LINE.pattern})+", hint)
    return {name: sha256 for sha256, name in _FILE_LINE.findall(lines)}


def _relations(stanza: ControlFile) -> dict[str, tuple[Relation, ...]]:
    return {field: stanza.relations(field) for field in (*DEPENDS_FIELDS, *CONFLICTS_FIELDS)}


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > _LARGEST or not path.is_file():
            raise InputError(
                f"{path} is no plain file of at most {_LARGEST >> 20} MiB", kind="limit"
            )
        return path.read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        has_template = os.path.exists(f"{path}.in")
        hint = f"generate it first, as with 'debian/rules debian/{path.name}'"
        message = f"cannot read {path}: {error.strerror}"
        raise InputError(message, hint=hint if has_template else None) from None


def _stanzas_of(index: Path, name: str) -> Iterator[ControlFile]:
    """Searching is much faster than parsing every stanza of a suite."""
    wanted = re.compile(rb"\nPackage: %s\n.*?\n(?=\n)" % re.escape(name.encode()), re.DOTALL)
    for stanza in wanted.findall(b"".join([b"\n", *read_pieces(index), b"\n\n"])):
        yield ControlFile(stanza.decode(errors="replace"), str(index))


def _other_name(indexes: Sequence[Path], name: str) -> str:
    names = []
    for source in (source for index in indexes for source in read_sources(index)):
        if name in source.binaries:
            return f"that is a binary package; its source is '{source.name}'"
        names.append(source.name)
    near = [known for known in names if known[:1] == name[:1].lower()]
    hint = did_you_mean(name, near)
    return hint if hint.startswith("did") else "check the name, or give a .dsc"
