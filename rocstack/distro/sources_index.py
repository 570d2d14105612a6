"""A Debian Sources index as a graph of source packages."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from rocstack.distro.source_packages import INDEP_FIELD, BuildMode, SourceGraph, SourcePackage
from rocstack.model.relations import PACKAGE_NAME
from rocstack.util.compression import read_pieces
from rocstack.util.errors import InputError, Location

if TYPE_CHECKING:
    from debian.debian_support import Version

_RELATION_FIELDS = {f.lower(): f for f in ("Build-Depends", "Build-Depends-Arch", INDEP_FIELD)}
# python-debian's parser reads every field of every stanza, which is too slow for a suite.
_FIELD = re.compile(
    r"\n(?=[^ ])(package(?:-list)?|version|binary|architecture|extra-source-only"
    r"|build-depends(?:-arch|-indep)?):(.*+(?:\n[ \t].*+)*+)",
    re.IGNORECASE | re.ASCII,
)
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_NAME = re.compile(PACKAGE_NAME)
_LONGEST_STANZA = 16 << 20
_HINT = "give a Sources index, such as dists/sid/main/source/Sources.xz of a mirror"


def load_source_graph(paths: Iterable[Path], mode: BuildMode) -> SourceGraph:
    """The newest version of each source that `mode` builds, from all of `paths` together."""
    newest: dict[str, SourcePackage] = {}
    older: list[SourcePackage] = []
    is_built = cache(lambda architectures: any(map(mode.builds, architectures.split())))
    for path in paths:
        for source in read_sources(path):
            if not is_built(source.architectures):
                continue
            if rival := newest.get(source.name):
                loser, source = sorted((rival, source), key=_version)
                older.append(loser)
            newest[source.name] = source
    # A binary that only an older version builds still belongs to that source.
    producers = {binary: source.name for source in older for binary in source.binaries}
    producers |= _producers(newest, mode)
    return SourceGraph(newest, producers, mode)


def read_sources(path: Path) -> Iterator[SourcePackage]:
    """Every stanza but the Extra-Source-Only ones, which are kept for their licence alone."""
    file = str(path)
    for line, stanza in _stanzas(path):
        fields = {name.lower(): value for name, value in _FIELD.findall("\n" + stanza)}
        name = fields.get("package", "").strip()
        if not _NAME.fullmatch(name) or "binary" not in fields:
            lack = "Binary field" if _NAME.fullmatch(name) else "valid Package field"
            raise InputError(
                f"this stanza has no {lack}", hint=_HINT, location=Location(file, line)
            )
        if fields.get("extra-source-only", "").strip() != "yes":
            yield SourcePackage(
                name,
                fields.get("version", "0").strip(),
                fields.get("architecture", "any"),
                fields["binary"].replace(",", " ").split(),
                fields.get("package-list", ""),
                {field: fields[key] for key, field in _RELATION_FIELDS.items() if key in fields},
                file,
                line,
            )


def _stanzas(path: Path) -> Iterator[tuple[int, str]]:
    """Each paragraph with the number of its first line."""
    line = 1
    rest = ""
    for piece in _with_end(read_pieces(path)):
        # Every field that is read is ASCII, and in Latin-1 a piece can end anywhere.
        text = rest + piece.decode("latin-1").replace("\r", "")
        *paragraphs, rest = _BLANK_LINE.split(text)
        for paragraph in paragraphs:
            if stanza := paragraph.lstrip():
                yield line + paragraph.count("\n", 0, len(paragraph) - len(stanza)), stanza
            line += paragraph.count("\n") + 2
        if len(rest) > _LONGEST_STANZA:
            raise InputError(
                f"this stanza is longer than {_LONGEST_STANZA >> 20} MiB",
                kind="limit",
                hint=_HINT,
                location=Location(str(path), line),
            )


def _with_end(pieces: Iterable[bytes]) -> Iterator[bytes]:
    yield from pieces
    yield b"\n\n"


def _producers(sources: dict[str, SourcePackage], mode: BuildMode) -> dict[str, str]:
    """Of two sources that list one binary: that which builds it here, and then the newer."""
    producers: dict[str, str] = {}
    contested: dict[str, set[str]] = {}
    for name, source in sources.items():
        for binary in source.binaries:
            if (first := producers.setdefault(binary, name)) != name:
                contested.setdefault(binary, {first}).add(name)
    for binary, names in contested.items():
        rivals = [sources[name] for name in sorted(names)]
        building = [s for s in rivals if s.restrictions(binary).applies(mode.builds, ())]
        producers[binary] = max(building or rivals, key=_version).name
    return producers


def _version(source: SourcePackage) -> "Version":
    from debian.debian_support import Version

    try:
        return Version(source.version)
    except ValueError:
        raise InputError(
            f"{source.name}: {source.version[:80]!r} is not a Debian version",
            location=Location(source.file, source.line),
        ) from None
