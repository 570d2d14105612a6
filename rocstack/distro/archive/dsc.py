"""A Debian source package, as its .dsc or its stanza in a Sources index describes it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.distro.archive.sources_index import read_sources
from rocstack.model.relations import PACKAGE_NAME, Relation, parse_relations
from rocstack.util.compression import read_pieces
from rocstack.util.errors import InputError, Location, did_you_mean

DEPENDS_FIELDS = ("Build-Depends", "Build-Depends-Arch", "Build-Depends-Indep")
CONFLICTS_FIELDS = ("Build-Conflicts", "Build-Conflicts-Arch", "Build-Conflicts-Indep")
VERSION = r"(?:\d+:)?\d[A-Za-z0-9.+~:-]*"
# No slash, and no dash or dot in front: the name goes into paths and commands.
_FILE_LINE = re.compile(r"([0-9a-f]{64})\s+\d+\s+([A-Za-z0-9][\w.+~:-]*)", re.ASCII)
_LARGEST_DSC = 4 << 20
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
    stanza = _Stanza(_read_text(path, shown or str(path)), shown or str(path))
    return Dsc(
        stanza.matching("Source", PACKAGE_NAME),
        stanza.matching("Version", VERSION),
        tuple((stanza.get("Architecture") or "any").split()),
        stanza.files(),
        {field: stanza.relations(field) for field in (*DEPENDS_FIELDS, *CONFLICTS_FIELDS)},
    )


def find_in_index(indexes: Sequence[Path], name: str, where: str) -> tuple[str, str]:
    """The place under the mirror and the sha256 of the newest .dsc of the source `name`."""
    from debian.debian_support import Version

    found = [
        stanza
        for index in indexes
        for text in _stanzas_of(index, name)
        if (stanza := _Stanza(text, str(index))).get("Extra-Source-Only") != "yes"
    ]
    if not found:
        raise InputError(
            f"{where} has no source package {name[:80]!r}",
            kind="unknown-name",
            hint=_other_name(indexes, name),
        )
    newest = max(found, key=lambda stanza: Version(stanza.matching("Version", VERSION)))
    for file, sha256 in newest.files().items():
        if file.endswith(".dsc"):
            return f"{newest.matching('Directory', r'[!-~]+')}/{file}", sha256
    raise InputError(f"the index of {where} lists no .dsc for {name}")


class _Stanza:
    """The fields of a .dsc, with errors that name their place."""

    def __init__(self, text: str, file: str) -> None:
        from debian.deb822 import Deb822

        self._text, self._file = text, file
        self._fields = Deb822(text)

    def get(self, field: str) -> str:
        return str(self._fields.get(field, "")).strip()

    def matching(self, field: str, pattern: str) -> str:
        if not re.fullmatch(pattern, self.get(field)):
            raise self._error(field, f"the {field} field is missing or not valid")
        return self.get(field)

    def relations(self, field: str) -> tuple[Relation, ...]:
        try:
            return parse_relations(self.get(field))
        except InputError as error:
            raise self._error(field, f"{field}: {error.message}") from None

    def files(self) -> dict[str, str]:
        field = "Checksums-Sha256"
        files = {}
        for line in self.matching(field, r"(?s).+").splitlines():
            if not (match := _FILE_LINE.fullmatch(line.strip())):
                message = f"{line.strip()[-80:]!r} is not a checksum, a size and a plain file name"
                raise self._error(field, message)
            files[match[2]] = match[1]
        return files

    def _error(self, field: str, message: str) -> InputError:
        start = re.search(rf"^{field}:", self._text, re.IGNORECASE | re.MULTILINE)
        line = self._text.count("\n", 0, start.start()) + 1 if start else 1
        return InputError(message, hint=_HINT, location=Location(self._file, line))


def _read_text(path: Path, shown: str) -> str:
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST_DSC:
            raise InputError(f"{shown} is not a .dsc file", hint=_HINT)
        return path.read_text(errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {shown}: {error.strerror}") from None


def _stanzas_of(index: Path, name: str) -> Iterable[str]:
    """Searching is much faster than parsing every stanza of a suite."""
    wanted = re.compile(rb"\nPackage: %s\n.*?\n(?=\n)" % re.escape(name.encode()), re.DOTALL)
    text = b"".join([b"\n", *read_pieces(index), b"\n\n"])
    return [stanza.decode(errors="replace") for stanza in wanted.findall(text)]


def _other_name(indexes: Sequence[Path], name: str) -> str:
    names = []
    for source in (source for index in indexes for source in read_sources(index)):
        if name in source.binaries:
            return f"that is a binary package; its source is '{source.name}'"
        names.append(source.name)
    near = [known for known in names if known[:1] == name[:1].lower()]
    hint = did_you_mean(name, near)
    return hint if hint.startswith("did") else "check the name, or give a .dsc"
