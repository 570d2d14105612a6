"""A Debian Sources index as a graph of source packages."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

from rocstack.distro.archive.packages_index import BinaryIndex
from rocstack.distro.archive.source_graph import SourceGraph
from rocstack.distro.archive.source_packages import INDEP_FIELD, BuildMode, SourceStanza
from rocstack.distro.archive.stanzas import StanzaReader
from rocstack.model.relations import PACKAGE_NAME

_RELATION_FIELDS = {f.lower(): f for f in ("Build-Depends", "Build-Depends-Arch", INDEP_FIELD)}
_READER = StanzaReader(
    "package(?:-list)?|version|binary|architecture|extra-source-only|maintainer|uploaders"
    "|build-depends(?:-arch|-indep)?",
    "give a Sources index, such as dists/sid/main/source/Sources.xz of a mirror",
)
_NAME = re.compile(PACKAGE_NAME)


def load_source_graph(
    paths: Iterable[Path],
    mode: BuildMode,
    binaries: BinaryIndex | None = None,
    may_be_empty: Collection[Path] = (),
) -> SourceGraph:
    """The graph of all of `paths` together."""
    sources: list[SourceStanza] = []
    for path in paths:
        before = len(sources)
        sources += read_sources(path)
        if len(sources) == before and path not in may_be_empty:
            raise _READER.error("this index is empty", path)
    return source_graph(sources, mode, binaries)


def source_graph(
    sources: Iterable[SourceStanza], mode: BuildMode, binaries: BinaryIndex | None = None
) -> SourceGraph:
    """The graph of the newest version of each source that `mode` builds."""
    newest: dict[str, SourceStanza] = {}
    older: list[SourceStanza] = []
    unbuilt: list[SourceStanza] = []
    is_built = cache(lambda architectures: any(map(mode.builds, architectures.split())))
    for source in sources:
        if not is_built(source.architectures):
            unbuilt.append(source)
            continue
        if rival := newest.get(source.name):
            loser, source = sorted((rival, source), key=lambda s: s.parsed(s.version))
            older.append(loser)
        newest[source.name] = source
    # A binary that only an older version builds still belongs to that source.
    producers = {binary: source.name for source in older for binary in source.binaries}
    producers |= _producers(newest, mode)
    return SourceGraph(newest, producers, mode, binaries, unbuilt)


def read_sources(path: Path) -> Iterator[SourceStanza]:
    """Every stanza but the Extra-Source-Only ones, which are kept for their licence alone."""
    file = str(path)
    for line, fields in _READER.read(path):
        name = fields.get("package", "").strip()
        if not _NAME.fullmatch(name) or "binary" not in fields:
            lack = "Binary field" if _NAME.fullmatch(name) else "valid Package field"
            raise _READER.error(f"this stanza has no {lack}", path, line)
        if fields.get("extra-source-only", "").strip() != "yes":
            yield SourceStanza(
                name,
                fields.get("version", "0").strip(),
                fields.get("architecture", "any"),
                fields["binary"].replace(",", " ").split(),
                fields.get("package-list", ""),
                {field: fields[key] for key, field in _RELATION_FIELDS.items() if key in fields},
                file,
                line,
                f"{fields.get('maintainer', '')},{fields.get('uploaders', '')}",
            )


def _producers(sources: dict[str, SourceStanza], mode: BuildMode) -> dict[str, str]:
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
        producers[binary] = max(building or rivals, key=lambda s: s.parsed(s.version)).name
    return producers
